#include "mesh/shapes.h"

int NodesPerCell(CurlewShape shape, int degree) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  int nodes = 1;

  if (shape == CURLEW_PRISM) return NodesPerCell(CURLEW_TRIANGLE, degree) * (degree + 1);
  for (int d = 1; d <= reference->dim; d++) nodes = reference->tensor ? nodes * (degree + 1) : nodes * (degree + d) / d;
  return nodes;
}

int EdgesPerCell(CurlewShape shape) {
  return CurlewShapeGetCell(shape)->first[2] - CurlewShapeGetCell(shape)->first[1];
}

unsigned EntityVertexSet(const CurlewReferenceCell *reference, int entity) {
  if (entity == reference->first[reference->dim]) return (1U << reference->vertices) - 1;
  const CurlewEntity *part = &reference->entities[entity];
  unsigned set = 0;

  for (int v = 0; v < CurlewShapeGetCell(part->shape)->vertices; v++) set |= 1U << part->vertices[v];
  return set;
}

bool EntityLiesIn(const CurlewReferenceCell *reference, int entity, int other) {
  return (EntityVertexSet(reference, entity) & ~EntityVertexSet(reference, other)) == 0;
}

Closures ShapeGetClosures(CurlewShape shape) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  Closures closures = {0};

  for (int e = 0; e < reference->first[reference->dim]; e++)
    for (int part = 0; part <= e; part++) closures.of[e] |= (uint32_t)EntityLiesIn(reference, part, e) << part;
  return closures;
}

PetscErrorCode CheckPlanar(const double lower[3], const double upper[3]) {
  PetscFunctionBeginUser;
  PetscCheck(
      upper[2] - lower[2] <= 1e-10 * fmax(upper[0] - lower[0], upper[1] - lower[1]), PETSC_COMM_SELF,
      PETSC_ERR_USER_INPUT,
      "The mesh is a surface in 3D; mesh the volume and put it in a physical group, or lay a 2D mesh in the xy plane");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RefuseShape(const char name[]) {
  PetscFunctionBeginUser;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
          "The mesh has %s cells, which are not supported; mesh with tets, prisms or hexes", name);
}
