#include "miniapp/system/polynomial.h"

// A polynomial of degree k has degree k g on the reference cell of a map of degree g, and in H(curl) the Jacobian adds
// another g. Only constants are periodic, and vectors not even those if the sides are turned.
static int FindHighestDegree(Space space, bool covariant) {
  const Periodicity periodicity = space->mesh->periodicity;
  const int degree = space->degree / space->mesh->geometry_degree - covariant;

  if (periodicity == NOT_PERIODIC) return degree;
  return covariant && periodicity == ROTATED ? -1 : PetscMin(degree, 0);
}

// A power of a linear function, times a vector. On affine cells edge elements also hold a rotation in that vector's
// place, which gives degree 1 a curl. No two of the numbers are alike, so that mixed-up axes or components show.
PetscErrorCode PolynomialChoose(System system, Polynomial *polynomial) {
  static const double slopes[3] = {0.7, -0.4, 0.9}, factors[3] = {1, -0.6, 0.8}, axis[3] = {0.3, 0.5, -1.1};
  const bool covariant = CurlewFamilyGetInfo(system->space->family)->map == CURLEW_COVARIANT;
  const int degree = FindHighestDegree(system->space, covariant);
  Mesh mesh = system->space->mesh;
  Graph graph = system->model->graph;
  Expression x[3] = {EXPRESSION_ZERO}, linear = EXPRESSION_ONE, power = EXPRESSION_ONE;
  int affine;

  PetscFunctionBeginUser;
  PetscCall(DiscretizationFindAffine(system->discretization, &affine));
  const bool rotates = covariant && affine && mesh->periodicity == NOT_PERIODIC;
  *polynomial = (Polynomial){.degree = degree < 0 ? degree : degree + rotates};
  if (degree < 0) PetscFunctionReturn(PETSC_SUCCESS);
  for (int d = 0; d < 3 && d < mesh->dim; d++) {
    x[d] =
        ExpressionSubtract(graph, ExpressionVariable(graph, VARIABLE_X + d), ExpressionNumber(graph, mesh->lower[d]));
    x[d] = ExpressionMultiply(graph, x[d], ExpressionNumber(graph, 1 / MeshGetDiameter(mesh)));
    linear = ExpressionAdd(graph, linear, ExpressionMultiply(graph, ExpressionNumber(graph, slopes[d]), x[d]));
  }
  for (int k = 0; k < degree; k++) power = ExpressionMultiply(graph, power, linear);
  for (int i = 0; i < MAX_VALUE_SIZE && i < system->model->value_size; i++) {
    const int next = (i + 1) % 3, last = (i + 2) % 3;
    const Expression turn =
        ExpressionSubtract(graph, ExpressionMultiply(graph, ExpressionNumber(graph, axis[next]), x[last]),
                           ExpressionMultiply(graph, ExpressionNumber(graph, axis[last]), x[next]));
    const Expression factor =
        ExpressionAdd(graph, ExpressionNumber(graph, factors[i]), rotates ? turn : EXPRESSION_ZERO);
    polynomial->field.value[i] = ExpressionMultiply(graph, power, factor);
  }
  PetscCall(ModelDifferentiate(system->model, polynomial->field.value, polynomial->field.derivative));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// As many as the vector has on this rank.
static PetscErrorCode Upload(CurlewBackend backend, const double values[], Vec vec) {
  PetscInt size;
  double *array;

  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(vec, &size));
  PetscCall(VecGetArrayWriteAndMemType(vec, &array, NULL));
  if (size) PetscCall(CurlewCopy(backend, array, values, size * sizeof *values));
  PetscCall(VecRestoreArrayWriteAndMemType(vec, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PolynomialInterpolate(System system, const Polynomial *polynomial, Vec *local, Vec *global) {
  ModelFunction function = {system->model, polynomial->field.value};
  double *values;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(system->space->local_size, &values));
  PetscCall(CurlewSpaceInterpolate(system->space, (CurlewFunction){ModelFunctionEvaluate, &function}, values));
  PetscCall(CurlewFormCreateLocalVector(system->form, local));
  PetscCall(MatCreateVecs(system->matrix, global, NULL));
  PetscCall(Upload(system->discretization->backend, values, *local));
  PetscCall(Upload(system->discretization->backend, values, *global));
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
