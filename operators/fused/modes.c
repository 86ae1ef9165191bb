// Quadrature without points, for linear physics with constant data on an affine cell.
//
// There the QFunction is the same matrix at every point, so it may as well act on the coefficients of a field in any
// orthonormal basis of the functions that the tables span. For gradients of degree 3 on a tet, that is 10 modes in
// place of 24 points, with the same result. Derivatives come first, since they span less than values do.
#include "fused/term.h"

// What is left of a column below this, relative to its table's largest, is rounding.
static const double rank_tolerance = 1e-12;

static PetscBool CanUseModes(Term term) {
  if (!TermIsLinearForm(term) || term->needs_position || term->needs_weight) return PETSC_FALSE;
  for (const Port *port = term->ports; port < term->ports + term->num_ports; port++) {
    const PortShape *shape = &port->shape;
    const PetscBool constant = !shape->active && !shape->output && !shape->has_basis && shape->form.same_in_cell;
    if (!constant && !shape->active) return PETSC_FALSE;
  }
  for (int q = 0; q < term->points; q++)
    if (term->rule->quadrature.weights[q] <= 0) return PETSC_FALSE;
  return PETSC_TRUE;
}

static double Inner(const CurlewQuadrature *rule, const double a[], const double b[]) {
  double sum = 0;
  for (int q = 0; q < rule->size; q++) sum += rule->weights[q] * a[q] * b[q];
  return sum;
}

static void Deflate(const CurlewQuadrature *rule, const double mode[], double column[]) {
  const double along = Inner(rule, mode, column);
  for (int q = 0; q < rule->size; q++) column[q] -= along * mode[q];
}

static double *LargestColumn(const CurlewQuadrature *rule, int count, double columns[], double *norm) {
  double *largest = columns;
  *norm = 0;
  for (double *column = columns; column < columns + (size_t)count * rule->size; column += rule->size) {
    const double own = sqrt(Inner(rule, column, column));
    if (own > *norm) *norm = own, largest = column;
  }
  return largest;
}

// Gram-Schmidt with pivoting, on the columns of table[rows][point][node].
static PetscErrorCode ExtendModes(Term term, int rows, int nodes, const double table[]) {
  const CurlewQuadrature *rule = &term->rule->quadrature;
  const size_t points = (size_t)rule->size;
  const int count = rows * nodes;
  double *columns, scale, norm;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(count * points, &columns));
  for (int c = 0; c < count; c++)
    for (size_t q = 0; q < points; q++) columns[c * points + q] = table[(c / nodes * points + q) * nodes + c % nodes];
  LargestColumn(rule, count, columns, &scale);
  for (int m = 0; m < rule->size; m++) {
    double *mode = term->modes + m * points;
    if (m == term->num_modes) {
      PetscCall(PetscArraycpy(mode, LargestColumn(rule, count, columns, &norm), points));
      if (norm <= rank_tolerance * scale) break;
      for (int earlier = 0; earlier < m; earlier++) Deflate(rule, term->modes + earlier * points, mode);
      norm = sqrt(Inner(rule, mode, mode));
      for (size_t q = 0; q < points; q++) mode[q] /= norm;
      term->num_modes++;
    }
    for (int c = 0; c < count; c++) Deflate(rule, mode, columns + c * points);
  }
  PetscCall(PetscFree(columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FindModes(Term term) {
  PetscFunctionBeginUser;
  if (!CanUseModes(term)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1((size_t)term->points * term->points, &term->modes));
  for (const Port *port = term->ports; port < term->ports + term->num_ports; port++)
    if (port->shape.derivative_slot != UNUSED)
      PetscCall(ExtendModes(term, port->shape.derivative_size, port->shape.form.nodes, port->basis->derivatives));
  term->derivative_modes = term->num_modes;
  for (const Port *port = term->ports; port < term->ports + term->num_ports; port++)
    if (port->basis && port->shape.value_slot != UNUSED)
      PetscCall(ExtendModes(term, port->shape.value_size, port->shape.form.nodes, port->basis->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
