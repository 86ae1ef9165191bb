#include "forms/traffic.h"

#include "mesh/cells/list.h"
#include "operators/objects/geometry.h"
#include "operators/parallel/stored.h"

static double CountTermBytes(Form form, const FormTerm *term, int b) {
  const CellBlock *block = &form->space->mesh->blocks[b];
  const int dim = form->space->mesh->dim;
  const bool affine = form->discretization->blocks[b].geometry->affine;
  const double indices = CurlewElementGetInfo(form->space->elements[b])->size, cells = (double)block->cells;
  double reals = cells * dim * (affine ? dim : NodesPerCell(block->shape, block->geometry_degree));

  for (int i = 0; i < term->count; i++) {
    Field field = term->bindings[i].field;
    if (field && field->kind != FIELD_UNIFORM) reals += (double)field->blocks[b].entries * field->components;
  }
  return reals * sizeof(double) + cells * indices * sizeof(int32_t);
}

PetscErrorCode FormCountBytes(Form form, double *bytes) {
  Sparse stored;

  PetscFunctionBeginUser;
  PetscCall(GetStored(form->matrix, &stored, NULL));
  *bytes = 2.0 * sizeof(double) * (double)form->space->owned;
  if (stored) *bytes += (double)stored->local.csr.entries * (sizeof(double) + sizeof(int));
  for (const FormTerm *term = form->terms; !stored && term < form->terms + form->num_terms; term++)
    for (int b = 0; !term->surface && b < form->discretization->num_blocks; b++)
      *bytes += CountTermBytes(form, term, b);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, 1, MPI_DOUBLE, MPI_SUM, form->space->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
