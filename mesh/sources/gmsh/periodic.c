// Joins the nodes that are periodic copies of each other.
#include "mesh/sources/gmsh/gmsh.h"

void GmshMeshJoin(GmshMesh *mesh, GmshLink *link, int32_t copy, int32_t source) {
  double shift[3];

  mesh->nodes[copy].on_axis |= copy == source;
  for (int d = 0; d < 3; d++) shift[d] = mesh->nodes[copy].x[d] - mesh->nodes[source].x[d];
  if (link->pairs++ == 0) memcpy(link->first_shift, shift, sizeof shift);
  if (!NearlyEqualVectors(shift, link->first_shift)) mesh->periodicity = ROTATED;
  if (mesh->periodicity == NOT_PERIODIC) mesh->periodicity = TRANSLATED;
  const int32_t a = GmshMeshOriginal(mesh, copy), b = GmshMeshOriginal(mesh, source);
  mesh->nodes[PetscMax(a, b)].image = PetscMin(a, b);
}

PetscErrorCode GmshMeshFindJoined(const GmshMesh *mesh, bool **joined) {
  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->num_nodes, joined));
  for (int32_t n = 0; n < mesh->num_nodes; n++) {
    if (mesh->nodes[n].image != n) (*joined)[GmshMeshOriginal(mesh, n)] = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The edges that start from such a node cannot be told from their copies.
PetscErrorCode GmshMeshCheckOffAxis(const GmshMesh *mesh, const GmshElements *cells) {
  const PetscCount count = cells->count * cells->type.nodes;
  PetscCount first = count;

  PetscFunctionBeginUser;
  PARALLEL_FOR(i, count, reduction(min : first)) {
    if (mesh->nodes[cells->nodes[i]].on_axis) first = PetscMin(first, i);
  }
  if (first == count) PetscFunctionReturn(PETSC_SUCCESS);
  const double *x = mesh->nodes[cells->nodes[first]].x;
  SETERRQ(
      PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
      "A periodic side touches its axis of rotation at (%.6g, %.6g, %.6g), which is not supported; cut a hole round "
      "the axis, mesh the whole turn, or set the option mesh_periodic to 0",
      x[0], x[1], x[2]);
}

typedef struct {
  double x[3], height;
  int32_t node;
  bool copy;
} SideNode;

static int CompareHeights(const void *a, const void *b) {
  const double left = ((const SideNode *)a)->height, right = ((const SideNode *)b)->height;

  return (left > right) - (left < right);
}

// Points that coincide come next to each other when sorted along a direction that no grid follows.
static SideNode MakePoint(const GmshMesh *mesh, const GmshLink *link, int32_t node) {
  static const double direction[3] = {0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
  const double *x = mesh->nodes[node].x;
  SideNode point = {.node = node, .copy = mesh->nodes[node].entity == link->copy};

  for (int d = 0; d < 3; d++) {
    const double *row = link->map[d];
    point.x[d] = point.copy ? x[d] : row[0] * x[0] + row[1] * x[1] + row[2] * x[2] + row[3];
    point.height += direction[d] * point.x[d];
  }
  return point;
}

PetscErrorCode GmshMeshJoinByMap(GmshMesh *mesh, GmshLink *link) {
  PetscCount count = 0, capacity = 0;
  double tolerance = 0;
  SideNode *points = NULL;

  PetscFunctionBeginUser;
  for (int32_t n = 0; n < mesh->num_nodes; n++) {
    if (mesh->nodes[n].entity != link->copy && mesh->nodes[n].entity != link->source) continue;
    PetscCall(GrowArray(count, sizeof *points, &capacity, &points));
    points[count++] = MakePoint(mesh, link, n);
    for (int d = 0; d < 3; d++) tolerance = fmax(tolerance, 1e-9 * fabs(mesh->nodes[n].x[d]));
  }
  if (count > 0) qsort(points, count, sizeof *points, CompareHeights);
  for (PetscCount i = 0; i < count; i++) {
    for (PetscCount j = i + 1; j < count && points[j].height - points[i].height <= 2 * tolerance; j++) {
      const SideNode *copy = &points[points[i].copy ? i : j], *source = &points[points[i].copy ? j : i];
      bool coincide = copy->copy && !source->copy;

      for (int d = 0; d < 3; d++) coincide &= fabs(copy->x[d] - source->x[d]) <= tolerance;
      if (coincide) GmshMeshJoin(mesh, link, copy->node, source->node);
    }
  }
  PetscCall(PetscFree(points));
  PetscFunctionReturn(PETSC_SUCCESS);
}
