#include "mesh/cells/list.h"

PetscInt CellListCount(const CellList *list) {
  PetscInt cells = 0;

  for (int s = 0; s < list->num_sets; s++) cells += list->sets[s].cells;
  return cells;
}

int CellListLocate(const CellList *list, PetscInt *cell) {
  int s = 0;

  while (*cell >= list->sets[s].cells) *cell -= list->sets[s++].cells;
  return s;
}

static BoundingBox BoundPoints(size_t dim, PetscCount first, PetscCount end, const double points[]) {
  double lower[3] = {INFINITY, INFINITY, INFINITY}, upper[3] = {-INFINITY, -INFINITY, -INFINITY};

  for (PetscCount p = first; p < end; p++) {
    const double x[3] = {points[p * dim], points[p * dim + 1], dim == 3 ? points[p * dim + 2] : 0};

    OMP(GCC unroll 3) for (int d = 0; d < 3; d++) {
      lower[d] = PetscMin(lower[d], x[d]);
      upper[d] = PetscMax(upper[d], x[d]);
    }
  }
  return (BoundingBox){{lower[0], lower[1], lower[2]}, {upper[0], upper[1], upper[2]}};
}

BoundingBox CellListGetBounds(const CellList *list) {
  BoundingBox bounds = BoundsCreateEmpty();

  for (const CellSet *set = list->sets; set < list->sets + list->num_sets; set++) {
    const PetscCount points = (PetscCount)set->cells * NodesPerCell(set->shape, set->degree);
    const int parts = CountParts(points);

    PARALLEL_TASKS(part, parts) {
      const BoundingBox own =
          BoundPoints(list->dim, PartStart(part, parts, points), PartStart(part + 1, parts, points), set->nodes);
      OMP(omp critical) BoundsMerge(&bounds, &own);
    }
  }
  for (int d = 0; d < 3; d++) bounds.lower[d] += 0, bounds.upper[d] += 0;  // a zero's sign came from any thread
  return bounds;
}

PetscErrorCode CellSetPickJoined(const CellSet *set, const bool joined[], PetscInt *count, Pick **cells) {
  const int vertices = CurlewShapeGetCell(set->shape)->vertices;
  uint8_t *picked;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(set->cells, &picked));
  PARALLEL_FOR(c, set->cells)
    for (int v = 0; v < vertices; v++) picked[c] |= joined[set->vertices[c * vertices + v]];
  PetscCall(PickBits(set->cells, picked, count, cells));
  PetscCall(PetscFree(picked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

CellDescription CellSetDescribe(const CellSet *set, PetscInt cell) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const int dim = reference->dim, size = NodesPerCell(set->shape, set->degree);
  CellDescription description;
  double x[3] = {0};

  for (int i = 0; i < size * dim; i++) x[i % dim] += set->nodes[(size_t)cell * size * dim + i] / size;
  if (dim == 2)
    (void)snprintf(description.text, sizeof description.text, "%s at (%g, %g)", reference->name, x[0], x[1]);
  else
    (void)snprintf(description.text, sizeof description.text, "%s at (%g, %g, %g)", reference->name, x[0], x[1], x[2]);
  return description;
}

int CellSetGetColumns(CellSet *set, Column columns[MAX_COLUMNS]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const size_t node_bytes = sizeof(double) * NodesPerCell(set->shape, set->degree) * reference->dim;
  const size_t entity_bytes = sizeof(int32_t) * reference->first[reference->dim];
  int count = 0;

  columns[count++] = (Column){(void **)&set->vertices, sizeof(PetscInt64) * reference->vertices};
  columns[count++] = (Column){(void **)&set->ids, sizeof(PetscInt64)};
  if (set->tagged) columns[count++] = (Column){(void **)&set->edge_tags, sizeof(int32_t) * EdgesPerCell(set->shape)};
  if (set->matched) columns[count++] = (Column){(void **)&set->entities, entity_bytes};
  if (set->constrained) {
    if (set->matched) columns[count++] = (Column){(void **)&set->own_entities, entity_bytes};
    columns[count++] = (Column){(void **)&set->masks, sizeof(uint16_t)};
    columns[count++] = (Column){(void **)&set->parent_vertices, columns[0].bytes};
    columns[count++] = (Column){(void **)&set->parent_nodes, node_bytes};
  }
  columns[count++] = (Column){(void **)&set->nodes, node_bytes};
  return count;
}

static PetscErrorCode CellSetDestroy(CellSet *set) {
  Column columns[MAX_COLUMNS];

  PetscFunctionBeginUser;
  for (int k = CellSetGetColumns(set, columns); k-- > 0;) PetscCall(PetscFree(*columns[k].array));
  PetscCall(PetscFree(set->curve));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSet(CellList *list, CellSet outline, CellSet **set) {
  const PetscInt cells = outline.cells;
  const PetscInt first = CellListCount(list);
  Column columns[MAX_COLUMNS];

  PetscFunctionBeginUser;
  PetscCheck(list->num_sets < MAX_CELL_SETS, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Too many kinds of cell");
  list->dim = CurlewShapeGetCell(outline.shape)->dim;
  *set = &list->sets[list->num_sets++];
  **set = outline;
  (*set)->matched = list->matched;
  for (int k = CellSetGetColumns(*set, columns); k-- > 0;)
    PetscCall(PetscMalloc(cells * columns[k].bytes, columns[k].array));
  PetscInt64 *ids = (*set)->ids;
  PARALLEL_FOR(c, cells) ids[c] = first + c;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListAddSet(CellList *list, CurlewShape shape, int degree, PetscInt cells, CellSet **set) {
  return AddSet(list, (CellSet){.shape = shape, .degree = degree, .cells = cells, .tagged = list->twin_edges}, set);
}

PetscErrorCode CellListAddConstrainedSet(CellList *list, CurlewShape shape, int degree, PetscInt cells, CellSet **set) {
  return AddSet(list, (CellSet){.shape = shape, .degree = degree, .cells = cells, .constrained = true}, set);
}

// Gives num_labels if there is none.
static int FindLabel(const CellList *list, int dim, int number, const char name[]) {
  for (int l = 0; l < list->num_labels; l++) {
    const GroupLabel *label = &list->labels[l];
    if (label->dim != dim || label->number != number) continue;
    if (number != UNNUMBERED || !strcmp(label->name ? label->name : "", name ? name : "")) return l;
  }
  return list->num_labels;
}

PetscErrorCode CellListGetLabel(CellList *list, int dim, int number, const char name[], int *label) {
  const int l = FindLabel(list, dim, number, name);

  PetscFunctionBeginUser;
  if (l == list->num_labels) {
    PetscCall(PetscRealloc(sizeof(GroupLabel) * (l + 1), &list->labels));
    list->labels[list->num_labels++] = (GroupLabel){.dim = dim, .number = number};
  }
  if (name && *name && !list->labels[l].name) PetscCall(PetscStrallocpy(name, &list->labels[l].name));
  *label = l;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListDropLabels(CellList *list) {
  PetscFunctionBeginUser;
  for (int l = 0; l < list->num_labels; l++) PetscCall(PetscFree(list->labels[l].name));
  PetscCall(PetscFree(list->labels));
  list->num_labels = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListDropEmptySets(CellList *list) {
  int kept = 0;

  PetscFunctionBeginUser;
  for (CellSet *set = list->sets; set < list->sets + list->num_sets; set++) {
    if (set->cells > 0)
      list->sets[kept++] = *set;
    else
      PetscCall(CellSetDestroy(set));
  }
  list->num_sets = kept;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListAddMember(CellList *list, Member member) {
  PetscFunctionBeginUser;
  PetscCall(GrowArray(list->num_members, sizeof(Member), &list->member_capacity, &list->members));
  list->members[list->num_members++] = member;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListAddMembers(CellList *list, PetscCount count, Member **members) {
  PetscFunctionBeginUser;
  PetscCall(GrowArray(list->num_members + count, sizeof(Member), &list->member_capacity, &list->members));
  *members = list->members + list->num_members;
  list->num_members += count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListDropTopology(CellList *list) {
  PetscFunctionBeginUser;
  for (CellSet *set = list->sets; set < list->sets + list->num_sets; set++) {
    PetscCall(PetscFree(set->entities));
    PetscCall(PetscFree(set->own_entities));
    set->matched = false;
  }
  PetscCall(PetscFree(list->topology.shapes));
  PetscCall(PetscFree(list->topology.uses));
  PetscCall(PetscFree(list->topology.vertex_ids));
  list->matched = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListBroadcastSets(MPI_Comm comm, CellList *list) {
  CellList outline = *list;
  PetscMPIInt rank;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Bcast(&outline, sizeof outline, MPI_BYTE, 0, comm));
  list->twin_edges = outline.twin_edges;
  for (int s = 0; s < outline.num_sets && rank > 0; s++) {
    CellSet *set;
    PetscCall(CellListAddSet(list, outline.sets[s].shape, outline.sets[s].degree, 0, &set));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  int dim, number, name_length;
} LabelHead;

// Adds the label of `root` to every rank's list.
static PetscErrorCode BroadcastLabel(MPI_Comm comm, PetscMPIInt root, const GroupLabel *label, CellList *list) {
  LabelHead head = {0};
  int index;
  char *name;

  PetscFunctionBeginUser;
  if (label) head = (LabelHead){label->dim, label->number, label->name ? (int)strlen(label->name) : 0};
  PetscCallMPI(MPI_Bcast(&head, sizeof head, MPI_BYTE, root, comm));
  PetscCall(PetscCalloc1(head.name_length + 1, &name));
  if (label) PetscCall(PetscMemcpy(name, label->name, head.name_length));
  PetscCallMPI(MPI_Bcast(name, head.name_length, MPI_CHAR, root, comm));
  PetscCall(CellListGetLabel(list, head.dim, head.number, name, &index));
  PetscCall(PetscFree(name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In each round the lowest rank with a label that is not yet shared offers it.
PetscErrorCode CellListShareLabels(MPI_Comm comm, CellList *list) {
  CellList own = {.num_labels = list->num_labels, .labels = list->labels};
  PetscMPIInt rank, root;
  int *places;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(PetscCalloc1(own.num_labels + 1, &places));
  list->labels = NULL;
  list->num_labels = 0;
  for (int l = 0;;) {
    for (; l < own.num_labels; l++) {
      places[l] = FindLabel(list, own.labels[l].dim, own.labels[l].number, own.labels[l].name);
      if (places[l] == list->num_labels) break;
    }
    root = l < own.num_labels ? rank : INT_MAX;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &root, 1, MPI_INT, MPI_MIN, comm));
    if (root == INT_MAX) break;
    PetscCall(BroadcastLabel(comm, root, rank == root ? &own.labels[l] : NULL, list));
  }
  PARALLEL_FOR(m, list->num_members) list->members[m].label = places[list->members[m].label];
  PetscCall(PetscFree(places));
  PetscCall(CellListDropLabels(&own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListDestroy(CellList *list) {
  PetscFunctionBeginUser;
  PetscCall(CellListDropTopology(list));
  for (int s = 0; s < list->num_sets; s++) PetscCall(CellSetDestroy(&list->sets[s]));
  PetscCall(CellListDropLabels(list));
  PetscCall(PetscFree(list->members));
  PetscCall(PetscFree(list->joined));
  *list = (CellList){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
