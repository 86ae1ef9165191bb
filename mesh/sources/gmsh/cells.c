// Turns the elements of the highest dimension into cells, and those of the next into facets of surfaces.
#include "mesh/cells/idmap.h"
#include "mesh/sources/gmsh/gmsh.h"
#include "mesh/topology/topology.h"
#include "mesh/vectors.h"

static bool HasDimension(const GmshElements *elements, int dim) {
  return elements->count > 0 && CurlewShapeGetCell(elements->type.shape)->dim == dim;
}

static PetscErrorCode CheckInPlane(const GmshMesh *mesh, const GmshElements *elements) {
  BoundingBox bounds = BoundsCreateEmpty();

  PetscFunctionBeginUser;
  for (PetscCount i = 0; i < elements->count * elements->type.nodes; i++)
    BoundsInclude(&bounds, mesh->nodes[elements->nodes[i]].x, 0);
  PetscCall(CheckPlanar(bounds.lower, bounds.upper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HaveSameVertices(int count, const int32_t a[], const int32_t b[]) {
  for (int i = 0, j; i < count; i++) {
    for (j = 0; j < count && a[i] != b[j];) j++;
    if (j == count) return false;
  }
  return true;
}

// Keeps the first of the elements with the same vertices, and gives it the tags of the others.
static PetscErrorCode MergeRepeats(GmshElements *elements) {
  const int vertices = CurlewShapeGetCell(elements->type.shape)->vertices;
  const size_t size = elements->type.nodes;
  int32_t kept = 0, *new_numbers;
  PetscIdMap by_hash;

  PetscFunctionBeginUser;
  PetscCall(PetscIdMapCreateWithSize((PetscInt)elements->count, &by_hash));
  PetscCall(PetscMalloc1(elements->count, &new_numbers));
  for (PetscCount e = 0; e < elements->count; e++) {
    const int32_t *nodes = elements->nodes + e * size;
    uint64_t hash = 0;

    for (int v = 0; v < vertices; v++) hash += HashId(nodes[v]);
    PetscCall(PetscIdMapGet(by_hash, (PetscInt64)hash, &new_numbers[e]));
    if (new_numbers[e] >= 0 && HaveSameVertices(vertices, nodes, elements->nodes + new_numbers[e] * size)) continue;
    PetscCall(PetscIdMapSet(by_hash, (PetscInt64)hash, kept));
    PetscCall(PetscArraymove(elements->nodes + kept * size, nodes, size));
    new_numbers[e] = kept++;
  }
  elements->count = kept;
  for (PetscCount t = 0; t < elements->num_tags; t++)
    elements->tags[t].element = new_numbers[elements->tags[t].element];
  PetscCall(PetscFree(new_numbers));
  PetscCall(PetscIdMapDestroy(&by_hash));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void GetVertexIds(const GmshMesh *mesh, const GmshElements *elements, PetscCount element, PetscInt64 ids[]) {
  const GmshType type = elements->type;
  const int vertices = CurlewShapeGetCell(type.shape)->vertices;

  for (int v = 0; v < vertices; v++) {
    ids[v] = GmshMeshOriginal(mesh, elements->nodes[element * type.nodes + CyclicVertex(type.shape, v)]);
  }
}

static PetscErrorCode AddCells(const GmshMesh *mesh, const GmshElements *elements, CellList *list) {
  const GmshType type = elements->type;
  const CurlewReferenceCell *reference = CurlewShapeGetCell(type.shape);
  const int32_t first = (int32_t)CellListCount(list);
  const int dim = reference->dim;
  double *points;
  CellSet *set;
  NodeMap map;

  PetscFunctionBeginUser;
  PetscCall(GmshTypeCreateMap(type, &map));
  PetscCall(CellListAddSet(list, type.shape, type.order, (PetscInt)elements->count, &set));
  PetscCall(PetscMalloc1((size_t)type.nodes * dim, &points));
  for (PetscCount c = 0; c < elements->count; c++) {
    GetVertexIds(mesh, elements, c, set->vertices + c * reference->vertices);
    for (int n = 0; n < type.nodes; n++) {
      memcpy(points + n * dim, mesh->nodes[elements->nodes[c * type.nodes + n]].x, sizeof(double) * dim);
    }
    NodeMapApply(&map, dim, points, set->nodes + c * map.rows * dim);
  }
  for (PetscCount t = 0; t < elements->num_tags; t++) {
    PetscCall(CellListAddMember(
        list, (Member){first + elements->tags[t].element, elements->tags[t].label, WHOLE_CELL, false}));
  }
  PetscCall(PetscFree(points));
  PetscCall(NodeMapDestroy(&map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An element of a surface.
typedef struct {
  EntityKey key;
  const int32_t *nodes;
  int label;
  bool found;
} Patch;

// Sorted by key, so that those whose lowest vertex is v run from starts[v] to starts[v + 1].
typedef struct {
  PetscCount count, capacity, *starts;
  Patch *patches;
} Patches;

static PetscErrorCode PatchesCreate(const GmshMesh *mesh, int dim, Patches *all) {
  PetscFunctionBeginUser;
  *all = (Patches){0};
  PetscCall(PetscCalloc1(mesh->num_nodes + 1, &all->starts));
  for (const GmshElements *elements = mesh->elements; elements < mesh->elements + CURLEW_NUM_SHAPES; elements++) {
    for (PetscCount t = 0; t < elements->num_tags && HasDimension(elements, dim); t++) {
      PetscInt64 ids[CURLEW_MAX_VERTICES] = {0};

      GetVertexIds(mesh, elements, elements->tags[t].element, ids);
      const EntityKey key = EntityKeyCreate(CurlewShapeGetCell(elements->type.shape)->vertices, ids);
      PetscCall(GrowArray(all->count, sizeof(Patch), &all->capacity, &all->patches));
      all->patches[all->count++] =
          (Patch){.key = key,
                  .nodes = elements->nodes + (size_t)elements->tags[t].element * elements->type.nodes,
                  .label = elements->tags[t].label};
      all->starts[key.ids[0] + 1]++;
    }
  }
  if (all->count > 0) qsort(all->patches, all->count, sizeof(Patch), EntityKeyCompare);
  for (PetscCount v = 0; v < mesh->num_nodes; v++) all->starts[v + 1] += all->starts[v];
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

static PetscErrorCode MatchPatches(const GmshMesh *mesh, const CellSet *set, PetscInt first, Patches *all,
                                   CellList *list) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);

  PetscFunctionBeginUser;
  for (PetscInt c = 0; c < set->cells && all->count > 0; c++) {
    for (int side = reference->first[list->dim - 1]; side < reference->first[list->dim]; side++) {
      const EntityKey key = EntityKeyOfCell(set, c, side);

      for (PetscCount p = all->starts[key.ids[0]]; p < all->starts[key.ids[0] + 1]; p++) {
        if (EntityKeyCompare(&key, &all->patches[p]) != 0) continue;
        const Kinship kinship = Relate(mesh, set->shape, c, side, &all->patches[p]);
        if (kinship == TWIN) continue;
        all->patches[p].found = true;
        PetscCall(
            CellListAddMember(list, (Member){(int32_t)(first + c), all->patches[p].label, side, kinship == IMAGE}));
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSurfaces(const GmshMesh *mesh, CellList *list) {
  PetscInt first = 0;
  int loose = -1;
  Patches all;

  PetscFunctionBeginUser;
  PetscCall(PatchesCreate(mesh, list->dim - 1, &all));
  for (int s = 0; s < list->num_sets; first += list->sets[s++].cells)
    PetscCall(MatchPatches(mesh, &list->sets[s], first, &all, list));
  for (PetscCount p = 0; p < all.count; p++) {
    if (!all.patches[p].found) loose = all.patches[p].label;
  }
  PetscCall(PetscFree(all.patches));
  PetscCall(PetscFree(all.starts));
  PetscCheck(loose < 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Part of physical surface %d is not the side of any cell; embed it in the mesh, or take that part out of "
             "the group",
             list->labels[loose].number);
  PetscFunctionReturn(PETSC_SUCCESS);
}

int GmshMeshGetDimension(const GmshMesh *mesh) {
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) {
    if (HasDimension(&mesh->elements[shape], 3)) return 3;
  }
  return 2;
}

PetscErrorCode GmshMeshListCells(GmshMesh *mesh, CellList *list) {
  const int dim = GmshMeshGetDimension(mesh);

  PetscFunctionBeginUser;
  for (GmshElements *elements = mesh->elements; elements < mesh->elements + CURLEW_NUM_SHAPES; elements++) {
    if (!HasDimension(elements, dim)) continue;
    if (dim == 2) PetscCall(CheckInPlane(mesh, elements));
    if (mesh->periodicity != NOT_PERIODIC) PetscCall(GmshMeshCheckOffAxis(mesh, elements));
    PetscCall(MergeRepeats(elements));
    PetscCall(AddCells(mesh, elements, list));
  }
  list->periodicity = mesh->periodicity;
  PetscCall(AddSurfaces(mesh, list));
  // "Save all" in version 2 keeps the names of groups and empties them. Data given for one must not pass unnoticed.
  if (list->num_members == 0) PetscCall(CellListDropLabels(list));
  PetscFunctionReturn(PETSC_SUCCESS);
}
