#include "solvers/multigrid/bad_cells/cut_cells.h"

#include "runtime/launch.h"
#include "runtime/threads.h"
#include "solvers/multigrid/bad_cells/cut_cells_kernels.h"

static const double least_jump = 400, most_jump = 3e6;  // a greater one is no harder

static bool Jumps(ValueRange range) {
  return range.most > least_jump * range.least;
}

// The binding's coefficient if it may jump inside cells, or else NULL.
static Field FindSuspect(const FormTerm *term, int binding) {
  Field field = term->bindings[binding].field;
  const bool scalar = term->roles[binding] == ROLE_ALPHA || term->roles[binding] == ROLE_BETA;

  if (!scalar || !field || field->kind != FIELD_BY_POINT || !field->has_range) return NULL;
  return Jumps((ValueRange){field->range.least, field->range.most}) ? field : NULL;
}

bool FormMayCutCells(Form form) {
  bool may = false;
  for (const FormTerm *term = form->terms; term < form->terms + form->num_terms; term++)
    for (int i = 0; i < term->count; i++) may |= FindSuspect(term, i) != NULL;
  return may;
}

static PetscErrorCode FindRanges(Mesh mesh, Field field, ValueRange ranges[]) {
  ValueRange *found;

  PetscFunctionBeginUser;
  PetscCall(AllocateArray(field->backend, mesh->cells, &found));
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CellBlock *block = &mesh->blocks[b];
    PetscCall(RUN(field->backend, FindCellRanges, block->cells, (int)(field->blocks[b].entries / block->cells),
                  field->blocks[b].values, found + block->first_cell));
  }
  PetscCall(CurlewCopy(field->backend, ranges, found, mesh->cells * sizeof *ranges));
  PetscCall(CurlewFree(field->backend, &found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A potential whose gradient nearly vanishes where beta is large can be huge on a cut cell's other side. A patch holds
// all of that gradient only with the neighbours there, so they take the cut cell's greatest value.
static PetscErrorCode ReachIntoNeighbors(Mesh mesh, ValueRange ranges[]) {
  double *at_vertices;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->entities + 1, &at_vertices));
  for (int spreads = 0; spreads < 2; spreads++) {
    for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++)
      for (PetscInt c = 0, vertices = CurlewShapeGetCell(block->shape)->vertices; c < block->cells; c++) {
        ValueRange *range = &ranges[block->first_cell + c];
        if (!spreads && !Jumps(*range)) continue;
        for (const int32_t *first = CellGetEntities(block, c), *v = first; v < first + vertices; v++)
          *(spreads ? &range->most : &at_vertices[*v]) = fmax(range->most, at_vertices[*v]);
      }
    if (!spreads) PetscCall(MeshCombineEntities(mesh, MPI_DOUBLE, MPI_MAX, at_vertices));
  }
  PetscCall(PetscFree(at_vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In H1 beta counts only where it outweighs alpha. In H(curl) it alone holds the gradients.
static PetscErrorCode IncludeField(Form form, Field field, Role role, const double widths[], Jump jumps[]) {
  const bool has_potentials = CurlewFamilyGetInfo(form->space->family)->previous;
  const double alpha = role == ROLE_BETA && !has_potentials ? form->traits.alpha.least : 0;
  Mesh mesh = form->space->mesh;
  ValueRange *ranges;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cells + 1, &ranges));
  PetscCall(FindRanges(mesh, field, ranges));
  PARALLEL_FOR(c, mesh->cells) {
    ranges[c].least += alpha * PetscSqr(form->space->degree / widths[c]);
    jumps[c].inside |= Jumps(ranges[c]);
  }
  if (role == ROLE_BETA && has_potentials) PetscCall(ReachIntoNeighbors(mesh, ranges));
  PARALLEL_FOR(c, mesh->cells)
    if (Jumps(ranges[c]))
      jumps[c].ratio =
          fmaxf(jumps[c].ratio, (float)(ranges[c].most / fmax(ranges[c].least, ranges[c].most / most_jump)));
  PetscCall(PetscFree(ranges));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FindJumps(Form form, const double widths[], Jump jumps[]) {
  PetscFunctionBeginUser;
  for (const FormTerm *term = form->terms; term < form->terms + form->num_terms; term++)
    for (int i = 0; i < term->count; i++)
      if (FindSuspect(term, i)) PetscCall(IncludeField(form, FindSuspect(term, i), term->roles[i], widths, jumps));
  PetscFunctionReturn(PETSC_SUCCESS);
}
