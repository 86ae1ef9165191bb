// E: from a vector of unknowns to each cell's own copy of them.
#pragma once

#include <curlew/backend.h>

// Component c of node i of a cell is the vector's entry offsets[cell][i] + c * component_stride, then oriented.
// A cell vector is laid out as [cell][component][node].
typedef struct CurlewRestriction *CurlewRestriction;

typedef struct {
  PetscInt cells;
  int nodes, components;
  PetscInt component_stride;  // unused by strided restrictions
  PetscCount vector_size;     // below 2^31 unless strided
} CurlewLayout;

// Entry (cell, component, node) is at the sum of each index times its stride. A stride of 0 repeats a value.
typedef struct {
  PetscCount cell, component, node;
} CurlewStrides;

typedef enum {
  CURLEW_COPY,    // the caller keeps its arrays
  CURLEW_BORROW,  // the caller keeps them alive and unchanged while the restriction lives
  CURLEW_OWN,     // the restriction frees them: they came from PetscMalloc (host) or CurlewAllocate (device)
} CurlewOwnership;

// With neither `flips` nor `tridiagonal` the restriction is plain; with `flips`, oriented; else curl-oriented.
typedef struct {
  const int32_t *offsets;  // [cell][node]
  const bool *flips;       // [cell][node]: true negates the entry
  // [cell][node][3]: node i becomes t[0] * node (i - 1) + t[1] * node i + t[2] * node (i + 1)
  const int8_t *tridiagonal;
  // [cell][node], with any kind: true leaves the node out, so that it reads as zero and adds nothing. Leaving out all
  // but one of the nodes that share an entry makes the transpose an assignment, as interpolation needs.
  const bool *skips;
  // [cell], with any kind: the hanging nodes of quads and hexes, as in curlew/hanging.h. They are interpolated after
  // the above, by an operator with a tensor basis. Alone, such a restriction applies only as CURLEW_UNORIENTED.
  const uint16_t *masks;
} CurlewIndices;

typedef enum {
  CURLEW_SIGNED,      // the restriction itself
  CURLEW_UNSIGNED,    // with the absolute values of its entries
  CURLEW_UNORIENTED,  // the offsets alone, skipped or not
} CurlewSigns;

// Offsets that reach outside the vector are refused, and the arrays then stay the caller's.
PetscErrorCode CurlewRestrictionCreate(CurlewBackend backend, CurlewLayout layout, CurlewIndices indices,
                                       CurlewMemory memory, CurlewOwnership ownership, CurlewRestriction *restriction);
// With the layout and offsets of `source`, which it holds on to. It owns the other arrays, which are on the host.
PetscErrorCode CurlewRestrictionCreateOnOffsets(CurlewRestriction source, CurlewIndices indices,
                                                CurlewRestriction *restriction);
// NULL strides choose the backend's own, for a vector of cells * components * nodes entries.
PetscErrorCode CurlewRestrictionCreateStrided(CurlewBackend backend, CurlewLayout layout, const CurlewStrides *strides,
                                              CurlewRestriction *restriction);
PetscErrorCode CurlewRestrictionDestroy(CurlewRestriction *restriction);

const CurlewLayout *CurlewRestrictionGetLayout(CurlewRestriction restriction);
PetscErrorCode CurlewRestrictionGetStrides(CurlewRestriction restriction, CurlewStrides *strides);
// The arrays stay valid while the restriction lives.
PetscErrorCode CurlewRestrictionGetIndices(CurlewRestriction restriction, CurlewMemory memory, CurlewIndices *indices);

// These take arrays in the backend's memory. cell_vector = E vector:
PetscErrorCode CurlewRestrictionApply(CurlewRestriction restriction, CurlewSigns signs, const double vector[],
                                      double cell_vector[]);
// vector += E^T cell_vector
PetscErrorCode CurlewRestrictionApplyTranspose(CurlewRestriction restriction, CurlewSigns signs,
                                               const double cell_vector[], double vector[]);
// Overwrites each entry with the number of cell nodes that point at it.
PetscErrorCode CurlewRestrictionGetMultiplicity(CurlewRestriction restriction, double vector[]);
