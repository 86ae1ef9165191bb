#include "forms/field.h"

#include <math.h>

// The functions of degree 1 sum to one, so what is integrated against them sums to its integral.
static PetscErrorCode CreatePartitionOfUnity(Discretization discretization, CurlewShape shape, CurlewBasis *basis) {
  CurlewElement element;

  PetscFunctionBeginUser;
  PetscCall(CurlewElementCreate(shape, CURLEW_H1, 1, &element));
  PetscCall(CurlewBasisCreate(discretization->backend, element, discretization->rule, discretization->order, basis));
  PetscCall(CurlewElementDestroy(&element));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateBlock(Discretization discretization, int b, FieldKind kind, int components,
                                  const double values[], FieldBlock *block) {
  CurlewBackend backend = discretization->backend;
  Mesh mesh = discretization->space->mesh;
  const PetscInt cells = CurlewRestrictionGetLayout(discretization->blocks[b].restriction)->cells;
  int nodes = CurlewBasisGetInfo(discretization->blocks[b].basis)->points;

  PetscFunctionBeginUser;
  if (kind == FIELD_INTEGRALS) PetscCall(CreatePartitionOfUnity(discretization, mesh->blocks[b].shape, &block->basis));
  if (kind == FIELD_BY_FUNCTION) {
    PetscCall(CurlewBasisCreate(backend, discretization->space->elements[b], discretization->rule,
                                discretization->order, &block->basis));
  }
  if (block->basis) nodes = CurlewBasisGetInfo(block->basis)->nodes;
  CurlewStrides strides = {.cell = nodes, .node = 1};
  if (kind == FIELD_UNIFORM || kind == FIELD_BY_CELL) strides = (CurlewStrides){.cell = kind == FIELD_BY_CELL};
  block->entries = kind == FIELD_UNIFORM ? 1 : strides.cell * cells;
  strides.component = components > 1 ? block->entries : 0;
  const CurlewLayout layout = {
      .cells = cells, .nodes = nodes, .components = components, .vector_size = components * block->entries};
  PetscCall(CurlewRestrictionCreateStrided(backend, layout, &strides, &block->restriction));
  PetscCall(CurlewAllocate(backend, layout.vector_size * sizeof(double), &block->values));
  for (PetscCount c = 0; values && c < components; c++) {
    const double *from = &values[kind == FIELD_UNIFORM ? c : c * mesh->cells + mesh->blocks[b].first_cell];
    PetscCall(CurlewCopy(backend, &block->values[c * block->entries], from, block->entries * sizeof(double)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FieldCreate(Discretization discretization, FieldKind kind, int components, const double values[],
                           Field *field) {
  PetscFunctionBeginUser;
  PetscCheck(components > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "A coefficient needs at least one entry");
  PetscCall(PetscNew(field));
  **field = (struct CurlewCoefficient){.references = 1,
                                       .comm = discretization->space->mesh->comm,
                                       .backend = discretization->backend,
                                       .kind = kind,
                                       .surface = discretization->surface,
                                       .components = components,
                                       .num_blocks = discretization->num_blocks};
  PetscCall(PetscCalloc1(discretization->num_blocks, &(*field)->blocks));
  for (int b = 0; b < discretization->num_blocks; b++) {
    PetscCall(CreateBlock(discretization, b, kind, components, values, &(*field)->blocks[b]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FieldCreateOnFacets(Discretization traces, Field of_cells, Field *field) {
  const int components = of_cells->components;

  PetscFunctionBeginUser;
  PetscCall(FieldCreate(traces, of_cells->kind, components, NULL, field));
  for (int b = 0; b < traces->num_blocks; b++) {
    const FacetBatch *batch = &traces->facets.batches[b];
    const FieldBlock *from = &of_cells->blocks[batch->block], *to = &(*field)->blocks[b];
    double *all, *chosen;
    PetscCall(PetscMalloc2(components * from->entries, &all, components * to->entries, &chosen));
    PetscCall(CurlewCopy(traces->backend, all, from->values, components * from->entries * sizeof *all));
    for (int c = 0; c < components; c++)
      for (PetscCount i = 0; i < to->entries; i++)
        chosen[c * to->entries + i] = all[c * from->entries + (of_cells->kind == FIELD_UNIFORM ? 0 : batch->cells[i])];
    PetscCall(CurlewCopy(traces->backend, to->values, chosen, components * to->entries * sizeof *chosen));
    PetscCall(PetscFree2(all, chosen));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewCoefficientDestroy(Field *field) {
  PetscFunctionBeginUser;
  if (*field && --(*field)->references > 0) *field = NULL;
  if (!*field) PetscFunctionReturn(PETSC_SUCCESS);
  for (int b = 0; b < (*field)->num_blocks; b++) {
    FieldBlock *block = &(*field)->blocks[b];
    PetscCall(CurlewRestrictionDestroy(&block->restriction));
    PetscCall(CurlewBasisDestroy(&block->basis));
    PetscCall(CurlewFree((*field)->backend, &block->values));
  }
  PetscCall(PetscFree((*field)->blocks));
  PetscCall(PetscFree(*field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Release(PetscCtxRt field) {
  return CurlewCoefficientDestroy((Field *)field);
}

PetscErrorCode FieldKeepFor(Field field, PetscObject object) {
  char key[32];

  PetscFunctionBeginUser;
  field->references++;
  PetscCall(PetscSNPrintf(key, sizeof key, "%p", (void *)field));
  PetscCall(PetscObjectContainerCompose(object, key, field, Release));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static FieldSummary Include(FieldSummary summary, PetscCount count, const double values[]) {
  for (PetscCount i = 0; i < count; i++) {
    summary.least = PetscMin(summary.least, values[i]);
    summary.most = PetscMax(summary.most, values[i]);
    if (values[i] > 0) summary.least_positive = PetscMin(summary.least_positive, values[i]);
    summary.sum += values[i];
  }
  return summary;
}

PetscErrorCode FieldSummarize(Field field, int component, FieldSummary *summary) {
  const PetscCount chunk = 1 << 18;
  FieldSummary own = {.least = INFINITY, .most = -INFINITY, .least_positive = INFINITY};
  double *host;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(chunk, &host));
  for (int b = 0; b < field->num_blocks; b++) {
    const FieldBlock *block = &field->blocks[b];
    for (PetscCount first = 0; first < block->entries; first += chunk) {
      const PetscCount count = PetscMin(chunk, block->entries - first);
      PetscCall(
          CurlewCopy(field->backend, host, &block->values[component * block->entries + first], count * sizeof *host));
      own = Include(own, count, host);
    }
  }
  PetscCall(PetscFree(host));
  PetscCallMPI(MPI_Allreduce(&own.least, &summary->least, 1, MPI_DOUBLE, MPI_MIN, field->comm));
  PetscCallMPI(MPI_Allreduce(&own.least_positive, &summary->least_positive, 1, MPI_DOUBLE, MPI_MIN, field->comm));
  PetscCallMPI(MPI_Allreduce(&own.most, &summary->most, 1, MPI_DOUBLE, MPI_MAX, field->comm));
  PetscCallMPI(MPI_Allreduce(&own.sum, &summary->sum, 1, MPI_DOUBLE, MPI_SUM, field->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FieldGetRange(Field field, FieldSummary *range) {
  PetscFunctionBeginUser;
  if (!field->has_range) PetscCall(FieldSummarize(field, 0, &field->range));
  field->has_range = true;
  *range = field->range;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FieldAddByCell(Field field, int component, Mesh mesh, double sums[]) {
  const PetscCount chunk = 1 << 10;  // cells

  PetscFunctionBeginUser;
  for (int b = 0; b < field->num_blocks; b++) {
    const FieldBlock *block = &field->blocks[b];
    const PetscCount cells = mesh->blocks[b].cells, stride = field->kind == FIELD_UNIFORM ? 0 : block->entries / cells;
    const PetscCount size = PetscMax(stride, 1);
    double *host, *own = &sums[mesh->blocks[b].first_cell];
    PetscCall(PetscMalloc1(chunk * size, &host));
    for (PetscCount first = 0; first < cells; first += chunk) {
      const PetscCount count = PetscMin(chunk, cells - first);
      PetscCall(CurlewCopy(field->backend, host, &block->values[component * block->entries + first * stride],
                           ((count - 1) * stride + size) * sizeof *host));
      for (PetscCount cell = 0; cell < count; cell++)
        for (PetscCount i = 0; i < size; i++) own[first + cell] += host[cell * stride + i];
    }
    PetscCall(PetscFree(host));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
