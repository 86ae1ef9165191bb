#include "miniapp/adapt/cell_values.h"

#include <curlew/hanging.h>
#include <petscblaslapack.h>

#include "mesh/refine.h"

static size_t CellSize(const CellValues *field) {
  return (size_t)field->size * field->components;
}

static PetscErrorCode Create(CurlewElementInfo like, PetscInt cells, int components, CellValues *field) {
  PetscFunctionBeginUser;
  *field = (CellValues){.cells = cells, .components = components};
  PetscCall(CurlewElementCreate(like.shape, like.family, like.degree, &field->element));
  field->size = CurlewElementGetInfo(field->element)->size;
  PetscCall(PetscMalloc1(cells * CellSize(field), &field->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellValuesDestroy(CellValues *field) {
  PetscFunctionBeginUser;
  PetscCall(CurlewElementDestroy(&field->element));
  PetscCall(PetscFree(field->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double *OfBlock(const CellValues *field, Mesh mesh, int b) {
  return &field->values[mesh->blocks[b].first_cell * CellSize(field)];
}

PetscErrorCode CellValuesGather(Space space, Vec local, CellValues *field) {
  Mesh mesh = space->mesh;
  const CurlewElementInfo like = {
      .shape = mesh->dim == 3 ? CURLEW_HEX : CURLEW_QUAD, .family = space->family, .degree = space->degree};
  const double *values;

  PetscFunctionBeginUser;
  PetscCall(Create(like, mesh->cells, space->components, field));
  PetscCall(VecGetArrayRead(local, &values));
  for (int b = 0; b < mesh->num_blocks; b++) PetscCall(SpaceGatherBlock(space, b, values, OfBlock(field, mesh, b)));
  PetscCall(VecRestoreArrayRead(local, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellValuesScatter(const CellValues *field, Space space, Vec local) {
  double *values;

  PetscFunctionBeginUser;
  PetscCall(VecGetArrayWrite(local, &values));
  for (int b = 0; b < space->mesh->num_blocks; b++)
    PetscCall(SpaceSetBlock(space, b, OfBlock(field, space->mesh, b), values));
  PetscCall(CurlewSpaceCopyFromOwners(space, values));
  PetscCall(VecRestoreArrayWrite(local, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellValuesRaise(const CellValues *field, int degree, CellValues *raised) {
  CurlewElementInfo like = *CurlewElementGetInfo(field->element);
  const double one = 1, zero = 0;
  PetscBLASInt columns;
  double *matrix;

  PetscFunctionBeginUser;
  like.degree = degree;
  PetscCall(Create(like, field->cells, field->components, raised));
  const PetscBLASInt from = field->size, to = raised->size;
  PetscCall(PetscBLASIntCast((PetscCount)field->cells * field->components, &columns));
  PetscCall(PetscMalloc1((size_t)to * from, &matrix));
  PetscCall(CurlewElementTransfer(field->element, raised->element, matrix));
  if (columns)
    PetscCallBLAS("BLASgemm", BLASgemm_("T", "N", &to, &columns, &from, &one, matrix, &from, field->values, &from,
                                        &zero, raised->values, &to));
  PetscCall(PetscFree(matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellValuesRefine(CellValues *field, Mesh fine) {
  const size_t size = CellSize(field);
  CurlewHalving halving;
  double *values;

  PetscFunctionBeginUser;
  PetscCall(CurlewElementGetHalving(field->element, &halving));
  PetscCall(MeshFetchFromParents(fine, size * sizeof *values, &field->values));
  PetscCall(PetscMalloc1(fine->cells * size, &values));
  for (PetscInt c = 0; c < fine->cells; c++) {
    const int child = (int)fine->lineage.children[c];

    PetscCall(PetscArraycpy(&values[c * size], &field->values[fine->lineage.parents[c] * size], size));
    for (size_t at = 0; child != UNCUT && at < size; at += field->size)
      CurlewHalvingConstrain(&halving, CURLEW_WHOLE_CELL | child, false, 1, &values[c * size + at]);
  }
  PetscCall(PetscFree(field->values));
  field->values = values;
  field->cells = fine->cells;
  PetscFunctionReturn(PETSC_SUCCESS);
}
