#include "solvers/multigrid/bad_cells/bad_cells.h"

#include <math.h>

#include "runtime/phases.h"
#include "runtime/threads.h"
#include "solvers/multigrid/bad_cells/choice.h"
#include "solvers/multigrid/bad_cells/clusters.h"

// A cut cell's patch takes in all that touches it of its neighbours, which need no ties for that.
static PetscErrorCode SurveyCells(Form form, Survey *survey) {
  Mesh mesh = form->space->mesh;
  double *widths;
  CellSizes sizes;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(mesh->cells + 1, &survey->stretches, mesh->cells + 1, &survey->grades));
  PetscCall(PetscCalloc1(mesh->cells + 1, &survey->jumps));
  PetscCall(PetscMalloc1(mesh->cells + 1, &widths));
  PetscCall(MeasureCells(mesh, &sizes, widths));
  PetscCall(MeasureStretches(mesh, widths, survey->stretches));
  PetscCall(FindJumps(form, widths, survey->jumps));
  PARALLEL_FOR(c, mesh->cells) {
    CellStretch *cell = &survey->stretches[c];
    survey->grades[c] = (uint8_t)GradeCell(*cell, survey->jumps[c]);
    if (survey->jumps[c].inside)
      *cell = TieAllVertices(*cell, true);
    else if (GradeCell(*cell, (Jump){0}) < LEAST_BAD_GRADE)
      *cell = (CellStretch){cell->stretch, .left = cell->stretch};
  }
  PetscCall(PetscFree(widths));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListBadCells(Mesh mesh, Survey survey, int least_grade, BadCells *bad) {
  PetscCount count = 0;

  PetscFunctionBeginUser;
  for (PetscInt c = 0; c < mesh->cells; c++) count += survey.grades[c] >= least_grade;
  bad->total = count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bad->total, 1, MPIU_INT64, MPI_SUM, mesh->comm));
  if (!bad->total) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc2(mesh->num_blocks + 1, &bad->starts, count + 1, &bad->cells));
  count = 0;
  for (int b = 0; b < mesh->num_blocks; b++) {
    for (int32_t c = 0, cell = (int32_t)mesh->blocks[b].first_cell; c < mesh->blocks[b].cells; c++, cell++)
      if (survey.grades[cell] >= least_grade) bad->cells[count++] = (BadCell){c, .ties = survey.stretches[cell].ties};
    bad->starts[b + 1] = count;
  }
  PetscCall(NameClusters(mesh, bad));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindStretchLeft(Mesh mesh, Survey survey, int least_grade, double *typical) {
  double sum = 0;

  PetscFunctionBeginUser;
  for (PetscInt c = 0; c < mesh->cells; c++) {
    const double stretch = survey.grades[c] >= least_grade ? survey.stretches[c].left : survey.stretches[c].stretch;
    sum += stretch * stretch * stretch;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
  *typical = cbrt(sum / (double)mesh->global_cells);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BadCellsCreate(Form form, PetscBool3 wanted, CellSizes *sizes, BadCells *bad) {
  const double most_for_floats = 300;  // since a patch multiplies the rounding by up to the square of the stretch
  const bool looks = wanted == PETSC_BOOL3_UNKNOWN ? PatchesMayPay(form, *sizes) : wanted;
  Mesh mesh = form->space->mesh;
  int least_grade = LEAST_BAD_GRADE;
  Survey survey;

  PetscFunctionBeginUser;
  *bad = (BadCells){.singular = form->traits.singular};
  if (!looks || !form->traits.symmetric || !form->traits.stiffness) PetscFunctionReturn(PETSC_SUCCESS);
  CallPhase("looking for bad cells", SurveyCells(form, &survey));
  if (wanted == PETSC_BOOL3_UNKNOWN) PetscCall(ChooseGrade(form, survey, &least_grade));
  PetscCall(ListBadCells(mesh, survey, least_grade, bad));
  PetscCall(PetscInfo(NULL, "%" PetscInt64_FMT " cells get patches\n", bad->total));
  if (bad->total) PetscCall(FindStretchLeft(mesh, survey, least_grade, &sizes->typical_stretch));
  bad->needs_doubles = bad->total && (sizes->most_stretch > most_for_floats || FormMayCutCells(form));
  PetscCall(PetscFree2(survey.stretches, survey.grades));
  PetscCall(PetscFree(survey.jumps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BadCellsDestroy(BadCells *bad) {
  return PetscFree2(bad->starts, bad->cells);
}
