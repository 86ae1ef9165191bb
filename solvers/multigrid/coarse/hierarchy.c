#include "solvers/multigrid/coarse/hierarchy.h"

#include "solvers/multigrid/coarse/grid_maps.h"
#include "solvers/multigrid/coarse/potentials.h"
#include "solvers/multigrid/coarse/probe.h"

// The system's unknowns, and the potentials if it has them.
enum { UNKNOWNS, POTENTIALS, NUM_FIELDS };

typedef struct {
  System system;
  int fields;
  bool matrix_free;  // the last stage is
  CurlewFamily families[NUM_FIELDS];
  Hierarchy *hierarchy;
  Skeleton skeletons[NUM_FIELDS];  // of the last stage that is on a mesh
  Space spaces[NUM_FIELDS];        // theirs, where the builder made them
} Builder;

static PetscErrorCode CreateMatrix(const Builder *builder, const Level *level, Mat *matrix) {
  if (builder->matrix_free) return CurlewMatCreate(level->op, level->space->halo, matrix);
  return CurlewMatCreateAssembled(level->op, level->space->halo, CURLEW_HOST, matrix);
}

PetscErrorCode MatMoveToBackend(CurlewBackend backend, bool transfer, Mat *matrix) {
  PetscBool there;
  Mat copy;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectTypeCompare((PetscObject)*matrix, MATSHELL, &there));
  if (there) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall((transfer ? CurlewMatCreateTransferCopy : CurlewMatCreateCopy)(backend, *matrix, &copy));
  PetscCall(MatDestroy(matrix));
  *matrix = copy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddGradient(const Builder *builder) {
  const Skeleton *skeletons = builder->skeletons;
  Stage *stage = LastStage(builder->hierarchy);

  PetscFunctionBeginUser;
  if (builder->fields == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkeletonCreateGradient(&skeletons[POTENTIALS], &skeletons[UNKNOWNS], &stage->gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The potentials' matrix is not formed as G^T A G, where the rounding of the curl term could drown it.
static PetscErrorCode AddFirstStage(Builder *builder, const Level *level) {
  Stage *stage = &builder->hierarchy->stages[builder->hierarchy->count++];
  Level potentials;

  PetscFunctionBeginUser;
  PetscCall(CreateMatrix(builder, level, &stage->matrix));
  PetscCall(SkeletonCreate(level->space, &builder->skeletons[UNKNOWNS]));
  if (builder->fields == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(LevelCreate(builder->system, CURLEW_H1, 1, &potentials));
  PetscCall(builder->matrix_free ? CreateMatrix(builder, &potentials, &stage->potentials)
                                 : AssemblePotentials(builder->system, &potentials, &stage->potentials));
  PetscCall(SkeletonCreate(potentials.space, &builder->skeletons[POTENTIALS]));
  builder->spaces[POTENTIALS] = potentials.space;
  potentials.space = NULL;
  PetscCall(LevelDestroy(&potentials));
  PetscCall(AddGradient(builder));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Takes over the prolongations, which are from `grid` if the last stage is matrix-free.
static PetscErrorCode AddStage(Builder *builder, const Grid *grid, Mat prolongations[NUM_FIELDS]) {
  const Stage *fine = LastStage(builder->hierarchy);
  Mat matrices[NUM_FIELDS] = {fine->matrix, fine->potentials}, products[NUM_FIELDS] = {NULL};

  PetscFunctionBeginUser;
  for (int f = 0; f < NUM_FIELDS && matrices[f]; f++) {
    if (builder->matrix_free) {
      PetscCall(MatMoveToBackend(builder->system->discretization->backend, true, &prolongations[f]));
      PetscCall(ProbeGalerkinProduct(grid, builder->families[f], matrices[f], prolongations[f], &products[f]));
    } else {
      PetscCall(CurlewMatCreateGalerkin(matrices[f], prolongations[f], &products[f]));
    }
  }
  builder->matrix_free = false;
  HierarchyAppend(builder->hierarchy, prolongations[UNKNOWNS], products[UNKNOWNS]);
  LastStage(builder->hierarchy)->potentials = products[POTENTIALS];
  PetscCall(MatDestroy(&prolongations[POTENTIALS]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReleaseSpace(Builder *builder, int field) {
  PetscFunctionBeginUser;
  PetscCall(SkeletonDestroy(&builder->skeletons[field]));
  PetscCall(CurlewSpaceDestroy(&builder->spaces[field]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddMeshStage(Builder *builder, Mesh mesh) {
  Mat prolongations[NUM_FIELDS] = {NULL};

  PetscFunctionBeginUser;
  for (int f = 0; f < builder->fields; f++) {
    Space space;
    Skeleton coarse;
    PetscCall(SystemCreateSpace(builder->system, mesh, builder->families[f], 1, &space));
    PetscCall(SkeletonCreate(space, &coarse));
    PetscCall(SkeletonCreateProlongation(&coarse, &builder->skeletons[f], &prolongations[f]));
    PetscCall(ReleaseSpace(builder, f));
    builder->skeletons[f] = coarse;
    builder->spaces[f] = space;
  }
  PetscCall(AddStage(builder, NULL, prolongations));
  PetscCall(AddGradient(builder));
  builder->hierarchy->last_mesh = mesh;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddGridStage(Builder *builder, const Grid *coarse, const Grid *fine) {
  Mat prolongations[NUM_FIELDS] = {NULL};

  PetscFunctionBeginUser;
  for (int f = 0; f < builder->fields; f++) {
    const Skeleton *skeleton = builder->hierarchy->last_mesh ? &builder->skeletons[f] : NULL;
    PetscCall(GridCreateProlongation(coarse, fine, skeleton, builder->families[f], &prolongations[f]));
  }
  PetscCall(AddStage(builder, coarse, prolongations));
  if (builder->fields > 1) PetscCall(GridCreateGradient(coarse, &LastStage(builder->hierarchy)->gradient));
  builder->hierarchy->last_mesh = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Grid FinestGrid(System system, Mesh box) {
  const Data *dirichlet = &system->model->dirichlet;
  Grid grid = {.comm = box->comm, .dim = box->dim, .components = system->space->components, .strides = {1, 1, 1}};

  for (int d = 0; d < box->dim; d++) grid.cubes[d] = box->box->cubes[d];
  for (int i = 0; i < dirichlet->count; i++)
    for (int side = 0; side < 2 * box->dim; side++) {
      const Group *group = dirichlet->pieces[i].group;
      grid.fixed[side / 2][side % 2] |= group == &system->space->mesh->boundary || group->number == side + 1;
    }
  return grid;
}

static PetscErrorCode AddCoarserStages(Builder *builder, PetscInt direct_size) {
  Hierarchy *hierarchy = builder->hierarchy;
  Grid grid = {.dim = 0};

  PetscFunctionBeginUser;
  while (hierarchy->count < MAX_GEOMETRIC_STAGES) {
    Mesh mesh = hierarchy->last_mesh;
    PetscInt size;
    PetscCall(MatGetSize(LastStage(builder->hierarchy)->matrix, &size, NULL));
    if ((size <= direct_size && !builder->matrix_free) || (mesh && !mesh->coarser && !mesh->box)) break;
    if (mesh && mesh->coarser) {
      PetscCall(AddMeshStage(builder, mesh->coarser));
      continue;
    }
    const Grid fine = mesh ? FinestGrid(builder->system, mesh) : grid;
    grid = fine;
    if (!GridCoarsen(&grid)) break;
    PetscCall(AddGridStage(builder, &grid, &fine));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool LiesOnAGrid(System system) {
  Mesh mesh = system->space->mesh;
  if (mesh->coarser || !mesh->box) return false;
  Grid grid = FinestGrid(system, mesh);
  return GridCoarsen(&grid);
}

PetscErrorCode HierarchyCreate(System system, const Settings *settings, const Level *level, Hierarchy *hierarchy) {
  Builder builder = {.system = system,
                     .fields = HasPotentials(system) ? 2 : 1,
                     .matrix_free = settings->probe && settings->geometric && LiesOnAGrid(system),
                     .families = {system->space->family, CURLEW_H1},
                     .hierarchy = hierarchy};

  PetscFunctionBeginUser;
  *hierarchy = (Hierarchy){.last_mesh = system->space->mesh};
  PetscCall(AddFirstStage(&builder, level));
  if (settings->geometric) PetscCall(AddCoarserStages(&builder, settings->direct_size));
  for (int f = 0; f < builder.fields; f++) PetscCall(ReleaseSpace(&builder, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HierarchyDestroy(Hierarchy *hierarchy) {
  PetscFunctionBeginUser;
  for (Stage *stage = hierarchy->stages; stage < hierarchy->stages + hierarchy->count; stage++) {
    PetscCall(MatDestroy(&stage->matrix));
    PetscCall(MatDestroy(&stage->gradient));
    PetscCall(MatDestroy(&stage->potentials));
    PetscCall(MatDestroy(&stage->prolongation));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
