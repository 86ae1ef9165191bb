// The maps from the reference cell to a block of cells.
#pragma once

#include <curlew/backend.h>
#include <curlew/element.h>

typedef struct CurlewGeometry *CurlewGeometry;

// `nodes` is on the host, as [cell][node][dim]: the images of the nodes of the H1 element of this shape and degree.
// Cells may be mirrored. A block whose cells are all affine is recognised, and runs faster.
PetscErrorCode CurlewGeometryCreate(CurlewBackend backend, CurlewShape shape, int degree, PetscInt cells,
                                    const double nodes[], CurlewGeometry *geometry);
// The same for one side of each cell, whose outward unit normal in the reference cell is normal[dim]. Operators then
// integrate over those facets. Their bases must be dense, with points on that side and weights that sum to its area.
// Gradients and H(curl) values keep only their tangential parts, and curls in 3D their normal part.
PetscErrorCode CurlewGeometryCreateOnFacets(CurlewBackend backend, CurlewShape shape, int degree, PetscInt cells,
                                            const double nodes[], const double normal[], CurlewGeometry *geometry);
PetscErrorCode CurlewGeometryDestroy(CurlewGeometry *geometry);
