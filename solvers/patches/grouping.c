#include "solvers/patches/grouping.h"

#include "mesh/arrays.h"
#include "mesh/sort.h"
#include "runtime/threads.h"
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

// Sets `seam` and sorts the pieces across it, if the patch is to be cut. Gives false if memory runs out.
static bool PlanCut(Patch patch, Span *seam) {
  int64_t most_size = 0;
  PatchGraph graph;
  Span found;

  for (int i = 0; i < patch.count; i++) most_size += patch.pieces[i]->size;
  if (most_size < 8 * WIDEST) return true;
  if (!PatchGraphCreate(patch, &graph)) return false;
  PatchGraphSweep(&graph, 0, patch.count);
  if (FindSeam(&graph, &found) > WIDEST && 2 * (found.last - found.first) < patch.count) {
    *seam = found;
    for (int i = 0; i < patch.count; i++)
      for (int place; (place = graph.places[i]) != i;) {
        const Piece *piece = patch.pieces[i];
        patch.pieces[i] = patch.pieces[place];
        patch.pieces[place] = piece;
        graph.places[i] = graph.places[place];
        graph.places[place] = place;
      }
  }
  PatchGraphDestroy(&graph);
  return true;
}

static PetscErrorCode AppendPart(PatchList *list, Patch whole, int first, int end) {
  Patch part = {.count = end - first};

  PetscFunctionBeginHot;
  PetscCall(PetscMalloc1(part.count, &part.pieces));
  PetscCall(PetscArraycpy(part.pieces, whole.pieces + first, part.count));
  PetscCall(Append(list, part));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Moves the pending patches to those that are done, or leaves their two parts pending. Both keep the seam.
static PetscErrorCode CutWideOnes(PatchList *pending, PatchList *done) {
  PatchList parts = {0};
  bool planned = true;
  Span *seams;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(pending->count, &seams));
  PARALLEL_TASKS(p, pending->count, reduction(&& : planned))
    planned = PlanCut(pending->patches[p], &seams[p]) && planned;
  PetscCheck(planned, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the smoother's patches");
  for (PetscCount p = 0; p < pending->count; p++) {
    const Patch whole = pending->patches[p];
    if (seams[p].last) {
      PetscCall(AppendPart(&parts, whole, 0, seams[p].last + 1));
      PetscCall(AppendPart(&parts, whole, seams[p].first, whole.count));
    } else {
      PetscCall(Append(done, whole));
      pending->patches[p].pieces = NULL;
    }
  }
  PetscCall(PetscFree(seams));
  PetscCall(PatchListDestroy(pending));
  *pending = parts;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PatchListCreate(PieceStream stream, PatchList *list) {
  PatchList pending = {0};

  PetscFunctionBeginUser;
  *list = (PatchList){0};
  PetscCall(Group(stream, &pending));
  while (pending.count) PetscCall(CutWideOnes(&pending, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PatchListDestroy(PatchList *list) {
  PetscFunctionBeginUser;
  for (PetscCount p = 0; p < list->count; p++) PetscCall(PetscFree(list->patches[p].pieces));
  PetscCall(PetscFree(list->patches));
  PetscFunctionReturn(PETSC_SUCCESS);
}
