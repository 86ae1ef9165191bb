// Finds the sides of cells that the elements of physical surfaces stand for.
#include "mesh/sort.h"
#include "mesh/sources/gmsh/gmsh.h"
#include "mesh/topology/topology.h"

// An element of a surface.
typedef struct {
  EntityKey key;
  const int32_t *nodes;
  PetscCount next;  // with the same lowest vertex
  int label;
  bool found;
} Patch;

// They count from 1, so that 0 can end a chain.
typedef struct {
  PetscCount count, capacity;
  Patch *patches;
  PetscCount *chains;  // by lowest vertex
  bool *touched;       // by vertex
} Patches;

static PetscErrorCode PatchesCreate(const GmshMesh *mesh, int dim, Patches *all) {
  PetscFunctionBeginUser;
  *all = (Patches){0};
  PetscCall(PetscCalloc2(mesh->num_nodes + 1, &all->chains, mesh->num_nodes + 1, &all->touched));
  for (const GmshElements *elements = mesh->elements; elements < mesh->elements + CURLEW_NUM_SHAPES; elements++) {
    for (PetscCount t = 0; t < elements->num_tags && GmshElementsHaveDimension(elements, dim); t++) {
      const int vertices = CurlewShapeGetCell(elements->type.shape)->vertices;
      PetscInt64 ids[CURLEW_MAX_VERTICES] = {0};

      GmshElementGetVertices(mesh, elements, elements->tags[t].element, ids);
      for (int v = 0; v < vertices; v++) all->touched[ids[v]] = true;
      const EntityKey key = EntityKeyCreate(vertices, ids);
      PetscCall(GrowArray(++all->count, sizeof(Patch), &all->capacity, &all->patches));
      all->patches[all->count] =
          (Patch){.key = key,
                  .nodes = elements->nodes + (size_t)elements->tags[t].element * elements->type.nodes,
                  .next = all->chains[key.ids[0]],
                  .label = elements->tags[t].label};
      all->chains[key.ids[0]] = all->count;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// How a cell's side, which has a patch's vertex ids, is related to it. A twin is not even a periodic copy.
typedef enum { ITSELF, IMAGE, TWIN } Kinship;

static Kinship Relate(const GmshMesh *mesh, CurlewShape shape, PetscInt cell, int side, const Patch *patch) {
  const GmshElements *elements = &mesh->elements[shape];
  const CurlewEntity *facet = &CurlewShapeGetCell(shape)->entities[side];
  Kinship kinship = ITSELF;
  double shifts[4][3];

  for (int v = 0; v < CurlewShapeGetCell(facet->shape)->vertices; v++) {
    const int32_t node = elements->nodes[(size_t)cell * elements->type.nodes + CyclicVertex(shape, facet->vertices[v])];
    const int32_t *other = patch->nodes;

    while (GmshMeshOriginal(mesh, *other) != GmshMeshOriginal(mesh, node)) other++;
    Subtract3(mesh->nodes[node].x, mesh->nodes[*other].x, shifts[v]);
    if (mesh->periodicity == TRANSLATED && !NearlyEqualVectors(shifts[0], shifts[v])) return TWIN;
    if (node != *other) kinship = IMAGE;
  }
  return kinship;
}

// The sides whose vertices are all in patches.
static PetscErrorCode PickSides(const CellSet *set, const bool touched[], PetscInt *count, Pick **picks) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const int first = reference->first[reference->dim - 1], sides = reference->first[reference->dim] - first;
  uint8_t sides_within[1 << CURLEW_MAX_VERTICES] = {0}, *masks;

  PetscFunctionBeginUser;
  for (unsigned vertices = 0; vertices < 1U << reference->vertices; vertices++)
    for (int s = 0; s < sides; s++) sides_within[vertices] |= !(EntityVertexSet(reference, first + s) & ~vertices) << s;
  PetscCall(PetscMalloc1(set->cells, &masks));
  PARALLEL_FOR(c, set->cells) {
    unsigned vertices = 0;

    for (int v = 0; v < reference->vertices; v++) vertices |= touched[set->vertices[c * reference->vertices + v]] << v;
    masks[c] = sides_within[vertices];
  }
  PetscCall(PickBits(set->cells, masks, count, picks));
  PetscCall(PetscFree(masks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatchPatches(const GmshMesh *mesh, const CellSet *set, PetscInt first, Patches *all,
                                   CellList *list) {
  PetscInt count;
  Pick *picks;

  PetscFunctionBeginUser;
  PetscCall(PickSides(set, all->touched, &count, &picks));
  for (PetscInt i = 0; i < count; i++) {
    const int32_t cell = picks[i].item, side = CurlewShapeGetCell(set->shape)->first[list->dim - 1] + picks[i].bit;
    const EntityKey key = EntityKeyOfCell(set, cell, side);

    for (PetscCount p = all->chains[key.ids[0]]; p; p = all->patches[p].next) {
      if (EntityKeyCompare(&key, &all->patches[p]) != 0) continue;
      const Kinship kinship = Relate(mesh, set->shape, cell, side, &all->patches[p]);
      if (kinship == TWIN) continue;
      all->patches[p].found = true;
      PetscCall(
          CellListAddMember(list, (Member){(int32_t)(first + cell), all->patches[p].label, side, kinship == IMAGE}));
    }
  }
  PetscCall(PetscFree(picks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GmshMeshListSurfaces(const GmshMesh *mesh, CellList *list) {
  Patch loose = {.key.ids = {-1}, .label = -1};
  PetscInt first = 0;
  Patches all;

  PetscFunctionBeginUser;
  PetscCall(PatchesCreate(mesh, list->dim - 1, &all));
  for (int s = 0; s < list->num_sets && all.count > 0; first += list->sets[s++].cells)
    PetscCall(MatchPatches(mesh, &list->sets[s], first, &all, list));
  for (PetscCount p = 1; p <= all.count; p++) {
    if (!all.patches[p].found && EntityKeyCompare(&all.patches[p], &loose) >= 0) loose = all.patches[p];
  }
  PetscCall(PetscFree(all.patches));
  PetscCall(PetscFree2(all.chains, all.touched));
  PetscCheck(loose.label < 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Part of physical surface %d is not the side of any cell; embed it in the mesh, or take that part out of "
             "the group",
             list->labels[loose.label].number);
  PetscFunctionReturn(PETSC_SUCCESS);
}
