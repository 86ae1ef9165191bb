// Reference cells, quadrature rules and finite elements. All of it lives on the host.
#pragma once

#include <petscsys.h>

// Quads and hexes are [-1, 1]^dim, with vertices in lexicographic order, x fastest. A simplex has vertex 0 at
// (-1, ..., -1), and vertex i where coordinate i - 1 is +1 instead. A prism is the triangle times [-1, 1] along z,
// with the vertices of its bottom first.
typedef enum {
  CURLEW_POINT,
  CURLEW_SEGMENT,
  CURLEW_TRIANGLE,
  CURLEW_QUAD,
  CURLEW_TET,
  CURLEW_HEX,
  CURLEW_PRISM
} CurlewShape;

typedef enum { CURLEW_H1, CURLEW_HCURL } CurlewFamily;

enum { CURLEW_NUM_FAMILIES = CURLEW_HCURL + 1 };

// How a field u on the reference cell becomes one on a cell with the Jacobian J.
typedef enum {
  CURLEW_IDENTITY,       // u: scalars
  CURLEW_COVARIANT,      // J^-T u: gradients, and vectors whose tangential parts are continuous
  CURLEW_CONTRAVARIANT,  // J u / det J: curls in 3D
  CURLEW_DENSITY         // u / det J: curls in 2D
} CurlewCellMap;

// What sets a family apart. The arrays are by dimension.
typedef struct CurlewFamilyInfo {
  CurlewFamily family;
  const char *name;             // "H1" or "H(curl)"
  const char *derivative_name;  // "grad" or "curl"
  CurlewCellMap map, derivative_maps[4];
  int value_sizes[4], derivative_sizes[4];
  PetscBool oriented;  // unknowns measure along their entity's axes, so their signs depend on its orientation
  int entity_dim;      // of the entities that carry the unknowns of degree 1: 0 for vertices, 1 for edges
  // The highest degrees that the solvers support, on quads and hexes and on the other shapes.
  int max_tensor_degree, max_dense_degree;
  const struct CurlewFamilyInfo *previous;  // in the de Rham sequence: its derivatives lie in this family; or NULL
} CurlewFamilyInfo;

const CurlewFamilyInfo *CurlewFamilyGetInfo(CurlewFamily family);

typedef enum { CURLEW_GAUSS, CURLEW_LOBATTO } CurlewRule;

enum { CURLEW_NUM_SHAPES = CURLEW_PRISM + 1, CURLEW_MAX_VERTICES = 8, CURLEW_MAX_ENTITIES = 26 };

// A vertex, edge or face of a cell, with its vertices in the order of its own reference shape.
typedef struct {
  CurlewShape shape;
  int vertices[4];
} CurlewEntity;

// A cell lists its vertices, then its edges, then its faces: those of dimension d are first[d] to first[d + 1] - 1,
// and there are first[dim] in all.
typedef struct {
  const char *name;
  int dim, vertices;
  PetscBool tensor;
  int first[4];
  CurlewEntity entities[CURLEW_MAX_ENTITIES];
  double coordinates[CURLEW_MAX_VERTICES][3];
} CurlewReferenceCell;

const CurlewReferenceCell *CurlewShapeGetCell(CurlewShape shape);

// Points are [size][dim]; weights are positive and sum to the reference volume.
typedef struct {
  int dim, size;
  double *points, *weights;
} CurlewQuadrature;

// On a tensor cell, the product of `order` points a direction, x fastest. On a simplex, a rule exact to degree
// 2 (order - 1) with as few points as are known. On a prism, the triangle's times `order` points along z. These two
// must be CURLEW_GAUSS.
PetscErrorCode CurlewQuadratureCreate(CurlewShape shape, CurlewRule rule, int order, CurlewQuadrature *quadrature);
PetscErrorCode CurlewQuadratureDestroy(CurlewQuadrature *quadrature);

// Lagrange polynomials on `size` nodes of a segment, and their derivatives (may be NULL), as [count][size].
PetscErrorCode CurlewLagrangeTabulate(int size, const double nodes[], int count, const double points[], double values[],
                                      double derivatives[]);

// H1 is Lagrange; degree 1 has the vertices as its nodes, in order, and on a simplex every degree starts with them.
// H(curl) is first-kind Nédélec, lowest at degree 1.
//
// On tensor cells the functions are products of Lagrange polynomials, numbered x fastest. H1 uses degree + 1 Lobatto
// nodes along each axis. H(curl) lists the functions that point along x, then y, then z; each uses `degree` Gauss
// nodes along its own axis and the Lobatto nodes along the others. A prism has a layer of the triangle's functions at
// each Lobatto node along z, and in H(curl) then a layer of H1 functions that point along z at each Gauss node.
typedef struct CurlewElement *CurlewElement;

// Simplex moments need symmetric rules of twice the degree, which are known up to degree 20.
enum { CURLEW_MAX_DEGREE = 10 };

typedef struct {
  CurlewShape shape;
  CurlewFamily family;
  int degree, dim;
  int size;             // functions
  int value_size;       // 1 in H1, dim in H(curl)
  int derivative_size;  // of the gradient or the curl, which in 2D is a scalar
} CurlewElementInfo;

PetscErrorCode CurlewElementCreate(CurlewShape shape, CurlewFamily family, int degree, CurlewElement *element);
PetscErrorCode CurlewElementDestroy(CurlewElement *element);
const CurlewElementInfo *CurlewElementGetInfo(CurlewElement element);

// The nodes of an H1 element, as [size][dim].
PetscErrorCode CurlewElementGetNodes(CurlewElement element, const double **nodes);

// Fills values[value_size][count][size] and derivatives[derivative_size][count][size]; either may be NULL.
PetscErrorCode CurlewElementTabulate(CurlewElement element, int count, const double points[], double values[],
                                     double derivatives[]);
