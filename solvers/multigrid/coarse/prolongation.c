// The prolongation at degree 1 across a refinement. It knows of the refinement only the lineage, and how each child
// lies in its parent.
#include <curlew/hanging.h>
#include <math.h>

#include "mesh/refine.h"
#include "operators/runtime/threads.h"
#include "solvers/multigrid/coarse/skeleton.h"

// A cell's restriction, into the whole matrix's columns for component 0.
typedef struct {
  PetscInt numbers[MAX_CELL_UNKNOWNS];
  bool flips[MAX_CELL_UNKNOWNS];
  uint16_t mask;
} CellColumns;

// [child - UNCUT][its vertex or edge][the parent's function]
typedef double ChildWeights[MAX_CHILD_NUMBERS - UNCUT][CURLEW_MAX_ENTITIES][MAX_CELL_UNKNOWNS];

typedef struct {
  const Skeleton *fine;
  CellColumns *parents;
  ChildWeights *weights;  // by block
  CurlewHalving halving;  // if parents have hanging nodes
} Descent;

static PetscErrorCode ListColumns(const Skeleton *skeleton, CellColumns **columns) {
  Mesh mesh = skeleton->space->mesh;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->cells, columns));
  for (int b = 0; b < mesh->num_blocks; b++) {
    CurlewLayout layout;
    CurlewIndices indices;

    PetscCall(SpaceCreateIndices(skeleton->space, b, &layout, &indices));
    PARALLEL_FOR(c, layout.cells) {
      CellColumns *cell = &(*columns)[mesh->blocks[b].first_cell + c];
      cell->mask = indices.masks ? indices.masks[c] : 0;
      for (int i = 0; i < layout.nodes; i++) {
        const PetscCount at = c * layout.nodes + i;
        cell->numbers[i] = skeleton->numbers[indices.offsets[at]];
        cell->flips[i] = indices.flips && indices.flips[at];
      }
    }
    PetscCall(SpaceDestroyIndices(&indices));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The unknowns on the children's vertices or edges, for each of the parent's functions.
static PetscErrorCode MeasureParent(CurlewElement element, ChildWeights weights) {
  const CurlewElementInfo *info = CurlewElementGetInfo(element);
  const CurlewReferenceCell *cell = CurlewShapeGetCell(info->shape);
  const int entity_dim = CurlewFamilyGetInfo(info->family)->entity_dim;

  PetscFunctionBeginUser;
  for (int k = UNCUT; k < ShapeCountChildNumbers(info->shape); k++) {
    const Child child = ShapeGetChild(info->shape, k);
    for (int e = cell->first[entity_dim]; e < cell->first[entity_dim + 1]; e++) {
      const int *vertices = cell->entities[e].vertices;
      const double *start = child.vertices[vertices[0]], *end = child.vertices[vertices[entity_dim]];
      double middle[3], values[3 * MAX_CELL_UNKNOWNS];

      for (int d = 0; d < 3; d++) middle[d] = (start[d] + end[d]) / 2;
      PetscCall(CurlewElementTabulate(element, 1, middle, values, NULL));
      for (int d = 0; d < info->value_size; d++)
        for (int i = 0; i < info->size; i++)
          weights[k - UNCUT][e][i] += values[d * info->size + i] * (entity_dim ? (end[d] - start[d]) / 2 : 1);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The weights of the parent's functions go through the transpose of its hanging-node constraints.
static void WriteRow(const void *context, PetscInt index, Row *row) {
  const Descent *descent = context;
  Space space = descent->fine->space;
  const Lineage *lineage = &space->mesh->lineage;
  const Site site = SkeletonGetSite(descent->fine, index);
  const PetscInt cell = space->mesh->blocks[site.block].first_cell + site.cell;
  const CellColumns *parent = &descent->parents[lineage->parents[cell]];
  double weights[MAX_CELL_UNKNOWNS];
  PetscInt64 ends[2];
  const int sign = SkeletonGetEnds(descent->fine, index, ends);

  memcpy(weights, descent->weights[site.block][lineage->children[cell] - UNCUT][site.entity], sizeof weights);
  if (parent->mask) CurlewHalvingConstrain(&descent->halving, parent->mask, true, 1, weights);
  for (int i = 0; i < MAX_CELL_UNKNOWNS; i++) {
    if (fabs(weights[i]) < 1e-10 || parent->numbers[i] < 0) continue;
    RowAdd(row, parent->numbers[i] + index % space->components, (parent->flips[i] ? -sign : sign) * weights[i]);
  }
}

PetscErrorCode SkeletonCreateProlongation(const Skeleton *coarse, const Skeleton *fine, Sparse *prolongation) {
  Mesh mesh = fine->space->mesh;
  Descent descent = {.fine = fine};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->num_blocks, &descent.weights));
  for (int b = 0; b < mesh->num_blocks; b++) PetscCall(MeasureParent(fine->space->elements[b], descent.weights[b]));
  if (mesh->num_blocks && mesh->coarser->hanging_cells)
    PetscCall(CurlewElementGetHalving(fine->space->elements[0], &descent.halving));
  PetscCall(ListColumns(coarse, &descent.parents));
  PetscCall(MeshFetchFromParents(mesh, sizeof(CellColumns), &descent.parents));
  PetscCall(CreateMatrixFromRows(ShapeBetween(coarse, fine), WriteRow, &descent, prolongation));
  PetscCall(PetscFree(descent.parents));
  PetscCall(PetscFree(descent.weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}
