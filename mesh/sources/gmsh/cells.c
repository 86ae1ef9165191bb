// Turns the elements of the highest dimension into cells.
#include "mesh/sources/gmsh/gmsh.h"

bool GmshElementsHaveDimension(const GmshElements *elements, int dim) {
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

typedef struct {
  int32_t next;  // in its bucket, or -1
  uint32_t hash;
} HashedElement;

// For each element, the first with the same vertices. Counts those that are not their own first.
static PetscErrorCode FindRepeats(const GmshElements *elements, int32_t firsts[], PetscCount *repeats) {
  const int vertices = CurlewShapeGetCell(elements->type.shape)->vertices;
  const size_t size = elements->type.nodes, num_buckets = (size_t)1 << CountIndexBits(elements->count);
  const int32_t *nodes = elements->nodes;
  HashedElement *hashed;
  PetscCount count = 0;
  int32_t *buckets;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(elements->count, &hashed, num_buckets, &buckets));
  PARALLEL_FOR(b, num_buckets) buckets[b] = -1;
  PARALLEL_FOR(e, elements->count) {
    hashed[e].hash = 0;
    for (int v = 0; v < vertices; v++) hashed[e].hash += (uint32_t)HashId(nodes[e * size + v]);
  }
  PARALLEL_FOR(e, elements->count)
    hashed[e].next = __atomic_exchange_n(&buckets[hashed[e].hash & (num_buckets - 1)], (int32_t)e, __ATOMIC_RELAXED);
  PARALLEL_FOR(e, elements->count, reduction(+ : count)) {
    firsts[e] = (int32_t)e;
    for (int32_t other = buckets[hashed[e].hash & (num_buckets - 1)]; other >= 0; other = hashed[other].next) {
      if (hashed[other].hash == hashed[e].hash && other < firsts[e] &&
          HaveSameVertices(vertices, nodes + e * size, nodes + other * size))
        firsts[e] = other;
    }
    count += firsts[e] != e;
  }
  *repeats = count;
  PetscCall(PetscFree2(hashed, buckets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Keeps the first of the elements with the same vertices, and gives it the tags of the others.
static PetscErrorCode MergeRepeats(GmshElements *elements) {
  const size_t size = elements->type.nodes;
  int32_t kept = 0, *numbers;
  PetscCount repeats = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(elements->count, &numbers));
  PetscCall(FindRepeats(elements, numbers, &repeats));
  if (repeats > 0) {
    for (PetscCount e = 0; e < elements->count; e++) {
      if (numbers[e] == e) memmove(elements->nodes + kept * size, elements->nodes + e * size, sizeof(int32_t) * size);
      numbers[e] = numbers[e] == e ? kept++ : numbers[numbers[e]];
    }
    elements->count = kept;
    PARALLEL_FOR(t, elements->num_tags) elements->tags[t].element = numbers[elements->tags[t].element];
  }
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void GmshElementGetVertices(const GmshMesh *mesh, const GmshElements *elements, PetscCount element, PetscInt64 ids[]) {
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
  Member *members;
  CellSet *set;
  NodeMap map;

  PetscFunctionBeginUser;
  PetscCall(GmshTypeCreateMap(type, &map));
  PetscCall(CellListAddSet(list, type.shape, type.order, (PetscInt)elements->count, &set));
  PARALLEL_FOR(c, elements->count) {
    double points[MAX_CELL_NODES * 3];

    GmshElementGetVertices(mesh, elements, c, set->vertices + c * reference->vertices);
    for (int n = 0; n < type.nodes; n++) {
      memcpy(points + n * dim, mesh->nodes[elements->nodes[c * type.nodes + n]].x, sizeof(double[3]));
    }
    NodeMapApply(&map, dim, points, set->nodes + c * map.rows * dim);
  }
  PetscCall(CellListAddMembers(list, elements->num_tags, &members));
  PARALLEL_FOR(t, elements->num_tags)
    members[t] = (Member){first + elements->tags[t].element, elements->tags[t].label, WHOLE_CELL, false};
  PetscCall(NodeMapDestroy(&map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int GmshMeshGetDimension(const GmshMesh *mesh) {
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) {
    if (GmshElementsHaveDimension(&mesh->elements[shape], 3)) return 3;
  }
  return 2;
}

PetscErrorCode GmshMeshListCells(GmshMesh *mesh, CellList *list) {
  const int dim = GmshMeshGetDimension(mesh);

  PetscFunctionBeginUser;
  for (GmshElements *elements = mesh->elements; elements < mesh->elements + CURLEW_NUM_SHAPES; elements++) {
    if (!GmshElementsHaveDimension(elements, dim)) continue;
    if (dim == 2) PetscCall(CheckInPlane(mesh, elements));
    if (mesh->periodicity != NOT_PERIODIC) PetscCall(GmshMeshCheckOffAxis(mesh, elements));
    PetscCall(MergeRepeats(elements));
    PetscCall(AddCells(mesh, elements, list));
  }
  list->periodicity = mesh->periodicity;
  if (mesh->periodicity != NOT_PERIODIC) PetscCall(GmshMeshFindJoined(mesh, &list->joined));
  PetscCall(GmshMeshListSurfaces(mesh, list));
  // "Save all" in version 2 keeps the names of groups and empties them. Data given for one must not pass unnoticed.
  if (list->num_members == 0) PetscCall(CellListDropLabels(list));
  PetscFunctionReturn(PETSC_SUCCESS);
}
