#include "forms/discretization.h"

static PetscErrorCode CreateBlock(CurlewBackend backend, Space space, Discretization owner, int b, Block *block) {
  const CellBlock *cells = &space->mesh->blocks[b];
  CurlewLayout layout;
  CurlewIndices indices;

  PetscFunctionBeginUser;
  if (owner) {
    block->geometry = owner->blocks[b].geometry;
  } else {
    PetscCall(CurlewGeometryCreate(backend, cells->shape, cells->geometry_degree, cells->cells, cells->nodes,
                                   &block->geometry));
  }
  PetscCall(SpaceCreateIndices(space, b, &layout, &indices));
  PetscCall(CurlewRestrictionCreate(backend, layout, indices, CURLEW_HOST, CURLEW_OWN, &block->restriction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationCreate(CurlewBackend backend, Space space, Discretization owner, CurlewRule rule,
                                    int order, Discretization *created) {
  Discretization discretization;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&discretization));
  *created = discretization;
  *discretization = (struct Discretization){
      .backend = backend, .space = space, .num_blocks = space->mesh->num_blocks, .shares_geometry = owner != NULL};
  PetscCall(PetscCalloc1(discretization->num_blocks, &discretization->blocks));
  for (int b = 0; b < discretization->num_blocks; b++) {
    PetscCall(CreateBlock(backend, space, owner, b, &discretization->blocks[b]));
  }
  PetscCall(DiscretizationSetQuadrature(discretization, rule, order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationDestroy(Discretization *discretization) {
  PetscFunctionBeginUser;
  if (!*discretization) PetscFunctionReturn(PETSC_SUCCESS);
  for (int b = 0; b < (*discretization)->num_blocks; b++) {
    Block *block = &(*discretization)->blocks[b];
    if (!(*discretization)->shares_geometry) PetscCall(CurlewGeometryDestroy(&block->geometry));
    PetscCall(CurlewRestrictionDestroy(&block->restriction));
    PetscCall(CurlewBasisDestroy(&block->basis));
  }
  PetscCall(PetscFree((*discretization)->blocks));
  PetscCall(FacetBatchesDestroy(&(*discretization)->facets));
  PetscCall(PetscFree(*discretization));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationSetQuadrature(Discretization discretization, CurlewRule rule, int order) {
  PetscFunctionBeginUser;
  discretization->rule = rule;
  discretization->order = order;
  for (int b = 0; b < discretization->num_blocks; b++) {
    CurlewBasis *basis = &discretization->blocks[b].basis;
    PetscCall(CurlewBasisDestroy(basis));
    PetscCall(CurlewBasisCreate(discretization->backend, discretization->space->elements[b], rule, order, basis));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DiscretizationCreateLocalVector(Discretization discretization, Vec *local) {
  PetscFunctionBeginUser;
  PetscCall(CurlewVecCreate(discretization->backend, PETSC_COMM_SELF, discretization->space->local_size, local));
  PetscFunctionReturn(PETSC_SUCCESS);
}
