#include "solvers/multigrid/coarse/hierarchy.h"

#include "forms/derived.h"
#include "solvers/multigrid/coarse/grid_maps.h"

// The form's unknowns, and the potentials if it has them.
enum { UNKNOWNS, POTENTIALS, NUM_FIELDS };

typedef struct {
  Form form;
  int fields;
  bool matrix_free;  // the last stage is
  CurlewFamily families[NUM_FIELDS];
  Hierarchy *hierarchy;
  Skeleton skeletons[NUM_FIELDS];  // of the last stage that is on a mesh
  Space spaces[NUM_FIELDS];        // theirs, where the builder made them
} HierarchyBuilder;

PetscErrorCode MoveMatrixToBackend(CurlewBackend backend, bool transfer, Mat *matrix) {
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

static PetscErrorCode AddGradient(const HierarchyBuilder *builder) {
  const Skeleton *skeletons = builder->skeletons;
  CurlewLevel *stage = LastStage(builder->hierarchy);

  PetscFunctionBeginUser;
  if (builder->fields == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkeletonCreateGradient(&skeletons[POTENTIALS], &skeletons[UNKNOWNS], &stage->gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The potentials' matrix is not formed as G^T A G, where the rounding of the curl term could drown it.
static PetscErrorCode AddFirstStage(HierarchyBuilder *builder, LevelForms forms) {
  CurlewLevel *stage = &builder->hierarchy->stages[builder->hierarchy->count++];

  PetscFunctionBeginUser;
  PetscCall(builder->matrix_free ? FormCreateMatrixFree(forms.form, &stage->smoother.matrix)
                                 : FormCreateAssembled(forms.form, CURLEW_HOST, &stage->smoother.matrix));
  PetscCall(SkeletonCreate(forms.form->space, &builder->skeletons[UNKNOWNS]));
  if (!forms.potentials) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(builder->matrix_free ? FormCreateMatrixFree(forms.potentials, &stage->potentials.matrix)
                                 : AssemblePotentials(forms, &stage->potentials.matrix));
  PetscCall(SkeletonCreate(forms.potentials->space, &builder->skeletons[POTENTIALS]));
  PetscCall(AddGradient(builder));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Takes over the prolongations, which are from `grid` if the last stage is matrix-free.
static PetscErrorCode AddStage(HierarchyBuilder *builder, const Grid *grid, Mat prolongations[NUM_FIELDS]) {
  const CurlewLevel *fine = LastStage(builder->hierarchy);
  Mat matrices[NUM_FIELDS] = {fine->smoother.matrix, fine->potentials.matrix}, products[NUM_FIELDS] = {NULL};

  PetscFunctionBeginUser;
  for (int f = 0; f < NUM_FIELDS && matrices[f]; f++) {
    if (builder->matrix_free) {
      PetscCall(MoveMatrixToBackend(builder->form->discretization->backend, true, &prolongations[f]));
      PetscCall(ProbeGalerkinProduct(grid, builder->families[f], matrices[f], prolongations[f], &products[f]));
    } else {
      PetscCall(CurlewMatCreateGalerkin(matrices[f], prolongations[f], &products[f]));
    }
  }
  builder->matrix_free = false;
  HierarchyAppend(builder->hierarchy, prolongations[UNKNOWNS], products[UNKNOWNS]);
  LastStage(builder->hierarchy)->potentials.matrix = products[POTENTIALS];
  PetscCall(MatDestroy(&prolongations[POTENTIALS]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReleaseSpace(HierarchyBuilder *builder, int field) {
  PetscFunctionBeginUser;
  PetscCall(SkeletonDestroy(&builder->skeletons[field]));
  PetscCall(CurlewSpaceDestroy(&builder->spaces[field]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddMeshStage(HierarchyBuilder *builder, Mesh mesh) {
  Mat prolongations[NUM_FIELDS] = {NULL};

  PetscFunctionBeginUser;
  for (int f = 0; f < builder->fields; f++) {
    Space space;
    Skeleton coarse;
    PetscCall(SpaceCreateLike(builder->form->space, mesh, builder->families[f], 1, &space));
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

static PetscErrorCode AddGridStage(HierarchyBuilder *builder, const Grid *coarse, const Grid *fine) {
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

static Grid FinestGrid(Form form, Mesh box) {
  Grid grid = {.comm = box->comm, .dim = box->dim, .components = form->space->components, .strides = {1, 1, 1}};

  for (int d = 0; d < box->dim; d++) grid.cubes[d] = box->box->cubes[d];
  for (int i = 0; i < form->space->num_dirichlet; i++)
    for (int side = 0; side < 2 * box->dim; side++) {
      const Group *group = form->space->dirichlet[i];
      grid.fixed[side / 2][side % 2] |= group == &form->space->mesh->boundary || group->number == side + 1;
    }
  return grid;
}

static PetscErrorCode AddCoarserStages(HierarchyBuilder *builder, PetscInt direct_size) {
  Hierarchy *hierarchy = builder->hierarchy;
  Grid grid = {.dim = 0};

  PetscFunctionBeginUser;
  while (hierarchy->count < MAX_GEOMETRIC_STAGES) {
    Mesh mesh = hierarchy->last_mesh;
    PetscInt size;
    PetscCall(MatGetSize(LastStage(builder->hierarchy)->smoother.matrix, &size, NULL));
    if ((size <= direct_size && !builder->matrix_free) || (mesh && !mesh->coarser && !mesh->box)) break;
    if (mesh && mesh->coarser) {
      PetscCall(AddMeshStage(builder, mesh->coarser));
      continue;
    }
    const Grid fine = mesh ? FinestGrid(builder->form, mesh) : grid;
    grid = fine;
    if (!GridCoarsen(&grid)) break;
    PetscCall(AddGridStage(builder, &grid, &fine));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HasCoarserGrid(Form form) {
  Grid grid = FinestGrid(form, form->space->mesh);
  return GridCoarsen(&grid);
}

PetscErrorCode AddGeometricStages(LevelForms forms, const CurlewMultigridSettings *chosen, Hierarchy *hierarchy) {
  HierarchyBuilder builder = {.form = forms.form,
                              .fields = forms.potentials ? 2 : 1,
                              .matrix_free = chosen->probe && HasCoarserGrid(forms.form),
                              .families = {forms.form->space->family},
                              .hierarchy = hierarchy};

  PetscFunctionBeginUser;
  if (forms.potentials) builder.families[POTENTIALS] = forms.potentials->space->family;
  hierarchy->last_mesh = forms.form->space->mesh;
  PetscCall(AddFirstStage(&builder, forms));
  if (chosen->geometric) PetscCall(AddCoarserStages(&builder, chosen->direct_size));
  for (int f = 0; f < builder.fields; f++) PetscCall(ReleaseSpace(&builder, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}
