// A restriction's insides.
#pragma once

#include <curlew/restriction.h>

#include "runtime/runtime.h"

enum { OFFSETS, FLIPS, TRIDIAGONAL, SKIPS, MASKS, INDEX_ARRAYS };

// One of the caller's arrays. It is always on the host, and reaches the device when it is asked for there.
typedef struct {
  void *host, *device;
  PetscBool owns_host, owns_device;
} MirroredArray;

struct CurlewRestriction {
  int references;
  CurlewBackend backend;
  CurlewLayout layout;
  CurlewStrides strides;
  MirroredArray arrays[INDEX_ARRAYS];
  CurlewRestriction offsets_source;  // if they are another's
  IndexForm form;
  IndexData packed;                 // made on first use
  OwnerSumArguments owner_sums[2];  // likewise: of the restriction, and of its offsets alone
  Kernel kernels[3][2];             // by CurlewSigns, then transpose
};

// One product of a row of E, for component 0.
typedef struct {
  PetscCount entry;
  int coefficient;
} HostTerm;

// A curl-oriented row's coefficients of the node before, of its own and of the next. Returns how many are not zero.
static inline int RestrictionGetMix(CurlewRestriction restriction, PetscCount cell, int node, int mix[MAX_TERMS]) {
  const int nodes = restriction->layout.nodes;
  const PetscCount at = cell * nodes + node;
  const int8_t *row = (const int8_t *)restriction->arrays[TRIDIAGONAL].host + 3 * at;
  const bool *skips = restriction->arrays[SKIPS].host, kept = !skips || !skips[at];

  mix[0] = (kept & (node > 0)) * row[0];
  mix[1] = kept * row[1];
  mix[2] = (kept & (node + 1 < nodes)) * row[2];
  return !!mix[0] + !!mix[1] + !!mix[2];
}

// Lists the row's non-zero terms, and returns how many there are.
static inline int RestrictionGetRow(CurlewRestriction restriction, CurlewSigns signs, PetscCount cell, int node,
                                    HostTerm terms[MAX_TERMS]) {
  const PetscCount at = cell * restriction->layout.nodes + node;
  const int32_t *offsets = restriction->arrays[OFFSETS].host;
  const bool *flips = restriction->arrays[FLIPS].host;
  const int8_t *tridiagonal = restriction->arrays[TRIDIAGONAL].host;
  const bool *skips = restriction->arrays[SKIPS].host;
  int count = 0, mix[MAX_TERMS];

  if (skips && skips[at] && signs != CURLEW_UNORIENTED) return 0;
  if (!offsets)
    terms[count++] = (HostTerm){cell * restriction->strides.cell + node * restriction->strides.node, 1};
  else if (!tridiagonal || signs == CURLEW_UNORIENTED)
    terms[count++] = (HostTerm){offsets[at], flips && flips[at] && signs == CURLEW_SIGNED ? -1 : 1};
  else if (RestrictionGetMix(restriction, cell, node, mix))
    for (int d = 0; d < MAX_TERMS; d++)
      if (mix[d]) terms[count++] = (HostTerm){offsets[at + d - 1], signs == CURLEW_SIGNED ? mix[d] : abs(mix[d])};
  return count;
}

// Whether some row is other than its own offset with a sign.
static inline PetscBool HasIrregularRows(CurlewRestriction restriction) {
  return restriction->arrays[TRIDIAGONAL].host || restriction->arrays[SKIPS].host;
}

// The rows above leave the masks out: tensor kernels apply them, to cell vectors too.
static inline PetscBool IsConstrained(CurlewRestriction restriction) {
  return restriction->arrays[MASKS].host != NULL;
}

static inline PetscCount RestrictionComponentStride(CurlewRestriction restriction) {
  return restriction->form.terms ? restriction->layout.component_stride : restriction->strides.component;
}

static inline size_t CellVectorSize(CurlewRestriction restriction) {
  return (size_t)restriction->layout.cells * restriction->layout.components * restriction->layout.nodes;
}

static inline int PackTerm(PetscCount entry, int coefficient) {
  return (int)entry | (coefficient < 0 ? ~OFFSET_BITS : 0);
}

// A vector in one piece, all of whose entries are added to.
static inline SplitVector WholeVector(const void *array) {
  return (SplitVector){(void *)array, (void *)array, INT32_MAX, INT32_MAX};
}

// One of the INDEX_ARRAYS, or NULL. `result` is the address of a pointer.
PetscErrorCode RestrictionGetArray(CurlewRestriction restriction, int a, CurlewMemory memory, void *result);

// How kernels address the restriction, and a cell vector of its shape.
IndexForm RestrictionGetForm(CurlewRestriction restriction, CurlewSigns signs);
PetscErrorCode RestrictionGetData(CurlewRestriction restriction, CurlewSigns signs, IndexData *data);
PetscErrorCode RestrictionPack(CurlewRestriction restriction);
IndexForm CellVectorForm(CurlewRestriction restriction);
IndexData CellVectorData(CurlewRestriction restriction);
PetscErrorCode PrintIndexForm(Text *source, IndexForm form);

// E^T by rows, on the host: entry i of the vector has the terms starts[i] to starts[i + 1] - 1, whose words index the
// cell vector. The caller frees the arrays; `magnitudes` is NULL unless the restriction is scaled.
typedef struct {
  int *starts, *words;
  unsigned char *magnitudes;
} TransposedRows;

PetscErrorCode RestrictionTranspose(CurlewRestriction restriction, CurlewSigns signs, TransposedRows *rows);

// vector += E^T cell_vector, in a fixed order.
PetscErrorCode RestrictionSumByOwner(CurlewRestriction restriction, CurlewSigns signs, const double cell_vector[],
                                     SplitVector vector);
// Sums in a fixed order, with one writer for each entry of the vector; on floats if `single`.
PetscErrorCode OwnerSumRun(CurlewBackend backend, OwnerSumArguments *sum, PetscBool single, const void *terms,
                           SplitVector vector);
PetscErrorCode OwnerSumDestroy(CurlewBackend backend, OwnerSumArguments *sum);
