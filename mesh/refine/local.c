// Lists the marked cells' children and the other cells, each with its mask, and makes a mesh of them.
#include "mesh/cells/geometry.h"
#include "mesh/refine/centres.h"
#include "mesh/refine/lineage.h"
#include "mesh/refine/marks.h"
#include "mesh/topology/masks.h"

// Every rank lists these sets: straight and curved cells, each without and with masks.
enum { CONSTRAINED = 1, CURVED = 2, SETS = 4 };

typedef struct {
  Mesh mesh;
  CurlewShape shape;
  const bool *marked;
  int *survives;
  Centres centres;
  Child children[CURLEW_MAX_VERTICES];
  // The fine cells of cell c are starts[c] to starts[c + 1] - 1. Each has a mask, and a number in the list.
  int32_t *starts, *numbers;
  uint16_t *masks;
  PetscInt counts[SETS];
  CellList list;
} Refiner;

static int ChooseSet(const CellBlock *block, unsigned mask) {
  return (block->geometry_degree > 1 ? CURVED : 0) + (mask ? CONSTRAINED : 0);
}

// Of the sides and edges that `possible` allows, those hang whose entities in the parent survive.
static uint16_t FindMask(const Refiner *refiner, int child, unsigned possible, const int32_t of_parent[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(refiner->shape);
  unsigned mask = 0;

  FOR_MASK_BITS(bit, reference->dim) {
    if (possible >> bit & 1 && refiner->survives[of_parent[MaskBitGetEntity(reference, child, bit)]]) mask |= 1U << bit;
  }
  return (uint16_t)(mask ? mask | child : 0);
}

static void FindMasks(Refiner *refiner, const CellBlock *block) {
  for (PetscInt c = 0, cell = block->first_cell; c < block->cells; c++, cell++) {
    const unsigned old = block->masks ? block->masks[c] : 0;

    for (int32_t f = refiner->starts[cell], k = 0; f < refiner->starts[cell + 1]; f++, k++) {
      refiner->masks[f] = refiner->marked[cell] ? FindMask(refiner, k, ~0U, CellGetOwnEntities(block, c))
                                                : FindMask(refiner, MaskGetChild(old), old, CellGetEntities(block, c));
      refiner->numbers[f] = (int32_t)refiner->counts[ChooseSet(block, refiner->masks[f])]++;
    }
  }
}

// Lists fine cell f, which comes from cell c of the block. `centres` is for a marked cell, with `to_child`.
static void ListCell(Refiner *refiner, const CellBlock *block, PetscInt c, int32_t f, const PetscInt64 centres[],
                     const NodeMap to_child[]) {
  const PetscInt cell = block->first_cell + c;
  const int dim = refiner->mesh->dim, vertices = 1 << dim, k = f - refiner->starts[cell];
  const int s = ChooseSet(block, refiner->masks[f]);
  const bool cut = refiner->marked[cell];
  const size_t at = refiner->numbers[f], size = (size_t)to_child->rows * dim;
  const CellSet *set = &refiner->list.sets[s];
  const int32_t *of_parent = cut ? CellGetOwnEntities(block, c) : CellGetEntities(block, c);

  for (int before = 0; before < s; before++) refiner->numbers[f] += (int32_t)refiner->counts[before];
  set->ids[at] = DescentEncode(cell, cut ? k : UNCUT);
  for (int v = 0; v < vertices; v++)
    set->vertices[at * vertices + v] = centres[cut ? refiner->children[k].entities[v] : v];
  if (cut)
    NodeMapApply(&to_child[k], dim, block->nodes + c * size, set->nodes + at * size);
  else
    memcpy(set->nodes + at * size, block->nodes + c * size, size * sizeof(double));
  if (!set->constrained) return;
  set->masks[at] = refiner->masks[f];
  for (int v = 0; v < vertices; v++) set->parent_vertices[at * vertices + v] = refiner->mesh->vertex_ids[of_parent[v]];
  memcpy(set->parent_nodes + at * size, (cut ? block->nodes : block->parent_nodes) + c * size, size * sizeof(double));
}

static PetscErrorCode ListBlock(Refiner *refiner, const CellBlock *block) {
  const int children = 1 << refiner->mesh->dim;
  NodeMap to_child[CURLEW_MAX_VERTICES] = {{0}};

  PetscFunctionBeginUser;
  for (int k = 0; k < children; k++)
    PetscCall(NodeMapCreateForPart(block->shape, block->geometry_degree, &refiner->children[k].frame, &to_child[k]));
  for (PetscInt c = 0, cell = block->first_cell; c < block->cells; c++, cell++) {
    PetscInt64 centres[CURLEW_MAX_ENTITIES + 1];

    CentresOfCell(&refiner->centres, block, c, centres);
    for (int32_t f = refiner->starts[cell]; f < refiner->starts[cell + 1]; f++)
      ListCell(refiner, block, c, f, centres, to_child);
  }
  for (int k = 0; k < children; k++) PetscCall(NodeMapDestroy(&to_child[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A child lies on those of its parent's facets that hold its vertex, and numbers them alike.
static PetscErrorCode Inherit(Refiner *refiner, const Group *group, int dim) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(refiner->shape);
  const bool region = dim == reference->dim;
  int label;

  PetscFunctionBeginUser;
  PetscCall(CellListGetLabel(&refiner->list, dim, group->number, group->name, &label));
  for (PetscInt i = 0; i < group->count; i++) {
    const Facet *facet = region ? NULL : &group->facets[i];
    const PetscInt cell = region ? group->cells[i] : refiner->mesh->blocks[facet->block].first_cell + facet->cell;

    for (int32_t f = refiner->starts[cell], k = 0; f < refiner->starts[cell + 1]; f++, k++) {
      if (!region && refiner->marked[cell] && !EntityLiesIn(reference, k, facet->entity)) continue;
      PetscCall(CellListAddMember(
          &refiner->list,
          (Member){refiner->numbers[f], label, region ? WHOLE_CELL : facet->entity, GroupHasImage(group, i)}));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSets(Refiner *refiner) {
  Mesh mesh = refiner->mesh;
  CellSet *set;

  PetscFunctionBeginUser;
  for (int s = 0; s < SETS; s++) {
    PetscCall((s & CONSTRAINED ? CellListAddConstrainedSet : CellListAddSet)(
        &refiner->list, refiner->shape, s & CURVED ? mesh->geometry_degree : 1, refiner->counts[s], &set));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountFineCells(Mesh mesh, const bool marked[], PetscInt64 *count) {
  PetscInt64 most, total;

  PetscFunctionBeginUser;
  *count = 0;
  for (PetscInt c = 0; c < mesh->cells; c++) *count += marked[c] ? 1 << mesh->dim : 1;
  PetscCallMPI(MPI_Allreduce(count, &most, 1, MPIU_INT64, MPI_MAX, mesh->comm));
  PetscCallMPI(MPI_Allreduce(count, &total, 1, MPIU_INT64, MPI_SUM, mesh->comm));
  PetscCheck(most <= MAX_RANK_CELLS && total < PETSC_INT_MAX, mesh->comm, PETSC_ERR_USER_INPUT,
             "Refinement gives %.3g cells, and one rank %.3g; refine less, or use more ranks and 64-bit indices",
             (double)total, (double)most);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListFineCells(Refiner *refiner) {
  Mesh mesh = refiner->mesh;

  PetscFunctionBeginUser;
  for (int k = 0; k < 1 << mesh->dim; k++) refiner->children[k] = ShapeGetChild(refiner->shape, k);
  refiner->starts[0] = 0;
  for (PetscInt c = 0; c < mesh->cells; c++)
    refiner->starts[c + 1] = refiner->starts[c] + (refiner->marked[c] ? 1 << mesh->dim : 1);
  PetscCall(FindSurvivors(mesh, refiner->marked, refiner->survives));
  for (int b = 0; b < mesh->num_blocks; b++) FindMasks(refiner, &mesh->blocks[b]);
  PetscCall(AddSets(refiner));
  PetscCall(CentresCreate(mesh, &refiner->centres));
  for (int b = 0; b < mesh->num_blocks; b++) PetscCall(ListBlock(refiner, &mesh->blocks[b]));
  PetscCall(PetscFree(refiner->centres.by_entity));
  for (int g = 0; g < mesh->num_regions; g++) PetscCall(Inherit(refiner, &mesh->regions[g], mesh->dim));
  for (int g = 0; g < mesh->num_surfaces; g++) PetscCall(Inherit(refiner, &mesh->surfaces[g], mesh->dim - 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMeshRefineMarked(bool marked[], Mesh *handle) {
  Mesh mesh = *handle;
  Refiner refiner = {.mesh = mesh,
                     .shape = mesh->dim == 3 ? CURLEW_HEX : CURLEW_QUAD,
                     .marked = marked,
                     .list = {.dim = mesh->dim, .keeps_degrees = true}};
  PetscInt64 count;

  PetscFunctionBeginUser;
  PetscCall(MeshCheckLocalRefinement(mesh));
  PetscCall(BalanceMarks(mesh, marked));
  PetscCall(CountFineCells(mesh, marked, &count));
  PetscCall(PetscMalloc4(mesh->entities, &refiner.survives, mesh->cells + 1, &refiner.starts, count, &refiner.numbers,
                         count, &refiner.masks));
  PetscCall(ListFineCells(&refiner));
  PetscCall(MeshReplaceWithFiner(&refiner.list, marked, handle));
  PetscCall(PetscFree4(refiner.survives, refiner.starts, refiner.numbers, refiner.masks));
  PetscFunctionReturn(PETSC_SUCCESS);
}
