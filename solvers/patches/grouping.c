#include "solvers/patches/grouping.h"

#include "mesh/arrays.h"
#include "mesh/sort.h"
#include "solvers/patches/graph.h"

// The work of factoring grows as the cube of the unknowns that a patch's halves share.
enum { WIDEST = 400 };

static PetscErrorCode Append(PatchList *list, Patch patch) {
  PetscFunctionBeginHot;
  PetscCall(GrowArray(list->count, sizeof patch, &list->capacity, &list->patches));
  list->patches[list->count++] = patch;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Group(PieceStream stream, PatchList *list) {
  const Piece **pieces;
  PetscInt count = 0;
  Keyed *keyed;

  PetscFunctionBeginUser;
  FOR_PIECES(piece, stream) count++;
  PetscCall(PetscMalloc1(count, &pieces));
  PetscCall(PetscMalloc1(count, &keyed));
  count = 0;
  FOR_PIECES(piece, stream) {
    keyed[count] = (Keyed){piece->patch, count};
    pieces[count++] = piece;
  }
  PetscCall(SortKeyed(count, UINT64_MAX, &keyed));
  for (PetscInt first = 0, end = 0; first < count; first = end) {
    while (end < count && keyed[end].key == keyed[first].key) end++;
    Patch patch = {.count = (int)(end - first)};
    PetscCall(PetscMalloc1(patch.count, &patch.pieces));
    for (int i = 0; i < patch.count; i++) patch.pieces[i] = pieces[keyed[first + i].item];
    PetscCall(Append(list, patch));
  }
  PetscCall(PetscFree(keyed));
  PetscCall(PetscFree(pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Finds the places of all pieces that hold an unknown of both halves, and returns how many such unknowns there are.
static int FindSeam(const PatchGraph *graph, Span *seam) {
  const int middle = graph->patch.count / 2;
  int shared = 0;

  *seam = (Span){middle, middle - 1};
  for (int u = 0; u < graph->size; u++) {
    const Span span = PatchGraphFindSpan(graph, u);
    if (span.first >= middle || span.last < middle) continue;
    *seam = (Span){PetscMin(seam->first, span.first), PetscMax(seam->last, span.last)};
    shared++;
  }
  return shared;
}

static PetscErrorCode CopyPlaces(const PatchGraph *graph, int first, int end, Patch *patch) {
  PetscFunctionBeginUser;
  patch->count = end - first;
  PetscCall(PetscMalloc1(patch->count, &patch->pieces));
  for (int i = 0; i < patch->count; i++) patch->pieces[i] = graph->patch.pieces[graph->order[first + i]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Both parts keep the seam.
static PetscErrorCode CutIfWide(PatchList *list, PetscCount p, bool *cut) {
  Patch whole = list->patches[p], second;
  int64_t most_size = 0;
  PatchGraph graph;
  Span seam;

  PetscFunctionBeginHot;
  for (int i = 0; i < whole.count; i++) most_size += whole.pieces[i]->size;
  *cut = most_size > 8 * WIDEST;
  if (!*cut) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(PatchGraphCreate(whole, &graph), PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the smoother's patches");
  PatchGraphSweep(&graph, 0, whole.count);
  *cut = FindSeam(&graph, &seam) > WIDEST && 2 * (seam.last - seam.first) < whole.count;
  if (*cut) {
    PetscCall(CopyPlaces(&graph, 0, seam.last + 1, &list->patches[p]));
    PetscCall(CopyPlaces(&graph, seam.first, whole.count, &second));
    PetscCall(Append(list, second));
    PetscCall(PetscFree(whole.pieces));
  }
  PatchGraphDestroy(&graph);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PatchListCreate(PieceStream stream, PatchList *list) {
  PetscFunctionBeginUser;
  *list = (PatchList){0};
  PetscCall(Group(stream, list));
  for (PetscCount p = 0; p < list->count; p++)
    for (bool cut = true; cut;) PetscCall(CutIfWide(list, p, &cut));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PatchListDestroy(PatchList *list) {
  PetscFunctionBeginUser;
  for (PetscCount p = 0; p < list->count; p++) PetscCall(PetscFree(list->patches[p].pieces));
  PetscCall(PetscFree(list->patches));
  PetscFunctionReturn(PETSC_SUCCESS);
}
