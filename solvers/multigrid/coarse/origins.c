#include "solvers/multigrid/coarse/origins.h"

#include <curlew/hanging.h>
#include <math.h>

#include "mesh/refine.h"
#include "solvers/multigrid/coarse/rows.h"

// A cell's restriction, into the whole matrix's columns for component 0.
typedef struct {
  PetscInt numbers[MAX_CELL_UNKNOWNS];
  bool flips[MAX_CELL_UNKNOWNS];
  uint16_t mask;
} CellColumns;

typedef struct {
  const Skeleton *fine;
  CellColumns *own, *origins;  // by fine cell
  CurlewHalving halving;
} Map;

static PetscErrorCode ListColumns(const Skeleton *skeleton, CellColumns **columns) {
  Mesh mesh = skeleton->space->mesh;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->cells, columns));
  for (int b = 0; b < mesh->num_blocks; b++) {
    CurlewLayout layout;
    CurlewIndices indices;

    PetscCall(SpaceCreateIndices(skeleton->space, b, &layout, &indices));
    for (PetscCount c = 0, at = 0; c < layout.cells; c++) {
      CellColumns *cell = &(*columns)[mesh->blocks[b].first_cell + c];
      cell->mask = indices.masks ? indices.masks[c] : 0;
      for (int i = 0; i < layout.nodes; i++, at++) {
        cell->numbers[i] = skeleton->numbers[indices.offsets[at]];
        cell->flips[i] = indices.flips && indices.flips[at];
      }
    }
    PetscCall(SpaceDestroyIndices(&indices));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A row is the transposes of the descent and of the origin's constraints, applied to the unknown's unit vector.
static void WriteRow(const void *context, PetscInt index, Row *row) {
  const Map *map = context;
  Space space = map->fine->space;
  const Site site = map->fine->sites[index];
  const PetscInt cell = space->mesh->blocks[site.block].first_cell + site.cell;
  const CellColumns *origin = &map->origins[cell];
  const int child = (int)space->mesh->origin_children[cell], *functions;
  double weights[MAX_CELL_UNKNOWNS] = {0};

  CurlewElementGetUnknowns(space->elements[site.block], site.entity, &functions);
  weights[functions[0]] = map->own[cell].flips[functions[0]] ? -1 : 1;
  if (child != UNCUT) CurlewHalvingConstrain(&map->halving, CURLEW_WHOLE_CELL | child, true, 1, weights);
  if (origin->mask) CurlewHalvingConstrain(&map->halving, origin->mask, true, 1, weights);
  for (int i = 0; i < map->halving.info.size; i++) {
    if (origin->numbers[i] < 0 || fabs(weights[i]) < 1e-10) continue;
    RowAdd(row, origin->numbers[i] + index % space->components, origin->flips[i] ? -weights[i] : weights[i]);
  }
}

PetscErrorCode CreateProlongationFromOrigins(const Skeleton *coarse, const Skeleton *fine, Mat *prolongation) {
  Mesh mesh = fine->space->mesh;
  Map map = {.fine = fine};
  CellColumns *of_coarse;

  PetscFunctionBeginUser;
  if (mesh->num_blocks) PetscCall(CurlewElementGetHalving(fine->space->elements[0], &map.halving));
  PetscCall(ListColumns(coarse, &of_coarse));
  PetscCall(ListColumns(fine, &map.own));
  PetscCall(PetscMalloc1(mesh->cells, &map.origins));
  PetscCall(MeshInheritItems(mesh, sizeof *of_coarse, of_coarse, map.origins));
  PetscCall(MatCreateFromRows(mesh->comm, fine->space->owned, coarse->space->owned, WriteRow, &map, prolongation));
  PetscCall(PetscFree(of_coarse));
  PetscCall(PetscFree(map.own));
  PetscCall(PetscFree(map.origins));
  PetscFunctionReturn(PETSC_SUCCESS);
}
