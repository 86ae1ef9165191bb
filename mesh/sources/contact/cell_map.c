#include "mesh/sources/contact/cell_map.h"

// Inside every reference cell.
static const double inner_point[3] = {-0.5, -0.5, -0.5};

int CellOutlineGetCorners(const CellOutline *outline, int side, CellPoint corners[4]) {
  const CellMap *map = outline->map;

  for (int c = 0; c < map->corners[side]; c++) corners[c] = outline->vertices[map->loops[side][c]];
  if (map->reference->dim == 2) {
    const double half = Distance3(corners[0].x, corners[1].x) / 2;
    for (int c = 0; c < 4; c++) corners[c].x[2] = c < 2 ? -half : half;
  }
  return map->corners[side];
}

static void DescribeSide(CellMap *map, int side) {
  const CurlewReferenceCell *reference = map->reference;
  const CurlewEntity *facet = &reference->entities[reference->first[reference->dim - 1] + side];
  HalfSpace *half = &map->halves[side];
  CellOutline outline = {.map = map};
  CellPoint corners[4] = {0};
  int *loop = map->loops[side];
  const int count = map->corners[side] = facet->shape == CURLEW_TRIANGLE ? 3 : 4;

  for (int v = 0; v < reference->vertices; v++)
    memcpy(outline.vertices[v].x, reference->coordinates[v], sizeof(double[3]));
  for (int reversed = 0; reversed < 2; reversed++) {
    for (int c = 0; c < count; c++) {
      const int place = reversed ? (count + 1 - c) % count : c;
      loop[c] = facet->vertices[count == 3 ? place : CyclicVertex(CURLEW_QUAD, place) % (2 * reference->dim - 2)];
    }
    CornersGetNormal(CellOutlineGetCorners(&outline, side, corners), corners, half->normal);
    memcpy(half->origin, corners[0].x, sizeof half->origin);
    if (HeightAbove(half, inner_point) < 0) break;
  }
}

PetscErrorCode CellMapCreate(const CellSet *set, CellMap *map) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const size_t dim = reference->dim;

  PetscFunctionBeginUser;
  *map = (CellMap){.set = set,
                   .reference = reference,
                   .size = NodesPerCell(set->shape, set->degree),
                   .sides = reference->first[dim] - reference->first[dim - 1]};
  for (int side = 0; side < map->sides; side++) DescribeSide(map, side);
  PetscCall(CurlewElementCreate(set->shape, CURLEW_H1, set->degree, &map->element));
  PetscCall(CurlewElementGetNodes(map->element, &map->references));
  PetscCall(NodeMapCreateInterpolation(set->shape, set->degree, 1, false, &map->to_vertices));
  PetscCall(NodeMapCreateInterpolation(set->shape, 1, set->degree, false, &map->from_vertices));
  PetscCall(PetscMalloc1((dim + 1) * map->size, &map->table));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellMapDestroy(CellMap *map) {
  PetscFunctionBeginUser;
  PetscCall(CurlewElementDestroy(&map->element));
  PetscCall(NodeMapDestroy(&map->to_vertices));
  PetscCall(NodeMapDestroy(&map->from_vertices));
  PetscCall(PetscFree(map->table));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const double *GetNodes(const CellMap *map, PetscInt cell) {
  return map->set->nodes + (size_t)cell * map->size * map->reference->dim;
}

static void MeasureBulges(const double nodes[], const double vertices[], CellOutline *outline) {
  const double overshoot = 1.5;  // of a side between its nodes
  const CellMap *map = outline->map;
  const int dim = map->reference->dim;
  double straight[MAX_CELL_NODES * 3];

  NodeMapApply(&map->from_vertices, dim, vertices, straight);
  for (int n = 0; n < map->size; n++) {
    double offset[3] = {0}, reference[3] = {0};

    for (int d = 0; d < dim; d++) {
      offset[d] = nodes[n * dim + d] - straight[n * dim + d];
      reference[d] = map->references[n * dim + d];
    }
    const double bulge = overshoot * sqrt(Dot3(offset, offset));
    for (int side = 0; side < map->sides && bulge > outline->noise; side++) {
      if (HeightAbove(&map->halves[side], reference) > -1e-9)
        outline->bulges[side] = PetscMax(outline->bulges[side], bulge);
    }
  }
}

void CellOutlineCreate(const CellMap *map, PetscInt cell, CellOutline *outline) {
  const int dim = map->reference->dim, count = map->reference->vertices;
  double vertices[CURLEW_MAX_VERTICES * 3];

  *outline = (CellOutline){.map = map};
  NodeMapApply(&map->to_vertices, dim, GetNodes(map, cell), vertices);
  for (int v = 0; v < count; v++) {
    memcpy(outline->vertices[v].x, vertices + v * dim, sizeof(double) * dim);
    memcpy(outline->vertices[v].reference, map->reference->coordinates[v], sizeof(double[3]));
  }
  outline->noise = RoundingOfCoordinates(count * dim, vertices);
  if (map->set->degree > 1) MeasureBulges(GetNodes(map, cell), vertices, outline);
}

// The position and then its derivatives. It is taken from the first node, which keeps the digits of a distant cell.
static PetscErrorCode Evaluate(const CellMap *map, PetscInt cell, const double reference[3], double image[4][3]) {
  const int dim = map->reference->dim;
  const double *nodes = GetNodes(map, cell);

  PetscFunctionBeginHot;
  PetscCall(CurlewElementTabulate(map->element, 1, reference, map->table, map->table + map->size));
  memset(image, 0, sizeof(double[4][3]));
  image[3][2] = dim == 2;
  for (int row = 0; row <= dim; row++) {
    for (int n = 1; n < map->size; n++) {
      for (int d = 0; d < dim; d++) image[row][d] += map->table[row * map->size + n] * (nodes[n * dim + d] - nodes[d]);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellMapApply(const CellMap *map, PetscInt cell, CellPoint *point) {
  double image[4][3];

  PetscFunctionBeginHot;
  PetscCall(Evaluate(map, cell, point->reference, image));
  for (int d = 0; d < map->reference->dim; d++) point->x[d] = GetNodes(map, cell)[d] + image[0][d];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double GetDepth(const HalfSpace *half, const double reference[3], double gradients[3][3]) {
  double slope[3];

  for (int d = 0; d < 3; d++)
    slope[d] = Dot3(half->normal, (double[]){gradients[0][d], gradients[1][d], gradients[2][d]});
  return -HeightAbove(half, reference) / sqrt(Dot3(slope, slope));
}

// Newton's method. In a thin, curved cell the first steps may leave the reference cell far behind, and still return.
PetscErrorCode CellMapGetDepths(const CellMap *map, PetscInt cell, int side, const double x[3], double *depth,
                                double *least) {
  const int max_steps = 12, dim = map->reference->dim;
  const double last_step = 1e-7;  // whose square is the error left
  double reference[3] = {inner_point[0], inner_point[1], inner_point[2]};

  PetscFunctionBeginHot;
  *depth = *least = -INFINITY;
  for (int n = 0; n < max_steps; n++) {
    double image[4][3], gradients[3][3], miss[3] = {0}, step[3];

    PetscCall(Evaluate(map, cell, reference, image));
    for (int d = 0; d < dim; d++) miss[d] = x[d] - GetNodes(map, cell)[d] - image[0][d];
    for (int a = 0; a < 3; a++) Cross(image[1 + (a + 1) % 3], image[1 + (a + 2) % 3], gradients[a]);
    const double determinant = Dot3(image[1], gradients[0]);
    if (!isnormal(determinant)) break;
    for (int a = 0; a < 3; a++) {
      for (int d = 0; d < 3; d++) gradients[a][d] /= determinant;
      step[a] = Dot3(gradients[a], miss);
      reference[a] += step[a];
    }
    if (!(Dot3(step, step) < last_step * last_step)) continue;
    *depth = *least = GetDepth(&map->halves[side], reference, gradients);
    for (int s = 0; s < map->sides; s++) *least = fmin(*least, GetDepth(&map->halves[s], reference, gradients));
    break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
