// The maps from the reference cell to a block of cells.
#pragma once

#include <curlew/backend.h>
#include <curlew/element.h>

typedef struct CurlewGeometry *CurlewGeometry;

// `nodes` is on the host, as [cell][node][dim]: the images of the nodes of the H1 element of this shape and degree.
// Cells may be mirrored. A block whose cells are all affine is recognised, and runs faster.
PetscErrorCode CurlewGeometryCreate(CurlewBackend backend, CurlewShape shape, int degree, PetscInt cells,
                                    const double nodes[], CurlewGeometry *geometry);
PetscErrorCode CurlewGeometryDestroy(CurlewGeometry *geometry);
