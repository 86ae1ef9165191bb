#include "system.h"

#include "harness.h"
#include "reference.h"

enum { OWNED = 60, GHOSTS = 17, FIXED = 9, LOCAL = OWNED + GHOSTS + FIXED };

// The first cells are interior and cover every owned unknown, so that the matrix is regular.
static Model ModelOfRank(Case c, int rank, int ghosts) {
  Seed(100 + rank);
  c.unknowns = (OWNED + ghosts + FIXED) / PetscMax(c.components, 1);
  c.interleaved = true;
  const Model model = ModelOf(c);
  const Indexing *indexing = model.fields[1].indexing;
  const int components = indexing->layout.components;
  for (PetscInt i = 0; i < model.cells / 2 * indexing->layout.nodes; i++)
    indexing->offsets[i] = (int32_t)(i * 7 * components % OWNED);
  return model;
}

static PetscSFNode GhostOwner(int rank, int ghost, int workers) {
  return (PetscSFNode){(rank + 1 + ghost % (workers - 1)) % workers, (ghost * 11 + rank) % OWNED};
}

static void AddRank(const Model *model, int rank, int workers, System *system) {
  const double *local = ReferenceMatrix(ReferenceOf(model));
  const PetscCount length = VectorSize(model, false);
  const int count = OWNED + (workers > 1 ? GHOSTS : 0);
  PetscInt rows[LOCAL];
  for (int i = 0; i < count; i++) {
    const PetscSFNode owner = i < OWNED ? (PetscSFNode){rank, i} : GhostOwner(rank, i - OWNED, workers);
    rows[i] = owner.rank * OWNED + owner.index;
  }
  for (int i = 0; i < count; i++)
    for (int j = 0; j < count; j++) system->dense[rows[i] * system->size + rows[j]] += local[i * length + j];
}

System CreateSystem(Case c, bool idle_rank) {
  PetscMPIInt rank, ranks;
  OK(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  OK(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  const int workers = ranks - (idle_rank && ranks > 1), ghosts = rank < workers && workers > 1 ? GHOSTS : 0;
  System system = {.size = workers * OWNED, .first = rank * OWNED, .owned = rank < workers ? OWNED : 0};
  PetscSFNode owners[GHOSTS];
  CurlewOperator op = NULL;
  PetscSF halo;

  system.dense = Zeros(system.size * system.size, sizeof(double));
  if (rank >= workers) OK(CurlewOperatorCreateSum(backend, 0, 0, 0, NULL, &op));
  for (int r = 0; r < workers; r++) {
    const Model model = ModelOfRank(c, r, workers > 1 ? GHOSTS : 0);
    AddRank(&model, r, workers, &system);
    if (r == rank) op = Build(backend, &model);
  }
  for (int i = 0; i < ghosts; i++) owners[i] = GhostOwner(rank, i, workers);
  OK(PetscSFCreate(PETSC_COMM_WORLD, &halo));
  OK(PetscSFSetGraph(halo, system.owned, ghosts, NULL, PETSC_COPY_VALUES, owners, PETSC_COPY_VALUES));
  OK(CurlewMatCreate(op, halo, &system.free));
  OK(CurlewMatCreateAssembled(op, halo, CURLEW_DEVICE, &system.assembled));
  OK(PetscSFDestroy(&halo));
  OK(CurlewOperatorDestroy(&op));
  return system;
}

void DestroySystem(System *system) {
  OK(MatDestroy(&system->free));
  OK(MatDestroy(&system->assembled));
}

Vec CreateVector(const System *system, const double values[]) {
  Vec vector;
  double *array;
  OK(CurlewVecCreate(backend, PETSC_COMM_WORLD, system->owned, &vector));
  OK(VecGetArrayWrite(vector, &array));
  for (PetscInt i = 0; i < system->owned; i++) array[i] = values[system->first + i];
  OK(VecRestoreArrayWrite(vector, &array));
  return vector;
}

double *GatherVector(Vec vector) {
  PetscInt size, first, end;
  const double *array;
  OK(VecGetSize(vector, &size));
  OK(VecGetOwnershipRange(vector, &first, &end));
  double *values = Zeros(size, sizeof *values);
  OK(VecGetArrayRead(vector, &array));
  for (PetscInt i = first; i < end; i++) values[i] = array[i - first];
  OK(VecRestoreArrayRead(vector, &array));
  OK(MPI_Allreduce(MPI_IN_PLACE, values, (int)size, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
  return values;
}
