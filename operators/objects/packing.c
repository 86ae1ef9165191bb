// The packed form of a restriction with signs; see IndexForm.
#include "objects/restriction.h"

// The usual rows, of one term or none, in a loop that the compiler vectorises.
static void PackSimpleRows(CurlewRestriction restriction, PetscCount first, PetscCount count, int *restrict words) {
  const int32_t *restrict offsets = restriction->arrays[OFFSETS].host;
  const char *restrict flips = restriction->arrays[FLIPS].host, *restrict skips = restriction->arrays[SKIPS].host;

  for (PetscCount i = 0; i < count; i++) words[i] = offsets[first + i];
  for (PetscCount i = 0; flips && i < count; i++) words[i] = PackTerm(words[i], -flips[first + i]);
  for (PetscCount i = 0; skips && i < count; i++) words[i] = skips[first + i] ? NO_TERM : words[i];
}

static void PackMixedRows(CurlewRestriction restriction, PetscCount first_cell, PetscCount cells, int *restrict words,
                          unsigned char *restrict magnitudes) {
  const int nodes = restriction->layout.nodes, terms = restriction->form.terms;
  const int32_t *offsets = restriction->arrays[OFFSETS].host;

  for (PetscCount i = 0; i < cells * nodes * terms; i++) words[i] = NO_TERM;
  for (PetscCount cell = first_cell, row = 0; cell < first_cell + cells; cell++)
    for (int node = 0; node < nodes; node++, row += terms) {
      int mix[MAX_TERMS];
      RestrictionGetMix(restriction, cell, node, mix);
      for (int d = 0, t = 0; d < MAX_TERMS; d++) {
        if (!mix[d]) continue;
        words[row + t] = PackTerm(offsets[cell * nodes + node + d - 1], mix[d]);
        magnitudes[row + t++] = (unsigned char)abs(mix[d]);
      }
    }
}

// In pieces that stay in the cache, since fresh memory on the host would cost more than the work.
PetscErrorCode RestrictionPack(CurlewRestriction restriction) {
  CurlewBackend backend = restriction->backend;
  const PetscCount all_cells = restriction->layout.cells, nodes = restriction->layout.nodes;
  const PetscCount cell_words = nodes * restriction->form.terms, piece_cells = (1 << 18) / cell_words + 1;
  IndexData *packed = &restriction->packed;
  unsigned char *magnitudes;
  int *words;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(piece_cells * cell_words, &words, piece_cells * cell_words, &magnitudes));
  PetscCall(CurlewAllocate(backend, all_cells * cell_words * sizeof *words, &packed->words));
  if (restriction->form.scaled) PetscCall(CurlewAllocate(backend, all_cells * cell_words, &packed->magnitudes));
  for (PetscCount first = 0; first < all_cells; first += piece_cells) {
    const PetscCount cells = PetscMin(piece_cells, all_cells - first), start = first * cell_words;
    if (restriction->form.scaled) PetscCall(PetscArrayzero(magnitudes, cells * cell_words));
    if (restriction->arrays[TRIDIAGONAL].host)
      PackMixedRows(restriction, first, cells, words, magnitudes);
    else
      PackSimpleRows(restriction, start, cells * nodes, words);
    PetscCall(CurlewCopy(backend, (int *)packed->words + start, words, cells * cell_words * sizeof *words));
    if (restriction->form.scaled)
      PetscCall(CurlewCopy(backend, (unsigned char *)packed->magnitudes + start, magnitudes, cells * cell_words));
  }
  PetscCall(PetscFree2(words, magnitudes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
