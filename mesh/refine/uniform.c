// Lists the children of every cell, with their vertex ids and groups, and makes a mesh of them.
#include "mesh/cells/geometry.h"
#include "mesh/refine/centres.h"
#include "mesh/refine/children.h"
#include "mesh/refine/lineage.h"

// The children of a block's cells, by number.
typedef struct {
  int count;
  Child children[MAX_CHILD_NUMBERS];
  NodeMap to_nodes[MAX_CHILD_NUMBERS], to_vertices;
  // For each entity of a child, the vertices of the parent's smallest that holds it.
  unsigned spans[MAX_CHILD_NUMBERS][CURLEW_MAX_ENTITIES];
} Brood;

static PetscErrorCode BroodCreate(const CellBlock *block, Brood *brood) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);

  PetscFunctionBeginUser;
  *brood = (Brood){.count = ShapeCountChildNumbers(block->shape)};
  PetscCall(NodeMapCreateInterpolation(block->shape, block->geometry_degree, 1, false, &brood->to_vertices));
  for (int k = 0; k < brood->count; k++) {
    const Child child = brood->children[k] = ShapeGetChild(block->shape, k);

    PetscCall(NodeMapCreateForPart(block->shape, block->geometry_degree, &child.frame, &brood->to_nodes[k]));
    for (int e = 0; e < reference->first[reference->dim]; e++) {
      for (int v = 0; v < reference->vertices; v++) {
        if (EntityLiesIn(reference, v, e)) brood->spans[k][e] |= EntityVertexSet(reference, child.entities[v]);
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BroodDestroy(Brood *brood) {
  PetscFunctionBeginUser;
  for (int k = 0; k < brood->count; k++) PetscCall(NodeMapDestroy(&brood->to_nodes[k]));
  PetscCall(NodeMapDestroy(&brood->to_vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ListChildren(const CellBlock *block, const Brood *brood, const Centres *centres, const CellSet *set) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
  const int dim = reference->dim;
  const size_t size = (size_t)brood->to_nodes[0].rows * dim;

  for (size_t parent = 0, cell = 0; parent < (size_t)block->cells; parent++) {
    const double *nodes = block->nodes + parent * size;
    PetscInt64 ids[CURLEW_MAX_ENTITIES + 1];
    double vertices[CURLEW_MAX_VERTICES * 3];
    int numbers[8];

    CentresOfCell(centres, block, (PetscInt)parent, ids);
    NodeMapApply(&brood->to_vertices, dim, nodes, vertices);
    ChooseChildren(block->shape, vertices, numbers);
    for (const int *k = numbers; k < numbers + (1 << dim); k++, cell++) {
      for (int v = 0; v < reference->vertices; v++) {
        set->vertices[cell * reference->vertices + v] = ids[brood->children[*k].entities[v]];
      }
      NodeMapApply(&brood->to_nodes[*k], dim, nodes, set->nodes + cell * size);
      set->ids[cell] = DescentEncode(block->first_cell + (PetscInt)parent, *k);
    }
  }
}

// Two tets can have the same pair of opposite edges, and so diagonals with the same ends. Only edges inside a parent
// can be such twins, so those are tagged with it.
static void TagInnerEdges(const CellBlock *block, const Brood *brood, const CellSet *set) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
  const unsigned inside = EntityVertexSet(reference, reference->first[reference->dim]);
  int32_t *tag = set->edge_tags;

  for (PetscInt c = 0; c < set->cells; c++) {
    const unsigned *spans = brood->spans[DescentGetChild(set->ids[c])];
    const int32_t parent = DescentGetParent(set->ids[c]);

    for (int e = reference->first[1]; e < reference->first[2]; e++) *tag++ = spans[e] == inside ? 1 + parent : 0;
  }
}

static PetscErrorCode InheritRegion(Mesh mesh, const Group *region, CellList *list) {
  int label;

  PetscFunctionBeginUser;
  PetscCall(CellListGetLabel(list, mesh->dim, region->number, region->name, &label));
  for (PetscInt i = 0; i < region->count; i++) {
    for (int k = 0; k < 1 << mesh->dim; k++) {
      PetscCall(CellListAddMember(list, (Member){(region->cells[i] << mesh->dim) + k, label, WHOLE_CELL, false}));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode InheritSurface(Mesh mesh, const Group *surface, const Brood broods[], CellList *list) {
  const int dim = mesh->dim;
  int label;

  PetscFunctionBeginUser;
  PetscCall(CellListGetLabel(list, dim - 1, surface->number, surface->name, &label));
  for (PetscInt i = 0; i < surface->count; i++) {
    const Facet facet = surface->facets[i];
    const bool image = GroupHasImage(surface, i);
    const CellBlock *block = &mesh->blocks[facet.block];
    const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
    const unsigned span = EntityVertexSet(reference, facet.entity);

    for (int32_t child = facet.cell << dim; child < (facet.cell + 1) << dim; child++) {
      const unsigned *spans = broods[facet.block].spans[DescentGetChild(list->sets[facet.block].ids[child])];

      for (int side = reference->first[dim - 1]; side < reference->first[dim]; side++) {
        if (spans[side] != span) continue;
        PetscCall(CellListAddMember(list, (Member){(int32_t)(block->first_cell << dim) + child, label, side, image}));
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListFineCells(Mesh mesh, CellList *list) {
  Centres centres;
  Brood *broods;

  PetscFunctionBeginUser;
  *list = (CellList){.dim = mesh->dim, .arranged = true, .twin_edges = mesh->twin_edges};
  PetscCall(CentresCreate(mesh, &centres));
  PetscCall(PetscMalloc1(mesh->num_blocks, &broods));
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CellBlock *block = &mesh->blocks[b];
    CellSet *set;

    PetscCall(BroodCreate(block, &broods[b]));
    PetscCall(CellListAddSet(list, block->shape, block->geometry_degree, block->cells << mesh->dim, &set));
    ListChildren(block, &broods[b], &centres, set);
    if (set->tagged) TagInnerEdges(block, &broods[b], set);
  }
  for (int g = 0; g < mesh->num_regions; g++) PetscCall(InheritRegion(mesh, &mesh->regions[g], list));
  for (int g = 0; g < mesh->num_surfaces; g++) PetscCall(InheritSurface(mesh, &mesh->surfaces[g], broods, list));
  for (int b = 0; b < mesh->num_blocks; b++) PetscCall(BroodDestroy(&broods[b]));
  PetscCall(PetscFree(broods));
  PetscCall(PetscFree(centres.by_entity));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSize(Mesh mesh, int times) {
  const double growth = pow(1 << mesh->dim, times), cells = growth * (double)mesh->global_cells;
  PetscInt most;

  PetscFunctionBeginUser;
  PetscCheck(times >= 0, mesh->comm, PETSC_ERR_USER_INPUT, "A mesh cannot be refined %d times; give 0 or more", times);
  PetscCheck(
      cells < (double)PETSC_INT_MAX, mesh->comm, PETSC_ERR_USER_INPUT,
      "Refining %d times gives %.3g cells, past this PETSc's indices; refine less, or use a PETSc with 64-bit indices",
      times, cells);
  PetscCallMPI(MPI_Allreduce(&mesh->cells, &most, 1, MPIU_INT, MPI_MAX, mesh->comm));
  PetscCheck(growth * (double)most <= MAX_RANK_CELLS, mesh->comm, PETSC_ERR_USER_INPUT,
             "Refining %d times gives one rank %.3g cells, and the limit is %d; refine less, or use more ranks", times,
             growth * (double)most, MAX_RANK_CELLS);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMeshRefine(int times, Mesh *mesh) {
  PetscFunctionBeginUser;
  PetscCheck(!times || !(*mesh)->hanging_cells, (*mesh)->comm, PETSC_ERR_SUP,
             "A mesh with hanging nodes is refined by CurlewMeshRefineMarked");
  PetscCall(CheckSize(*mesh, times));
  for (int level = 0; level < times; level++) {
    CellList list;

    PetscCall(ListFineCells(*mesh, &list));
    PetscCall(MeshReplaceWithFiner(&list, NULL, mesh));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
