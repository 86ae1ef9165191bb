// Functions on triangles and tets: the combinations of orthogonal polynomials that are dual to the unknowns.
#include <petscblaslapack.h>
#include <petscdt.h>

#include "internal.h"

// Overwrites the columns of `sides` with the solutions of matrix x = side. Both are column-major.
static PetscErrorCode Solve(PetscBLASInt size, double matrix[], PetscBLASInt count, double sides[]) {
  PetscBLASInt *pivots, status;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(size, &pivots));
  PetscCallBLAS("gesv", LAPACKgesv_(&size, &count, matrix, &size, pivots, sides, &size, &status));
  PetscCall(PetscFree(pivots));
  PetscCheck(status == 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The unknowns do not determine a polynomial");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A basis of the element's space, laid out as by CurlewElementTabulate.
static PetscErrorCode TabulatePolynomials(const CurlewElementInfo *info, int count, const double points[],
                                          double values[], double derivatives[]) {
  const int jet_size = derivatives ? 1 + info->dim : 1;
  const size_t stride = (size_t)count * info->size;
  double *jets;  // [polynomial][component][value, then gradient][point]

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(stride * info->value_size * jet_size, &jets));
  PetscCall(PetscDTPTrimmedEvalJet(info->dim, count, points, info->degree,
                                   CurlewFamilyGetInfo(info->family)->entity_dim, derivatives != NULL, jets));
  for (int q = 0; q < count; q++)
    for (int i = 0; i < info->size; i++) {
      const size_t at = (size_t)q * info->size + i;
      double gradients[3][3] = {{0}};
      for (int c = 0; c < info->value_size; c++) {
        const double *jet = &jets[((size_t)i * info->value_size + c) * jet_size * count + q];
        if (values) values[c * stride + at] = jet[0];
        for (int d = 1; d < jet_size; d++) gradients[c][d - 1] = jet[(size_t)d * count];
      }
      for (int k = 0; derivatives && k < info->derivative_size; k++)
        derivatives[k * stride + at] = Derivative(info, k, gradients);
    }
  PetscCall(PetscFree(jets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Until the element has coefficients, its functions are the polynomials themselves.
PetscErrorCode SimplexSetUp(CurlewElement element) {
  const int size = element->info.size;
  double *vandermonde;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1((size_t)size * size, &vandermonde));
  PetscCall(CurlewElementTransfer(element, element, vandermonde));
  PetscCall(PetscCalloc1((size_t)size * size, &element->coefficients));
  for (int i = 0; i < size; i++) element->coefficients[i * size + i] = 1;
  PetscCall(Solve(size, vandermonde, size, element->coefficients));
  PetscCall(PetscFree(vandermonde));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Turns each row of a table from the polynomials' entries into the functions'.
static PetscErrorCode Combine(CurlewElement element, PetscBLASInt rows, double table[]) {
  const PetscBLASInt size = element->info.size;
  const double one = 1, zero = 0;
  double *copy;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1((size_t)rows * size, &copy));
  PetscCall(PetscArraycpy(copy, table, (size_t)rows * size));
  PetscCallBLAS("gemm", BLASgemm_("N", "N", &size, &rows, &size, &one, element->coefficients, &size, copy, &size, &zero,
                                  table, &size));
  PetscCall(PetscFree(copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SimplexTabulate(CurlewElement element, int count, const double points[], double values[],
                               double derivatives[]) {
  const CurlewElementInfo *info = &element->info;

  PetscFunctionBeginUser;
  PetscCall(TabulatePolynomials(info, count, points, values, derivatives));
  if (values && element->coefficients) PetscCall(Combine(element, info->value_size * count, values));
  if (derivatives && element->coefficients) PetscCall(Combine(element, info->derivative_size * count, derivatives));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SimplexLagrange(int dim, int degree, int size, const double nodes[], int count, const double points[],
                               double values[]) {
  const CurlewElementInfo info = {.family = CURLEW_H1, .degree = degree, .dim = dim, .size = size, .value_size = 1};
  double *vandermonde;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1((size_t)size * size, &vandermonde));
  PetscCall(TabulatePolynomials(&info, size, nodes, vandermonde, NULL));
  PetscCall(TabulatePolynomials(&info, count, points, values, NULL));
  PetscCall(Solve(size, vandermonde, count, values));
  PetscCall(PetscFree(vandermonde));
  PetscFunctionReturn(PETSC_SUCCESS);
}
