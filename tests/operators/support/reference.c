#include "reference.h"

#include "harness.h"

enum { MAX_ENTRIES = 16, ALL = -1 };

// A field of lower dimension is padded to three with the identity.
typedef struct {
  double x[3], cofactor[3][3], jacobian[3][3], determinant, weight;
} Point;

struct Reference {
  const Model *model;
  int count, points;
  Point *at;  // [cell][point]
  int sizes[MAX_FIELDS];
  double *tables[MAX_FIELDS];  // physical functions, as [cell][node][entry][point]; NULL without a basis
  double *values[MAX_FIELDS];  // work space, as [component][entry][point]
};

typedef struct {
  CurlewElementInfo info;
  double *values, *derivatives;
} Tables;

static Tables Tabulate(CurlewShape shape, Space space, const CurlewQuadrature *quadrature) {
  CurlewElement element;
  OK(CurlewElementCreate(shape, space.family, space.degree, &element));
  const CurlewElementInfo info = *CurlewElementGetInfo(element);
  const Tables tables = {info, Zeros(3 * quadrature->size * info.size, sizeof(double)),
                         Zeros(3 * quadrature->size * info.size, sizeof(double))};
  OK(CurlewElementTabulate(element, quadrature->size, quadrature->points, tables.values, tables.derivatives));
  OK(CurlewElementDestroy(&element));
  return tables;
}

static Point MapPoint(const Model *model, const Tables *map, const CurlewQuadrature *quadrature, PetscInt cell, int q) {
  const int dim = map->info.dim, nodes = map->info.size, mapped = model->map_nodes ? dim : 0;
  Point p = {0};
  for (int i = mapped; i < 3; i++) p.jacobian[i][i] = 1;
  for (int i = 0; i < mapped; i++)
    for (int node = 0; node < nodes; node++) {
      const double coordinate = model->map_nodes[(cell * nodes + node) * dim + i];
      p.x[i] += coordinate * map->values[q * nodes + node];
      for (int j = 0; j < dim; j++)
        p.jacobian[i][j] += coordinate * map->derivatives[(j * quadrature->size + q) * nodes + node];
    }
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      const double *a = p.jacobian[(i + 1) % 3], *b = p.jacobian[(i + 2) % 3];
      p.cofactor[i][j] = a[(j + 1) % 3] * b[(j + 2) % 3] - a[(j + 2) % 3] * b[(j + 1) % 3];
    }
  p.determinant = Dot(p.jacobian[0], p.cofactor[0], 3);
  p.weight = quadrature->weights[q] * fabs(p.determinant);
  return p;
}

// H1 values stay. Gradients and H(curl) values take J^-T. Curls take J / det J, or 1 / det J in 2D.
static double Piola(const Field *field, int entries, const Point *p, int i, int j) {
  const bool value = field->evaluation == CURLEW_VALUE;
  if (field->space.family == CURLEW_H1 && value) return 1;
  if (field->space.family == CURLEW_H1 || value) return p->cofactor[i][j] / p->determinant;
  return (entries == 1 ? 1 : p->jacobian[i][j]) / p->determinant;
}

static double *PhysicalTable(const Reference *reference, int f, const CurlewQuadrature *quadrature) {
  const Model *model = reference->model;
  const Field *field = &model->fields[f];
  const Tables tables = Tabulate(model->shape, field->space, quadrature);
  const double *plain = field->evaluation == CURLEW_VALUE ? tables.values : tables.derivatives;
  const int nodes = tables.info.size, points = reference->points;
  const int entries = reference->sizes[f] / field->indexing->layout.components;
  double *table = Zeros((PetscCount)model->cells * nodes * entries * points, sizeof *table), *next = table;

  for (PetscInt cell = 0; cell < model->cells; cell++)
    for (int node = 0; node < nodes; node++)
      for (int i = 0; i < entries; i++)
        for (int q = 0; q < points; q++, next++)
          for (int j = 0; j < entries; j++)
            *next +=
                Piola(field, entries, &reference->at[cell * points + q], i, j) * plain[(j * points + q) * nodes + node];
  return table;
}

// An output's table is often an input's, and the largest take long to fill.
static double *EarlierTable(const Reference *reference, int f) {
  const Field *fields = reference->model->fields;
  for (int g = 0; g < f; g++)
    if (fields[g].evaluation == fields[f].evaluation && fields[g].space.family == fields[f].space.family &&
        fields[g].space.degree == fields[f].space.degree)
      return reference->tables[g];
  return NULL;
}

const Reference *ReferenceOf(const Model *model) {
  Reference *reference = Zeros(1, sizeof *reference);
  CurlewQuadrature quadrature;

  OK(CurlewQuadratureCreate(model->shape, model->rule, model->order, &quadrature));
  const Tables map = Tabulate(model->shape, (Space){CURLEW_H1, model->map_degree}, &quadrature);
  const int points = quadrature.size;
  *reference = (Reference){model, CountFields(model), points, .at = Zeros(model->cells * points, sizeof(Point))};
  for (PetscInt i = 0; i < model->cells * points; i++)
    reference->at[i] = MapPoint(model, &map, &quadrature, i / points, (int)(i % points));
  for (int f = 0; f < reference->count; f++) {
    reference->sizes[f] = FieldSize(model, &model->fields[f]);
    assert_true(reference->sizes[f] <= MAX_ENTRIES);
    reference->values[f] = Zeros(reference->sizes[f] * points, sizeof(double));
    reference->tables[f] = EarlierTable(reference, f);
    if (model->fields[f].space.degree && !reference->tables[f])
      reference->tables[f] = PhysicalTable(reference, f, &quadrature);
  }
  OK(CurlewQuadratureDestroy(&quadrature));
  return reference;
}

// Adds B E vector to an input's values at the points, or E^T B^T values to an output's vector. With a column `only`,
// the vector is taken to have no other entry. Returns whether any entry took part.
static bool Transfer(const Reference *reference, int f, PetscInt cell, const double from[], double to[],
                     PetscCount only) {
  const Field *field = &reference->model->fields[f];
  const CurlewLayout layout = field->indexing->layout;
  const PetscCount length = reference->sizes[f] / layout.components * reference->points;
  bool touched = false;

  for (int component = 0; component < layout.components; component++)
    for (int node = 0; node < layout.nodes; node++) {
      const double *function = &(double){1};
      double *values = reference->values[f] + component * length;
      if (reference->tables[f])
        function = reference->tables[f] + (cell * layout.nodes + node) * length;
      else
        values += node;
      const PetscCount span = reference->tables[f] ? length : 1;
      Entry row[3];
      for (int k = GetRow(field->indexing, CURLEW_SIGNED, cell, component, node, row) - 1; k >= 0; k--) {
        if (only != ALL && row[k].column != only) continue;
        touched = true;
        if (field->output) to[row[k].column] += row[k].value * Dot(function, values, span);
        for (PetscCount i = 0; i < span && !field->output; i++)
          values[i] += row[k].value * from[row[k].column] * function[i];
      }
    }
  return touched;
}

static void RunPoint(const Reference *reference, PetscInt cell, int q) {
  const Model *model = reference->model;
  const int points = reference->points;
  const Point *p = &reference->at[cell * points + q];
  double entries[MAX_FIELDS][MAX_ENTRIES], *fields[MAX_FIELDS];

  for (int f = 0; f < reference->count; f++) {
    fields[f] = entries[f];
    for (int i = 0; i < reference->sizes[f]; i++) entries[f][i] = reference->values[f][i * points + q];
    if (model->fields[f].evaluation == CURLEW_WEIGHT) entries[f][0] = p->weight;
    if (model->fields[f].evaluation == CURLEW_POSITION) memcpy(entries[f], p->x, sizeof p->x);
  }
  RunPhysics(model->physics, model->context, reference->sizes, fields);
  for (int f = 0; f < reference->count; f++) {
    const double weight = model->map_nodes && reference->tables[f] ? p->weight : 1;
    for (int i = 0; i < reference->sizes[f] && model->fields[f].output; i++)
      reference->values[f][i * points + q] = weight * entries[f][i];
  }
}

// Adds the given row of y, or all, from the given column of x, or all.
static void AddCells(const Reference *reference, const double x[], double y[], PetscCount row, PetscCount column) {
  const Field *fields = reference->model->fields;
  for (PetscInt cell = 0; cell < reference->model->cells; cell++) {
    bool matters = column == ALL;
    for (int f = 0; f < reference->count; f++) {
      memset(reference->values[f], 0, sizeof(double) * reference->sizes[f] * reference->points);
      if (fields[f].output || !fields[f].indexing) continue;
      if (fields[f].passive)
        Transfer(reference, f, cell, fields[f].passive, NULL, ALL);
      else
        matters |= Transfer(reference, f, cell, x, NULL, column);
    }
    if (!matters) continue;
    for (int q = 0; q < reference->points; q++) RunPoint(reference, cell, q);
    for (int f = 0; f < reference->count; f++)
      if (fields[f].output) Transfer(reference, f, cell, NULL, fields[f].passive ? fields[f].passive : y, row);
  }
}

void ReferenceAdd(const Reference *reference, const double x[], double y[]) {
  AddCells(reference, x, y, ALL, ALL);
}

static double *Ones(PetscCount count) {
  double *ones = Zeros(count, sizeof *ones);
  for (PetscCount i = 0; i < count; i++) ones[i] = 1;
  return ones;
}

double *ReferenceDiagonal(const Reference *reference) {
  const PetscCount size = VectorSize(reference->model, false);
  double *diagonal = Zeros(size, sizeof *diagonal), *ones = Ones(size);
  for (PetscCount i = 0; i < size; i++) AddCells(reference, ones, diagonal, i, i);
  return diagonal;
}

double *ReferenceMatrix(const Reference *reference) {
  const PetscCount rows = VectorSize(reference->model, true), columns = VectorSize(reference->model, false);
  double *matrix = Zeros(rows * columns, sizeof *matrix), *ones = Ones(columns);
  for (PetscCount j = 0; j < columns; j++) {
    double *column = Zeros(rows, sizeof *column);
    AddCells(reference, ones, column, ALL, j);
    for (PetscCount i = 0; i < rows; i++) matrix[i * columns + j] = column[i];
  }
  return matrix;
}

const double *ExpectProducts(CurlewOperator op, const Reference *reference, const double x[]) {
  const PetscCount size = VectorSize(reference->model, true);
  const double *input = UploadReals(backend, x, VectorSize(reference->model, false));
  double *product = Zeros(size, sizeof *product), *actual = Garbage(backend, size), *sum = RandomReals(size);

  ReferenceAdd(reference, x, product);
  OK(CurlewOperatorApply(op, input, actual));
  ExpectResult("y = A x", actual, product, size);
  const double *result = Download(backend, actual, size);

  // Terms of like size, so that neither hides an error in the other.
  const double scale = size ? sqrt(Dot(product, product, size) / (double)size) : 0;
  for (PetscCount i = 0; i < size; i++) sum[i] *= scale > 0 ? scale : 1;
  actual = UploadReals(backend, sum, size);
  for (PetscCount i = 0; i < size; i++) sum[i] += product[i];
  OK(CurlewOperatorApplyAdd(op, input, actual));
  ExpectResult("y += A x", actual, sum, size);
  return result;
}

void ExpectDiagonal(CurlewOperator op, const Reference *reference) {
  const PetscCount size = VectorSize(reference->model, false);
  double *diagonal = Garbage(backend, size);
  OK(CurlewOperatorGetDiagonal(op, diagonal));
  ExpectResult("diagonal", diagonal, ReferenceDiagonal(reference), size);
}
