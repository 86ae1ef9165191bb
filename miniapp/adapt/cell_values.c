#include "miniapp/adapt/cell_values.h"

#include <curlew/hanging.h>
#include <petscblaslapack.h>

#include "mesh/refine.h"
#include "miniapp/solver/sampler.h"

enum { CELLS_A_RUN = 256 };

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

static PetscErrorCode GatherBlock(Space space, int b, const double local[], CellValues *field) {
  const CellBlock *block = &space->mesh->blocks[b];
  int32_t cells[CELLS_A_RUN];
  double *interlaced;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(CELLS_A_RUN * CellSize(field), &interlaced));
  for (PetscInt first = 0; first < block->cells; first += CELLS_A_RUN) {
    const PetscInt count = PetscMin(CELLS_A_RUN, block->cells - first);
    const size_t columns = (size_t)count * field->components, size = field->size;
    double *values = &field->values[(block->first_cell + first) * CellSize(field)];

    for (PetscInt i = 0; i < count; i++) cells[i] = (int32_t)(first + i);
    PetscCall(GatherCells(space, b, count, cells, local, interlaced));
    for (size_t i = 0; i < columns * size; i++) values[i] = interlaced[i % size * columns + i / size];
  }
  PetscCall(PetscFree(interlaced));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellValuesGather(Space space, Vec local, CellValues *field) {
  Mesh mesh = space->mesh;
  const CurlewElementInfo like = {
      .shape = mesh->dim == 3 ? CURLEW_HEX : CURLEW_QUAD, .family = space->family, .degree = space->degree};
  const double *values;

  PetscFunctionBeginUser;
  PetscCall(Create(like, mesh->cells, space->components, field));
  PetscCall(VecGetArrayRead(local, &values));
  for (int b = 0; b < mesh->num_blocks; b++) PetscCall(GatherBlock(space, b, values, field));
  PetscCall(VecRestoreArrayRead(local, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ScatterBlock(const CellValues *field, Space space, int b, double local[]) {
  const double *value = &field->values[space->mesh->blocks[b].first_cell * CellSize(field)];
  CurlewLayout layout;
  CurlewIndices indices;
  bool *borrowed;

  PetscFunctionBeginUser;
  PetscCall(SpaceCreateIndices(space, b, &layout, &indices));
  PetscCall(SpaceFindBorrowed(space, b, &borrowed));
  for (size_t column = 0; column < (size_t)layout.cells * layout.components; column++) {
    const size_t first = column / layout.components * layout.nodes, component = column % layout.components;
    for (size_t at = first; at < first + layout.nodes; at++, value++) {
      if (!borrowed[at]) local[indices.offsets[at] + component] = indices.flips && indices.flips[at] ? -*value : *value;
    }
  }
  PetscCall(PetscFree(borrowed));
  PetscCall(SpaceDestroyIndices(&indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellValuesScatter(const CellValues *field, Space space, Vec local) {
  double *values;

  PetscFunctionBeginUser;
  PetscCall(VecGetArrayWrite(local, &values));
  for (int b = 0; b < space->mesh->num_blocks; b++) PetscCall(ScatterBlock(field, space, b, values));
  PetscCall(SpaceCopyFromOwners(space, values));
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
  PetscCall(PetscMalloc1(fine->cells * size, &values));
  PetscCall(MeshInheritItems(fine, size * sizeof *values, field->values, values));
  for (PetscInt c = 0; c < fine->cells; c++)
    for (size_t at = 0; fine->origin_children[c] != UNCUT && at < size; at += field->size)
      CurlewHalvingConstrain(&halving, CURLEW_WHOLE_CELL | fine->origin_children[c], false, 1, &values[c * size + at]);
  PetscCall(PetscFree(field->values));
  field->values = values;
  field->cells = fine->cells;
  PetscFunctionReturn(PETSC_SUCCESS);
}
