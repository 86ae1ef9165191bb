// Quadrature rules on the reference cells.
#include <petscdt.h>

#include "internal.h"

enum { MAX_ORDER = 64 };

PetscErrorCode LineRule(CurlewRule rule, int size, double points[], double weights[]) {
  double x[MAX_ORDER] = {0}, w[MAX_ORDER] = {2};

  PetscFunctionBeginUser;
  if (size > 1 && rule == CURLEW_GAUSS) PetscCall(PetscDTGaussQuadrature(size, -1, 1, x, w));
  if (size > 1 && rule == CURLEW_LOBATTO) PetscCall(PetscDTGaussLobattoJacobiQuadrature(size, -1, 1, 0, 0, x, w));
  for (int i = 0; i < size; i++) {
    points[i] = (x[i] - x[size - 1 - i]) / 2;
    if (weights) weights[i] = (w[i] + w[size - 1 - i]) / 2;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Allocate(int dim, int size, CurlewQuadrature *quadrature) {
  PetscFunctionBeginUser;
  *quadrature = (CurlewQuadrature){.dim = dim, .size = size};
  PetscCall(PetscMalloc1((size_t)size * dim, &quadrature->points));
  PetscCall(PetscMalloc1(size, &quadrature->weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateProductRule(int dim, CurlewRule rule, int order, CurlewQuadrature *quadrature) {
  double x[MAX_ORDER] = {0}, w[MAX_ORDER] = {0};

  PetscFunctionBeginUser;
  PetscCall(LineRule(rule, order, x, w));
  PetscCall(Allocate(dim, (int)PetscPowInt(order, dim), quadrature));
  for (int q = 0; q < quadrature->size; q++) {
    quadrature->weights[q] = 1;
    for (int d = 0, rest = q; d < dim; d++, rest /= order) {
      quadrature->points[q * dim + d] = x[rest % order];
      quadrature->weights[q] *= w[rest % order];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// PETSc's default is the smallest symmetric rule up to degree 20, and a conical product beyond.
static PetscErrorCode CreateSimplexRule(int dim, int degree, CurlewQuadrature *quadrature) {
  PetscQuadrature rule;
  PetscInt size;
  const PetscReal *points, *weights;

  PetscFunctionBeginUser;
  PetscCall(PetscDTSimplexQuadrature(dim, degree, PETSCDTSIMPLEXQUAD_DEFAULT, &rule));
  PetscCall(PetscQuadratureGetData(rule, NULL, NULL, &size, &points, &weights));
  PetscCall(Allocate(dim, (int)size, quadrature));
  PetscCall(PetscArraycpy(quadrature->points, points, size * dim));
  PetscCall(PetscArraycpy(quadrature->weights, weights, size));
  PetscCall(PetscQuadratureDestroy(&rule));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePrismRule(int order, CurlewQuadrature *quadrature) {
  double z[MAX_ORDER] = {0}, w[MAX_ORDER] = {0};
  CurlewQuadrature flat;

  PetscFunctionBeginUser;
  PetscCall(CreateSimplexRule(2, 2 * (order - 1), &flat));
  PetscCall(LineRule(CURLEW_GAUSS, order, z, w));
  PetscCall(Allocate(3, flat.size * order, quadrature));
  for (int q = 0; q < quadrature->size; q++) {
    const int layer = q / flat.size, i = q % flat.size;
    for (int d = 0; d < 3; d++) quadrature->points[3 * q + d] = d < 2 ? flat.points[2 * i + d] : z[layer];
    quadrature->weights[q] = flat.weights[i] * w[layer];
  }
  PetscCall(CurlewQuadratureDestroy(&flat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewQuadratureCreate(CurlewShape shape, CurlewRule rule, int order, CurlewQuadrature *quadrature) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(shape);
  const int min_order = rule == CURLEW_LOBATTO ? 2 : 1;

  PetscFunctionBeginUser;
  PetscCheck(cell->tensor || rule == CURLEW_GAUSS, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "A %s has no Lobatto rule: use a Gauss rule, or quads or hexes.", cell->name);
  PetscCheck(order >= min_order && order <= MAX_ORDER, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "There is no such quadrature rule of order %d: choose an order from %d to %d.", order, min_order,
             MAX_ORDER);
  if (cell->tensor)
    PetscCall(CreateProductRule(cell->dim, rule, order, quadrature));
  else if (shape == CURLEW_PRISM)
    PetscCall(CreatePrismRule(order, quadrature));
  else
    PetscCall(CreateSimplexRule(cell->dim, 2 * (order - 1), quadrature));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewQuadratureDestroy(CurlewQuadrature *quadrature) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(quadrature->points));
  PetscCall(PetscFree(quadrature->weights));
  quadrature->size = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
