// Patches are for those cells that make the run shorter. Work is counted in products with the matrix, a cell. The
// constants are rounded from measurements.
#include "solvers/multigrid/bad_cells/bad_cells.h"

#include <math.h>

#include "runtime/threads.h"
#include "solvers/multigrid/bad_cells/clusters.h"
#include "solvers/multigrid/bad_cells/cut_cells.h"
#include "solvers/multigrid/bad_cells/stretch.h"

// A cell's grade is twice the binary logarithm of its stretch, or of the root of its jump. No lower one is ever bad.
enum { LEAST_BAD_GRADE = 5, GRADES = 40 };

typedef struct {
  CellStretch *stretches;
  uint8_t *grades;
} Survey;

typedef struct {
  double cells, work, bytes;  // the last two, of patches
} GradeTotals;

// The diagonal needs this for a solve, if the worst cells have this stretch.
static double WorkWithout(double stretch) {
  return 7 * stretch;
}

static double StretchOfGrade(int grade) {
  return exp2(grade / 2.0);
}

static double CountCellUnknowns(Space space, int block) {
  return (double)CurlewElementGetInfo(space->elements[block])->size * space->components;
}

// What any patches cost at the least: their kernels, and double precision.
static double FixedWork(Space space) {
  return 100 + pow(space->degree + 1, space->mesh->dim);
}

static PetscErrorCode SurveyCells(Form form, Survey *survey) {
  Mesh mesh = form->space->mesh;
  double *widths, *jumps;
  CellSizes sizes;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(mesh->cells + 1, &survey->stretches, mesh->cells + 1, &survey->grades));
  PetscCall(PetscCalloc2(mesh->cells + 1, &widths, mesh->cells + 1, &jumps));
  PetscCall(MeasureCells(mesh, &sizes, widths));
  PetscCall(MeasureStretches(mesh, widths, survey->stretches));
  PetscCall(FindJumps(form, widths, jumps));
  PARALLEL_FOR(c, mesh->cells) {
    CellStretch *cell = &survey->stretches[c];
    survey->grades[c] = (uint8_t)fmin(log2(fmax(fmax(PetscSqr(cell->stretch), jumps[c]), 1)), GRADES - 1);
    if (jumps[c] > 0) *cell = (CellStretch){cell->stretch, ALL_EDGES, false};
  }
  PetscCall(PetscFree2(widths, jumps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SumByGrade(Space space, Survey survey, GradeTotals totals[GRADES]) {
  Mesh mesh = space->mesh;

  PetscFunctionBeginUser;
  for (int b = 0; b < mesh->num_blocks; b++) {
    const double size = CountCellUnknowns(space, b);
    for (PetscInt c = mesh->blocks[b].first_cell, end = c + mesh->blocks[b].cells; c < end; c++) {
      const bool in_line = survey.stretches[c].in_line;
      GradeTotals *sum = &totals[survey.grades[c]];
      *sum = (GradeTotals){sum->cells + 1, sum->work + (in_line ? 8 : 25) * size,
                           sum->bytes + (in_line ? 8 : 120) * size * size};
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, 3 * GRADES, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The least grade that is bad, or GRADES. Patches may take a few times the memory of the rest, or a little in any case.
static int ChooseGrade(Space space, const GradeTotals totals[GRADES]) {
  const double most_bytes = 2e9 + 1e3 * (double)space->global_size;
  double work = FixedWork(space), bytes = 0;
  int worst = GRADES - 1, chosen = GRADES;

  while (worst > 0 && !totals[worst].cells) worst--;
  double least_work = WorkWithout(StretchOfGrade(worst + 1));
  for (int grade = worst; grade >= LEAST_BAD_GRADE; grade--) {
    work += totals[grade].work / (double)space->mesh->global_cells;
    bytes += totals[grade].bytes;
    if (bytes > most_bytes || work + WorkWithout(StretchOfGrade(grade)) >= least_work) continue;
    least_work = work + WorkWithout(StretchOfGrade(grade));
    chosen = grade;
  }
  return chosen;
}

static PetscErrorCode ListBadCells(Mesh mesh, Survey survey, int least_grade, BadCells *bad) {
  PetscCount count = 0;

  PetscFunctionBeginUser;
  for (PetscInt c = 0; c < mesh->cells; c++) count += survey.grades[c] >= least_grade;
  PetscCall(PetscCalloc2(mesh->num_blocks + 1, &bad->starts, count + 1, &bad->cells));
  count = 0;
  for (int b = 0; b < mesh->num_blocks; b++) {
    for (int32_t c = 0, cell = (int32_t)mesh->blocks[b].first_cell; c < mesh->blocks[b].cells; c++, cell++)
      if (survey.grades[cell] >= least_grade) bad->cells[count++] = (BadCell){c, .tied = survey.stretches[cell].tied};
    bad->starts[b + 1] = count;
  }
  PetscCall(NameClusters(mesh, bad));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// With its patches, a bad cell is smoothed about as well as a good one.
static PetscErrorCode FindMeanStretch(Mesh mesh, Survey survey, int least_grade, double *mean) {
  const double good = 2;
  double sum = 0;

  PetscFunctionBeginUser;
  for (PetscInt c = 0; c < mesh->cells; c++)
    sum += fmin(survey.stretches[c].stretch, survey.grades[c] >= least_grade ? good : INFINITY);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
  *mean = sum / (double)mesh->global_cells;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BadCellsCreate(Form form, CellSizes *sizes, BadCells *bad) {
  const double saving = WorkWithout(sizes->most_stretch) - WorkWithout(StretchOfGrade(LEAST_BAD_GRADE));
  GradeTotals totals[GRADES] = {0};
  Space space = form->space;
  Survey survey;

  PetscFunctionBeginUser;
  *bad = (BadCells){0};
  if (!form->traits.symmetric || !form->traits.stiffness || (saving < FixedWork(space) && !FormMayCutCells(form)))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SurveyCells(form, &survey));
  PetscCall(SumByGrade(space, survey, totals));
  const int least_grade = ChooseGrade(space, totals);
  for (int grade = least_grade; grade < GRADES; grade++) bad->total += (PetscInt64)totals[grade].cells;
  bad->singular = form->traits.singular;
  PetscCall(PetscInfo(NULL, "%" PetscInt64_FMT " cells are bad, from a stretch of %g\n", bad->total,
                      StretchOfGrade(least_grade)));
  if (bad->total) PetscCall(ListBadCells(space->mesh, survey, least_grade, bad));
  if (bad->total) PetscCall(FindMeanStretch(space->mesh, survey, least_grade, &sizes->mean_stretch));
  PetscCall(PetscFree2(survey.stretches, survey.grades));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BadCellsDestroy(BadCells *bad) {
  return PetscFree2(bad->starts, bad->cells);
}
