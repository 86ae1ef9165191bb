#include "parallel/distributed.h"

PetscErrorCode SideSetSizes(PetscSF halo, PetscCount size, Side *side) {
  PetscInt lowest, highest;

  PetscFunctionBeginUser;
  *side = (Side){.halo = halo, .size = size};
  PetscCall(PetscSFGetGraph(halo, &side->owned, &side->ghosts, NULL, NULL));
  PetscCall(PetscSFGetLeafRange(halo, &lowest, &highest));
  PetscCheck(side->owned >= 0 && (PetscCount)side->owned + side->ghosts <= size && highest < side->ghosts,
             PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The operator's vectors must have room for the halo's roots and for its leaves, numbered from 0");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInteriorCells(Distributed distributed) {
  CurlewOperator op = distributed->op;
  int touches[2] = {0, 0};

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(op->num_terms, &distributed->interior_cells));
  for (int t = 0; t < op->num_terms; t++) {
    FusedTerm term = op->terms[t];
    distributed->interior_cells[t] = term->cells;
    for (const Operand *operand = term->operands; operand < term->operands + term->num_operands; operand++) {
      const Side *side = operand->shape.output ? &distributed->out : &distributed->in;
      if (!operand->shape.active) continue;
      PetscCheck(operand->shape.form.terms || side->owned == side->size, PETSC_COMM_SELF, PETSC_ERR_SUP,
                 "An active field with a strided restriction cannot have ghosts or fixed unknowns");
      PetscInt first;
      PetscCall(RestrictionFindFirstCellIn(operand->restriction, side->owned, side->owned + side->ghosts, &first));
      distributed->interior_cells[t] = PetscMin(distributed->interior_cells[t], first);
      touches[operand->shape.output] |= first < term->cells;
    }
  }
  PetscCallMPI(
      MPIU_Allreduce(MPI_IN_PLACE, touches, 2, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)distributed->in.halo)));
  distributed->in.exchanges = touches[0];
  distributed->out.exchanges = touches[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DistributedCreate(CurlewOperator op, PetscSF in, PetscSF out, Distributed *handle) {
  struct Distributed sized = {.backend = op->backend, .op = op, .first_private = -1};

  PetscFunctionBeginUser;
  PetscCall(SideSetSizes(in, op->x_size, &sized.in));
  PetscCall(SideSetSizes(out, op->y_size, &sized.out));
  PetscCall(FindInteriorCells(&sized));
  PetscCall(PetscObjectReference((PetscObject)in));
  PetscCall(PetscObjectReference((PetscObject)out));
  op->references++;
  PetscCall(PetscNew(handle));
  **handle = sized;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DistributedFindPrivate(Distributed distributed) {
  PetscFunctionBeginUser;
  if (distributed->first_private < 0)
    PetscCall(OperatorFindPrivate(distributed->op, NULL, distributed->out.owned, &distributed->first_private));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DistributedDestroy(Distributed distributed) {
  CurlewBackend backend = distributed->backend;

  PetscFunctionBeginUser;
  for (int single = 0; single < 2; single++) {
    PetscCall(CurlewFree(backend, &distributed->in.tails[single]));
    PetscCall(CurlewFree(backend, &distributed->out.tails[single]));
  }
  PetscCall(PetscSFDestroy(&distributed->in.halo));
  PetscCall(PetscSFDestroy(&distributed->out.halo));
  PetscCall(ArrivalsDestroy(backend, &distributed->arrivals));
  PetscCall(CurlewOperatorDestroy(&distributed->op));
  PetscCall(SparseDestroy(&distributed->sparse));
  PetscCall(PetscFree(distributed->interior_cells));
  PetscCall(PetscFree(distributed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscMemType MemoryOf(Distributed distributed) {
  return OnGpu(distributed->backend) ? PETSC_MEMTYPE_CUDA : PETSC_MEMTYPE_HOST;
}

static PetscErrorCode MakeTail(CurlewBackend backend, Side *side, PetscBool single) {
  PetscFunctionBeginUser;
  if (!side->tails[single])
    PetscCall(CurlewAllocate(backend, (side->size - side->owned + 1) * NumberBytes(single), &side->tails[single]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Kernels index the tail by an entry's number in the whole local vector.
static SplitVector JoinTail(const Side *side, PetscBool single, const void *owned) {
  const uintptr_t shifted = (uintptr_t)side->tails[single] - (uintptr_t)side->owned * NumberBytes(single);
  return (SplitVector){(void *)owned, (void *)shifted, side->owned, side->owned};
}

typedef enum { WHILE_GHOSTS_ARRIVE, WITH_GHOSTS, WHILE_GHOSTS_LEAVE } HaloStage;

// Half of the interior hides each exchange. Without any, or for deterministic sums, a term runs in one piece.
static PetscErrorCode RunStage(Distributed distributed, HaloStage stage, const Application *application) {
  CurlewOperator op = distributed->op;
  const PetscBool arrive = distributed->in.exchanges, leave = distributed->out.exchanges;

  PetscFunctionBeginUser;
  for (int t = 0; op && application && t < op->num_terms; t++) {
    const PetscInt interior = (arrive || leave) && !SumsByOwner(op->backend) ? distributed->interior_cells[t] : 0;
    const PetscInt middle = !arrive ? 0 : leave ? interior / 2 : interior;
    const PetscInt ranges[][2] = {{0, middle}, {interior, op->terms[t]->cells}, {middle, interior}};
    PetscCall(OperatorRunTerm(op, op->terms[t], ranges[stage][0], ranges[stage][1], application));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Adds the output's ghosts to their owners, running the application's last stage meanwhile if there is one.
static PetscErrorCode ReturnGhosts(Distributed distributed, PetscBool single, void *owned,
                                   const Application *application) {
  CurlewBackend backend = distributed->backend;
  const Side *side = &distributed->out;
  const PetscMemType memory = MemoryOf(distributed);
  const PetscBool apart = single || SumsByOwner(backend);
  MPI_Datatype type = single ? MPI_FLOAT : MPI_DOUBLE;
  MPI_Op how = apart ? MPI_REPLACE : MPI_SUM;
  Arrivals *arrivals = &distributed->arrivals;

  PetscFunctionBeginUser;
  if (!side->exchanges) {
    PetscCall(RunStage(distributed, WHILE_GHOSTS_LEAVE, application));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (apart && !arrivals->sf) PetscCall(ArrivalsCreate(backend, side->halo, arrivals));
  PetscSF sf = apart ? arrivals->sf : side->halo;
  void *roots = apart ? arrivals->places : owned;
  CallTimed(backend, CURLEW_IN_HALO,
            PetscSFReduceWithMemTypeBegin(sf, type, memory, side->tails[single], memory, roots, how));
  PetscCall(RunStage(distributed, WHILE_GHOSTS_LEAVE, application));
  CallTimed(backend, CURLEW_IN_HALO, PetscSFReduceEnd(sf, type, side->tails[single], roots, how));
  if (apart) PetscCall(OwnerSumRun(backend, &arrivals->sum, single, roots, WholeVector(owned)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DistributedMultiply(Distributed distributed, Product product) {
  CurlewBackend backend = distributed->backend;
  Side *in = &distributed->in, *out = &distributed->out;
  const PetscBool single = product.single, sparse = !distributed->op;
  const PetscMemType memory = MemoryOf(distributed);
  MPI_Datatype type = single ? MPI_FLOAT : MPI_DOUBLE;
  Application application = {.single = single, .energy = product.energy};

  PetscFunctionBeginUser;
  PetscCall(PetscLogEventBegin(backend->operator_event, NULL, NULL, NULL, NULL));
  PetscCall(MakeTail(backend, in, single));
  PetscCall(MakeTail(backend, out, single));
  application.x = JoinTail(in, single, product.x);
  application.y = JoinTail(out, single, product.y);
  if (product.update != ADD) PetscCall(DistributedFindPrivate(distributed));
  if (product.update != ADD) application.y.first_private = distributed->first_private;
  if (in->exchanges)
    CallTimed(backend, CURLEW_IN_HALO,
              PetscSFBcastWithMemTypeBegin(in->halo, type, memory, product.x, memory, in->tails[single], MPI_REPLACE));
  if (product.update == OVERWRITE)
    PetscCall(CurlewZero(backend, product.y, distributed->first_private * NumberBytes(single)));
  if (out->exchanges) PetscCall(CurlewZero(backend, out->tails[single], out->ghosts * NumberBytes(single)));
  if (sparse) PetscCall(SparseApplyOwned(distributed->sparse, single, product.update == ADD, product.x, product.y));
  PetscCall(RunStage(distributed, WHILE_GHOSTS_ARRIVE, &application));
  if (in->exchanges)
    CallTimed(backend, CURLEW_IN_HALO, PetscSFBcastEnd(in->halo, type, product.x, in->tails[single], MPI_REPLACE));
  if (sparse) PetscCall(SparseApplyGhosts(distributed->sparse, single, in->tails[single], product.y));
  PetscCall(RunStage(distributed, WITH_GHOSTS, &application));
  PetscCall(ReturnGhosts(distributed, single, product.y, &application));
  PetscCall(PetscLogEventEnd(backend->operator_event, NULL, NULL, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DistributedGetDiagonal(Distributed distributed, double diagonal[]) {
  CurlewBackend backend = distributed->backend;
  Side *side = &distributed->out;
  double *local;

  PetscFunctionBeginUser;
  if (!distributed->op) {
    PetscCall(CurlewZero(backend, diagonal, side->owned * sizeof *diagonal));
    PetscCall(CsrAddDiagonalTo(backend, distributed->sparse->local.csr, diagonal));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(MakeTail(backend, side, PETSC_FALSE));
  PetscCall(CurlewAllocate(backend, (side->size + 1) * sizeof *local, &local));
  PetscCall(CurlewOperatorGetDiagonal(distributed->op, local));
  PetscCall(CurlewCopy(backend, diagonal, local, side->owned * sizeof *local));
  PetscCall(CurlewCopy(backend, side->tails[0], local + side->owned, side->ghosts * sizeof *local));
  PetscCall(ReturnGhosts(distributed, PETSC_FALSE, diagonal, NULL));
  PetscCall(CurlewFree(backend, &local));
  PetscFunctionReturn(PETSC_SUCCESS);
}
