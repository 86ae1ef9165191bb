// B: from a cell's unknowns to values and derivatives at its quadrature points.
#pragma once

#include <curlew/backend.h>
#include <curlew/element.h>

typedef struct CurlewBasis *CurlewBasis;

typedef enum {
  CURLEW_VALUE,       // without a basis: data stored at the points, passed through as it is
  CURLEW_DERIVATIVE,  // the gradient in H1, the curl in H(curl)
  CURLEW_WEIGHT,      // the quadrature weight, times |det J| in an operator with geometry
  CURLEW_POSITION,    // the point's physical coordinates; only with geometry, or with a modal basis
  CURLEW_NORMAL,      // the unit outward normal; only with the geometry of facets
} CurlewEvaluation;

typedef struct {
  CurlewFamily family;
  int dim, nodes, points;
  int value_size, derivative_size;
} CurlewBasisInfo;

// The element at the points of CurlewQuadratureCreate(shape, rule, order). Tensor cells use sum factorisation.
PetscErrorCode CurlewBasisCreate(CurlewBackend backend, CurlewElement element, CurlewRule rule, int order,
                                 CurlewBasis *basis);
// For the output of an operator without geometry: it takes values at the element's Lobatto points to its unknowns,
// which interpolates any field of no higher degree. Only for quads and hexes, and only for CURLEW_VALUE.
PetscErrorCode CurlewBasisCreateDual(CurlewBackend backend, CurlewElement element, CurlewBasis *basis);
// For fast diagonalisation, in an operator without geometry: the tensor product of a square matrix, given as
// [eigenvector][node] along one axis. The first half of them, rounded up, must be even and the rest odd. They take
// the place of the points, and CURLEW_POSITION gives their eigenvalues. Only for CURLEW_VALUE.
PetscErrorCode CurlewBasisCreateModal(CurlewBackend backend, int dim, int size, const double eigenvalues[],
                                      const double eigenvectors[], CurlewBasis *basis);
// Copies the caller's host tables, laid out as by CurlewElementTabulate. `derivatives` may be NULL.
PetscErrorCode CurlewBasisCreateDense(CurlewBackend backend, CurlewFamily family, int nodes,
                                      const CurlewQuadrature *quadrature, const double values[],
                                      const double derivatives[], CurlewBasis *basis);
PetscErrorCode CurlewBasisDestroy(CurlewBasis *basis);
const CurlewBasisInfo *CurlewBasisGetInfo(CurlewBasis basis);

// On the reference cell, between arrays in the backend's memory: at_nodes[cell][component][node] and
// at_points[cell][component][value or derivative size][point]. Both calls overwrite their result.
// CURLEW_WEIGHT fills at_points[cell][point] and ignores `components` and `at_nodes`.
PetscErrorCode CurlewBasisApply(CurlewBasis basis, CurlewEvaluation evaluation, PetscInt cells, int components,
                                const double at_nodes[], double at_points[]);
PetscErrorCode CurlewBasisApplyTranspose(CurlewBasis basis, CurlewEvaluation evaluation, PetscInt cells, int components,
                                         const double at_points[], double at_nodes[]);
