#include "forms/node_sets.h"

#include "forms/node_sets_kernels.h"
#include "runtime/launch.h"
#include "runtime/threads.h"

enum { MOST_IN_PIECE = 1024 };

// From each set's count of members to the place of its first, with the pieces that they make.
static PetscErrorCode CutIntoPieces(NodeSets *sets, int places[], int *total) {
  int *starts;

  PetscFunctionBeginUser;
  for (int s = 0; s < sets->count; s++) sets->pieces += PetscCeilInt(places[s], MOST_IN_PIECE);
  PetscCall(PetscMalloc1(sets->pieces + 1, &starts));
  PetscCall(PetscMalloc1(sets->pieces, &sets->piece_sets));
  *total = 0;
  for (int s = 0, piece = 0; s < sets->count; s++) {
    const int size = places[s];
    places[s] = *total;
    *total += size;
    for (int start = places[s]; start < *total; start += MOST_IN_PIECE, piece++)
      starts[piece] = start, sets->piece_sets[piece] = s;
  }
  starts[sets->pieces] = *total;
  PetscCall(MoveToBackend(sets->backend, starts, (sets->pieces + 1) * sizeof *starts, &sets->starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListMembers(NodeSets *sets, PetscInt unknowns, const int labels[]) {
  int *places, *members, total = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(sets->count + 1, &places));
  for (PetscInt i = 0; i < unknowns; i++)
    if (labels[i] != NO_COMPONENT) places[labels[i]]++;
  PetscCall(CutIntoPieces(sets, places, &total));
  PetscCall(PetscMalloc1(total, &members));
  for (PetscInt i = 0; i < unknowns; i++)
    if (labels[i] != NO_COMPONENT) members[places[labels[i]]++] = (int)i;
  PetscCall(MoveToBackend(sets->backend, members, total * sizeof *members, &sets->members));
  PetscCall(PetscFree(places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsCreate(CurlewBackend backend, const Components *components, const bool chosen[], Space space,
                              NodeSets *sets) {
  int *labels;

  PetscFunctionBeginUser;
  *sets = (NodeSets){.comm = space->mesh->comm, .backend = backend, .count = components->count * space->components};
  PetscCall(ComponentsLabelUnknowns(components, space, &labels));
  PARALLEL_FOR(i, space->owned) {
    const bool member = labels[i] != NO_COMPONENT && (!chosen || chosen[labels[i]]);
    labels[i] = member ? labels[i] * space->components + (int)(i % space->components) : NO_COMPONENT;
  }
  PetscCall(ListMembers(sets, space->owned, labels));
  PetscCall(PetscFree(labels));
  PetscCall(PetscCalloc1(sets->count + 1, &sets->sizes));
  PetscCall(NodeSetsAddProducts(sets, NULL, NULL, sets->sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsDestroy(NodeSets *sets) {
  PetscFunctionBeginUser;
  if (!sets->backend) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CurlewFree(sets->backend, &sets->starts));
  PetscCall(CurlewFree(sets->backend, &sets->members));
  PetscCall(PetscFree(sets->piece_sets));
  PetscCall(PetscFree(sets->sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsAddProducts(const NodeSets *sets, Vec a, Vec b, double sums[]) {
  PieceArguments args = {.starts = sets->starts, .members = sets->members};
  double *own, *by_piece;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(sets->count + 1, &own, sets->pieces + 1, &by_piece));
  PetscCall(AllocateArray(sets->backend, sets->pieces, &args.by_piece));
  if (a) PetscCall(VecGetArrayReadAndMemType(a, &args.a, NULL));
  if (b) PetscCall(VecGetArrayReadAndMemType(b, &args.b, NULL));
  PetscCall(PrebuiltRun(sets->backend, &SumOverPiece, sets->pieces, 0, &args));
  if (a) PetscCall(VecRestoreArrayReadAndMemType(a, &args.a));
  if (b) PetscCall(VecRestoreArrayReadAndMemType(b, &args.b));
  PetscCall(CurlewCopy(sets->backend, by_piece, args.by_piece, sets->pieces * sizeof *by_piece));
  PetscCall(CurlewFree(sets->backend, &args.by_piece));
  for (int piece = 0; piece < sets->pieces; piece++) own[sets->piece_sets[piece]] += by_piece[piece];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, own, sets->count, MPI_DOUBLE, MPI_SUM, sets->comm));
  for (int s = 0; s < sets->count; s++) sums[s] += own[s];
  PetscCall(PetscFree2(own, by_piece));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Sets each member of the vector to values[set] times its weight, or adds that.
static PetscErrorCode Spread(const NodeSets *sets, const double values[], Vec weights, bool adds, Vec vector) {
  PieceArguments args = {.starts = sets->starts, .members = sets->members, .adds = adds};
  double *by_piece;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(sets->pieces, &by_piece));
  for (int piece = 0; piece < sets->pieces; piece++) by_piece[piece] = values[sets->piece_sets[piece]];
  PetscCall(MoveToBackend(sets->backend, by_piece, sets->pieces * sizeof *by_piece, &args.by_piece));
  if (weights) PetscCall(VecGetArrayReadAndMemType(weights, &args.a, NULL));
  PetscCall(VecGetArrayAndMemType(vector, &args.vector, NULL));
  PetscCall(PrebuiltRun(sets->backend, &SpreadOverPiece, sets->pieces, 0, &args));
  PetscCall(VecRestoreArrayAndMemType(vector, &args.vector));
  if (weights) PetscCall(VecRestoreArrayReadAndMemType(weights, &args.a));
  PetscCall(CurlewFree(sets->backend, &args.by_piece));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsRemoveSums(const NodeSets *sets, Vec weights, Vec vector) {
  double *sums, *totals;

  PetscFunctionBeginUser;
  if (!sets->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc2(sets->count, &sums, sets->count, &totals));
  PetscCall(NodeSetsAddProducts(sets, vector, NULL, sums));
  PetscCall(weights ? NodeSetsAddProducts(sets, weights, NULL, totals)
                    : PetscArraycpy(totals, sets->sizes, sets->count));
  for (int s = 0; s < sets->count; s++)
    if (sets->sizes[s] > 0) sums[s] /= -totals[s];
  PetscCall(Spread(sets, sums, weights, true, vector));
  PetscCall(PetscFree2(sums, totals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsAverage(const NodeSets *sets, const bool zeroed[], Vec vector) {
  double *sums;

  PetscFunctionBeginUser;
  if (!sets->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc1(sets->count, &sums));
  PetscCall(NodeSetsAddProducts(sets, vector, NULL, sums));
  for (int s = 0; s < sets->count; s++) sums[s] = zeroed[s] || sets->sizes[s] == 0 ? 0 : sums[s] / sets->sizes[s];
  PetscCall(Spread(sets, sums, NULL, false, vector));
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}
