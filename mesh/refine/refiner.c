// Lists children with their vertex ids, nodes and groups, for any kind of refinement.
#include "mesh/refine/internal.h"

PetscErrorCode RefinerCreate(Mesh mesh, CellList *list, Refiner *refiner) {
  PetscFunctionBeginUser;
  *refiner = (Refiner){.mesh = mesh, .list = list};
  for (int s = 1; s < list->num_sets; s++) refiner->firsts[s] = refiner->firsts[s - 1] + list->sets[s - 1].cells;
  PetscCall(CentresCreate(mesh, &refiner->centres));
  PetscCall(PetscCalloc3(mesh->num_blocks, &refiner->patterns, mesh->cells + 1, &refiner->starts, CellListCount(list),
                         &refiner->places));
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CellBlock *block = &mesh->blocks[b];

    for (int k = UNCUT; k < ShapeCountChildNumbers(block->shape); k++) {
      ChildPattern *pattern = &refiner->patterns[b][k - UNCUT];

      pattern->child = ShapeGetChild(block->shape, k);
      PetscCall(NodeMapCreateForPart(block->shape, block->geometry_degree, &pattern->child.frame, &pattern->to_nodes));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

size_t RefinerAddChild(const Refiner *refiner, ChildCounts *counts, int b, PetscInt c, const PetscInt64 centres[],
                       int number, int s) {
  const CellBlock *block = &refiner->mesh->blocks[b];
  const ChildPattern *pattern = &refiner->patterns[b][number - UNCUT];
  const CellSet *set = &refiner->list->sets[s];
  const int dim = refiner->mesh->dim, vertices = CurlewShapeGetCell(block->shape)->vertices;
  const size_t at = counts->filled[s]++, size = (size_t)pattern->to_nodes.rows * dim;

  for (int v = 0; v < vertices; v++) set->vertices[at * vertices + v] = centres[pattern->child.entities[v]];
  NodeMapApply(&pattern->to_nodes, dim, block->nodes + c * size, set->nodes + at * size);
  set->ids[at] = DescentEncode(block->first_cell + c, number);
  refiner->places[counts->added++] = (int32_t)(refiner->firsts[s] + at);
  refiner->starts[block->first_cell + c + 1] = (int32_t)counts->added;
  return at;
}

// Adds the child's side that lies in its parent's facet, if it has one.
static PetscErrorCode InheritFacet(const Refiner *refiner, Facet facet, Member member) {
  PetscInt cell = member.cell;
  const CellSet *set = &refiner->list->sets[CellListLocate(refiner->list, &cell)];
  const Child *child = &refiner->patterns[facet.block][DescentGetChild(set->ids[cell]) - UNCUT].child;
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const unsigned span = EntityVertexSet(reference, facet.entity);

  PetscFunctionBeginHot;
  for (int side = reference->first[reference->dim - 1]; side < reference->first[reference->dim]; side++) {
    member.entity = side;
    if (child->spans[side] == span) PetscCall(CellListAddMember(refiner->list, member));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode InheritSurface(const Refiner *refiner, const Group *surface) {
  int label;

  PetscFunctionBeginUser;
  PetscCall(CellListGetLabel(refiner->list, refiner->mesh->dim - 1, surface->number, surface->name, &label));
  for (PetscInt i = 0; i < surface->count; i++) {
    const Facet facet = surface->facets[i];
    const PetscInt cell = refiner->mesh->blocks[facet.block].first_cell + facet.cell;

    for (int32_t f = refiner->starts[cell]; f < refiner->starts[cell + 1]; f++)
      PetscCall(
          InheritFacet(refiner, facet, (Member){refiner->places[f], label, WHOLE_CELL, GroupHasImage(surface, i)}));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode InheritRegion(const Refiner *refiner, const Group *region) {
  const int32_t *starts = refiner->starts, *cells = region->cells;
  PetscInt *firsts;
  Member *members;
  int label;

  PetscFunctionBeginUser;
  PetscCall(CellListGetLabel(refiner->list, refiner->mesh->dim, region->number, region->name, &label));
  PetscCall(PetscMalloc1(region->count, &firsts));
  PARALLEL_FOR(i, region->count) firsts[i] = starts[cells[i] + 1] - starts[cells[i]];
  PetscCall(CellListAddMembers(refiner->list, PrefixSum(region->count, firsts), &members));
  PARALLEL_FOR(i, region->count) {
    Member *member = members + firsts[i];

    for (int32_t f = starts[cells[i]]; f < starts[cells[i] + 1]; f++)
      *member++ = (Member){refiner->places[f], label, WHOLE_CELL, false};
  }
  PetscCall(PetscFree(firsts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RefinerFinish(Refiner *refiner) {
  Mesh mesh = refiner->mesh;

  PetscFunctionBeginUser;
  for (int g = 0; g < mesh->num_regions; g++) PetscCall(InheritRegion(refiner, &mesh->regions[g]));
  for (int g = 0; g < mesh->num_surfaces; g++) PetscCall(InheritSurface(refiner, &mesh->surfaces[g]));
  for (int b = 0; b < mesh->num_blocks; b++)
    for (int k = 0; k < CHILD_CODES; k++) PetscCall(NodeMapDestroy(&refiner->patterns[b][k].to_nodes));
  PetscCall(PetscFree3(refiner->patterns, refiner->starts, refiner->places));
  PetscCall(PetscFree(refiner->centres.by_entity));
  PetscFunctionReturn(PETSC_SUCCESS);
}
