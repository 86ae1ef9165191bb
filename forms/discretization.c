#include "forms/discretization.h"

#include "objects/geometry.h"
#include "runtime/launch.h"
#include "runtime/phases.h"
#include "runtime/threads.h"

// Copies a run's part of one of the arrays, which is made with the first run.
static PetscErrorCode PlaceRun(CurlewBackend backend, const void *run, size_t cell_bytes, PetscInt first,
                               PetscInt count, PetscInt cells, void *array) {
  char **whole = array;

  PetscFunctionBeginUser;
  if (!run) PetscFunctionReturn(PETSC_SUCCESS);
  if (!first) PetscCall(AllocateArray(backend, cells * cell_bytes, whole));
  PetscCall(CurlewCopy(backend, *whole + first * cell_bytes, run, count * cell_bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A run of cells at a time, since fresh memory on the host would cost more than the work.
static PetscErrorCode CreateRestriction(CurlewBackend backend, Space space, int b, CurlewRestriction *restriction) {
  const size_t nodes = CurlewElementGetInfo(space->elements[b])->size;
  const PetscInt cells = space->mesh->blocks[b].cells, most = PetscMin(cells, (PetscInt)((1 << 21) / nodes));
  CurlewIndices whole = {.offsets = NULL}, run;
  CurlewLayout layout = {.cells = 0};
  int32_t *listed;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(most, &listed));
  for (PetscInt first = 0; first < cells; first += most) {
    const PetscInt count = PetscMin(most, cells - first);
    PARALLEL_FOR(i, count) listed[i] = (int32_t)(first + i);
    PetscCall(SpaceCreateIndicesOfCells(space, b, count, listed, &layout, &run));
    PetscCall(PlaceRun(backend, run.offsets, nodes * sizeof *run.offsets, first, count, cells, &whole.offsets));
    PetscCall(PlaceRun(backend, run.flips, nodes * sizeof *run.flips, first, count, cells, &whole.flips));
    PetscCall(PlaceRun(backend, run.tridiagonal, 3 * nodes, first, count, cells, &whole.tridiagonal));
    PetscCall(PlaceRun(backend, run.masks, sizeof *run.masks, first, count, cells, &whole.masks));
    PetscCall(SpaceDestroyIndices(&run));
  }
  PetscCall(PetscFree(listed));
  layout.cells = cells;
  PetscCall(CurlewRestrictionCreate(backend, layout, whole, CURLEW_DEVICE, CURLEW_OWN, restriction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateBlock(CurlewBackend backend, Space space, Discretization owner, int b, Block *block) {
  const CellBlock *cells = &space->mesh->blocks[b];

  PetscFunctionBeginUser;
  if (owner)
    block->geometry = owner->blocks[b].geometry;
  else
    CallPhase("storing the geometry", CurlewGeometryCreate(backend, cells->shape, cells->geometry_degree, cells->cells,
                                                           cells->nodes, &block->geometry));
  CallPhase("indexing the cells' unknowns", CreateRestriction(backend, space, b, &block->restriction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationCreate(CurlewBackend backend, Space space, Discretization owner, CurlewRule rule,
                                    int order, Discretization *created) {
  Discretization discretization;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&discretization));
  *created = discretization;
  *discretization = (struct Discretization){
      .backend = backend, .space = space, .num_blocks = space->mesh->num_blocks, .shares_geometry = owner != NULL};
  PetscCall(PetscCalloc1(discretization->num_blocks, &discretization->blocks));
  for (int b = 0; b < discretization->num_blocks; b++) {
    PetscCall(CreateBlock(backend, space, owner, b, &discretization->blocks[b]));
  }
  PetscCall(DiscretizationSetQuadrature(discretization, rule, order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationDestroy(Discretization *discretization) {
  PetscFunctionBeginUser;
  if (!*discretization) PetscFunctionReturn(PETSC_SUCCESS);
  for (int b = 0; b < (*discretization)->num_blocks; b++) {
    Block *block = &(*discretization)->blocks[b];
    if (!(*discretization)->shares_geometry) PetscCall(CurlewGeometryDestroy(&block->geometry));
    PetscCall(CurlewRestrictionDestroy(&block->restriction));
    PetscCall(CurlewBasisDestroy(&block->basis));
  }
  PetscCall(PetscFree((*discretization)->blocks));
  PetscCall(FacetBatchesDestroy(&(*discretization)->facets));
  PetscCall(PetscFree(*discretization));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationSetQuadrature(Discretization discretization, CurlewRule rule, int order) {
  PetscFunctionBeginUser;
  discretization->rule = rule;
  discretization->order = order;
  for (int b = 0; b < discretization->num_blocks; b++) {
    CurlewBasis *basis = &discretization->blocks[b].basis;
    PetscCall(CurlewBasisDestroy(basis));
    PetscCall(CurlewBasisCreate(discretization->backend, discretization->space->elements[b], rule, order, basis));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationCreateLocalVector(Discretization discretization, Vec *local) {
  PetscFunctionBeginUser;
  PetscCall(CurlewVecCreate(discretization->backend, PETSC_COMM_SELF, discretization->space->local_size, local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationFindAffine(Discretization discretization, int *affine) {
  PetscFunctionBeginUser;
  *affine = true;
  for (int b = 0; b < discretization->num_blocks; b++) *affine &= discretization->blocks[b].geometry->affine;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, affine, 1, MPI_INT, MPI_MIN, discretization->space->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
