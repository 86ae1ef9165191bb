#include "model.h"

#include "harness.h"

const Case families[4] = {
    {CURLEW_HEX, CURLEW_H1, 2, MULTILINEAR, PLAIN, .symmetric = true, .cells = 13},
    {CURLEW_HEX, CURLEW_HCURL, 2, MULTILINEAR, ORIENTED, .symmetric = true, .cells = 11},
    {CURLEW_TET, CURLEW_H1, 2, CURVED, PLAIN, .symmetric = true, .cells = 37},
    {CURLEW_TET, CURLEW_HCURL, 2, CURVED, PAIRED, .symmetric = true, .cells = 19},
};

CurlewElementInfo InfoOf(CurlewShape shape, Space space) {
  CurlewElement element;
  OK(CurlewElementCreate(shape, space.family, space.degree, &element));
  const CurlewElementInfo info = *CurlewElementGetInfo(element);
  OK(CurlewElementDestroy(&element));
  return info;
}

int CountPoints(const Model *model) {
  CurlewQuadrature quadrature;
  OK(CurlewQuadratureCreate(model->shape, model->rule, model->order, &quadrature));
  const int points = quadrature.size;
  OK(CurlewQuadratureDestroy(&quadrature));
  return points;
}

int CountFields(const Model *model) {
  int count = 0;
  while (count < MAX_FIELDS && model->fields[count].name) count++;
  return count;
}

int FieldSize(const Model *model, const Field *field) {
  if (!field->indexing) return field->evaluation == CURLEW_POSITION ? CurlewShapeGetCell(model->shape)->dim : 1;
  const int components = field->indexing->layout.components;
  if (!field->space.degree) return components;
  const CurlewElementInfo info = InfoOf(model->shape, field->space);
  return components * (field->evaluation == CURLEW_VALUE ? info.value_size : info.derivative_size);
}

PetscCount VectorSize(const Model *model, bool output) {
  for (int f = 0; f < CountFields(model); f++) {
    const Field *field = &model->fields[f];
    if (field->output == output && field->indexing && !field->passive) return field->indexing->layout.vector_size;
  }
  return 0;
}

Kind NaturalKind(CurlewShape shape, CurlewFamily family, int degree) {
  if (family == CURLEW_H1) return PLAIN;
  return (shape == CURLEW_TET || shape == CURLEW_PRISM) && degree > 1 ? PAIRED : ORIENTED;
}

static const double *DrawMaps(const Model *model, double bend) {
  CurlewElement element;
  const double *reference;
  OK(CurlewElementCreate(model->shape, CURLEW_H1, model->map_degree, &element));
  OK(CurlewElementGetNodes(element, &reference));
  const int dim = CurlewElementGetInfo(element)->dim, size = CurlewElementGetInfo(element)->size;
  double *nodes = Zeros((PetscCount)model->cells * size * dim, sizeof *nodes);

  for (PetscInt cell = 0; cell < model->cells; cell++)
    for (int i = 0; i < dim; i++) {
      const double origin = RandomReal(), scale = i == 0 && cell % 3 == 1 ? -0.4 : 0.3 + 0.1 * i;
      double row[3];
      for (int j = 0; j < dim; j++) row[j] = (i == j) + 0.2 * RandomReal();
      for (int node = 0; node < size; node++)
        nodes[(cell * size + node) * dim + i] =
            origin + scale * (Dot(row, reference + node * dim, dim) + bend * RandomReal());
    }
  OK(CurlewElementDestroy(&element));
  return nodes;
}

Model CellsOf(Case c) {
  const int nodes = InfoOf(c.shape, (Space){c.family, c.degree}).size;
  // An odd count, so that the last block of cells is not full.
  Model model = {c.shape, c.lobatto ? CURLEW_LOBATTO : CURLEW_GAUSS, c.degree + 1 + c.q_extra,
                 c.cells ? c.cells : PetscMin(6000 / nodes, 300) | 1,
                 .map_degree = c.map == CURVED || c.map == DISGUISED ? 2 : 1};
  if (c.map != NO_GEOMETRY) model.map_nodes = DrawMaps(&model, c.map == MULTILINEAR || c.map == CURVED ? 0.03 : 0);
  Describe("%s %s degree %d%s, map %d, kind %d, terms %d, data %d%s, %d cells", CurlewShapeGetCell(c.shape)->name,
           c.family == CURLEW_H1 ? "H1" : "H(curl)", c.degree, c.lobatto ? " Lobatto" : "", c.map, c.kind, c.terms,
           c.data, c.linear ? ", linear" : "", (int)model.cells);
  return model;
}

static Field DataField(const Model *model, Data data) {
  if (data == POSITION || data == WEIGHT)
    return (Field){"data", .evaluation = data == POSITION ? CURLEW_POSITION : CURLEW_WEIGHT};
  const int points = CountPoints(model);
  const CurlewStrides strides = data == PER_CELL ? (CurlewStrides){1, 0, 0} : (CurlewStrides){points, 0, 1};
  const Indexing *indexing = StridedIndexing(model->cells, points, 1, strides);
  return (Field){"data", .indexing = indexing, .passive = RandomReals(indexing->layout.vector_size)};
}

Model ModelOf(Case c) {
  Model model = CellsOf(c);
  const Space space = {c.family, c.degree};
  const int nodes = InfoOf(c.shape, space).size, components = PetscMax(c.components, 1);
  const PetscInt unknowns = c.unknowns ? c.unknowns : model.cells * nodes / 2;
  const Indexing *indexing =
      c.kind == STRIDED
          ? StridedIndexing(model.cells, nodes, components, (CurlewStrides){(nodes - 1) * components, 1, components})
          : RandomIndexing(c.kind, model.cells, nodes, components, unknowns, c.interleaved);

  model.physics = c.terms == BOTH ? GENERAL : SINGLE;
  model.context = c.symmetric ? 0 : 0.3;
  model.linear = c.linear;
  Field *field = model.fields;
  *field++ = DataField(&model, c.data);
  for (int output = 0; output < 2; output++) {
    const CurlewEvaluation first = c.terms == DERIVATIVES ? CURLEW_DERIVATIVE : CURLEW_VALUE;
    *field++ = (Field){output ? "v" : "u", output, first, space, indexing, NULL};
    if (c.terms == BOTH) *field++ = (Field){output ? "dv" : "du", output, CURLEW_DERIVATIVE, space, indexing, NULL};
  }
  return model;
}

static CurlewBasis CreateBasis(CurlewBackend on, const Model *model, Space space) {
  CurlewElement element;
  CurlewBasis basis;
  OK(CurlewElementCreate(model->shape, space.family, space.degree, &element));
  OK(CurlewBasisCreate(on, element, model->rule, model->order, &basis));
  OK(CurlewElementDestroy(&element));
  return basis;
}

static CurlewQFunction CreateQFunction(CurlewBackend on, const Model *model) {
  CurlewQFunction qfunction;
  OK(CurlewQFunctionCreateFromSource(on, PhysicsFile(model->physics), PhysicsSource(model->physics), &qfunction));
  for (int f = 0; f < CountFields(model); f++) {
    char extent[32];
    snprintf(extent, sizeof extent, "%s_size", model->fields[f].name);
    OK(CurlewQFunctionDefine(qfunction, extent, FieldSize(model, &model->fields[f])));
  }
  if (model->physics == GENERAL) OK(CurlewQFunctionSetContext(qfunction, &model->context, sizeof model->context));
  if (model->linear) OK(CurlewQFunctionSetLinear(qfunction));
  return qfunction;
}

// Fills fields[f], reusing the handles of earlier fields. `created` gets the new ones.
static void CreateField(CurlewBackend on, const Model *model, int f, CurlewField fields[], CurlewField *created) {
  const Field *own = &model->fields[f];
  CurlewField *field = &fields[f];
  *field = (CurlewField){.name = own->name, .evaluation = own->evaluation};
  for (int g = 0; g < f && !model->unshared; g++) {
    const Field *other = &model->fields[g];
    if (other->indexing == own->indexing) field->restriction = fields[g].restriction;
    if (other->space.family == own->space.family && other->space.degree == own->space.degree)
      field->basis = fields[g].basis;
  }
  if (!own->indexing) return;
  if (!field->restriction) created->restriction = field->restriction = CreateRestriction(on, own->indexing);
  if (!field->basis && own->space.degree) created->basis = field->basis = CreateBasis(on, model, own->space);
  if (own->passive) field->passive = UploadReals(on, own->passive, own->indexing->layout.vector_size);
}

PetscErrorCode TryBuild(CurlewBackend on, const Model *model, Built *built) {
  CurlewField fields[MAX_FIELDS], created[MAX_FIELDS] = {0};
  CurlewGeometry geometry = NULL;
  const int count = CountFields(model);

  *built = (Built){.qfunction = CreateQFunction(on, model)};
  if (model->map_nodes)
    OK(CurlewGeometryCreate(on, model->shape, model->map_degree, model->cells, model->map_nodes, &geometry));
  for (int f = 0; f < count; f++) {
    CreateField(on, model, f, fields, &created[f]);
    built->passive[f] = fields[f].passive;
  }
  const PetscErrorCode code = CurlewOperatorCreate(built->qfunction, geometry, count, fields, &built->op);
  for (int f = 0; f < count; f++) {
    if (created[f].restriction) OK(CurlewRestrictionDestroy(&created[f].restriction));
    if (created[f].basis) OK(CurlewBasisDestroy(&created[f].basis));
  }
  if (geometry) OK(CurlewGeometryDestroy(&geometry));
  if (code) OK(CurlewQFunctionDestroy(&built->qfunction));
  return code;
}

CurlewOperator Build(CurlewBackend on, const Model *model) {
  Built built;
  OK(TryBuild(on, model, &built));
  OK(CurlewQFunctionDestroy(&built.qfunction));
  return built.op;
}
