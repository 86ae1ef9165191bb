// Patches are for those cells that make the run shorter. Work is counted in products with the matrix, a cell. The
// constants are rounded from measurements.
#include "solvers/multigrid/bad_cells/bad_cells.h"

#include <math.h>

#include "runtime/runtime.h"
#include "runtime/threads.h"
#include "solvers/multigrid/bad_cells/clusters.h"
#include "solvers/multigrid/bad_cells/cut_cells.h"

// A cell's grade is twice the binary logarithm of its stretch, or of the root of its jump.
enum { PATCHED_GRADE = 2, LEAST_BAD_GRADE = 5, GRADES = 40 };

typedef struct {
  CellStretch *stretches;
  uint8_t *grades;
} Survey;

typedef struct {
  double cells, work, bytes;  // the last two, of patches
} GradeTotals;

static double CountCellUnknowns(Space space, int block) {
  return (double)CurlewElementGetInfo(space->elements[block])->size * space->components;
}

// A solve's work follows the mean of the sixth power of the stretch, since CG copes with a few poor cells.
static double WorkOfSolve(double mean_power) {
  return 20 * pow(mean_power, 1.0 / 6);
}

static double PowerOfGrade(int grade) {
  return exp2(3 * (grade + 0.5));
}

static double TypicalCellUnknowns(Space space) {
  return pow(space->degree + 1, space->mesh->dim);
}

// What patches must stay below, given a solve's work without them. They must save a fair share, and any of them need a
// product with each of a cell's unit vectors.
static double WorkToBeat(Space space, double mean_power) {
  const double share = 0.8, fixed = 100;
  return share * WorkOfSolve(mean_power) - fixed - TypicalCellUnknowns(space);
}

// Patches are made on the host, which is the dearer the better the products fill a GPU.
static double PriceOfHostWork(Form form) {
  const double filling = 1e6, most = 30;

  if (!OnGpu(form->discretization->backend)) return 1;
  return PetscClipInterval((double)form->space->mesh->global_cells * TypicalCellUnknowns(form->space) / filling, 1,
                           most);
}

static PetscErrorCode SurveyCells(Form form, Survey *survey) {
  const double sheared_share = 0.5;  // of the stretch, since shear both lengthens an edge and lowers a height
  Mesh mesh = form->space->mesh;
  double *widths, *jumps;
  CellSizes sizes;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(mesh->cells + 1, &survey->stretches, mesh->cells + 1, &survey->grades));
  PetscCall(PetscCalloc2(mesh->cells + 1, &widths, mesh->cells + 1, &jumps));
  PetscCall(MeasureCells(mesh, &sizes, widths));
  PetscCall(MeasureStretches(mesh, widths, survey->stretches));
  PetscCall(FindJumps(form, widths, jumps));
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++)
    PARALLEL_FOR(in_block, block->cells) {
      const PetscCount c = block->first_cell + in_block;
      CellStretch *cell = &survey->stretches[c];
      const double stretch = cell->upright ? cell->stretch : sheared_share * cell->stretch;
      survey->grades[c] = (uint8_t)fmin(log2(fmax(fmax(stretch * stretch, jumps[c]), 1)), GRADES - 1);
      if (jumps[c] > 0) *cell = TieAllVertices(CurlewShapeGetCell(block->shape), *cell);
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
      *sum = (GradeTotals){sum->cells + 1, sum->work + (in_line ? 6 : 50) * size,
                           sum->bytes + (in_line ? 8 : 120) * size * size};
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, 3 * GRADES, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The least grade that is bad, or GRADES. Patches may take a few times the memory of the rest, or a little in any case.
static int ChooseGrade(Form form, const GradeTotals totals[GRADES]) {
  Space space = form->space;
  const double most_bytes = 2e9 + 1e3 * (double)space->global_size, cells = (double)space->mesh->global_cells;
  double powers[GRADES + 1] = {0};  // of the cells below each grade
  GradeTotals bad = {0};
  int chosen = GRADES;

  for (int g = 0; g < GRADES; g++) powers[g + 1] = powers[g] + totals[g].cells * PowerOfGrade(g);
  double least_work = WorkToBeat(space, powers[GRADES] / cells);
  for (int g = GRADES - 1; g >= LEAST_BAD_GRADE; g--) {
    bad = (GradeTotals){bad.cells + totals[g].cells, bad.work + totals[g].work, bad.bytes + totals[g].bytes};
    const double work = PriceOfHostWork(form) * bad.work / cells +
                        WorkOfSolve((powers[g] + bad.cells * PowerOfGrade(PATCHED_GRADE)) / cells);
    if (bad.bytes > most_bytes || work >= least_work) continue;
    least_work = work;
    chosen = g;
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
  const double most_power = pow(sizes->typical_stretch * sizes->most_stretch, 3);  // a bound on its mean
  const bool may_pay = WorkToBeat(form->space, most_power) > WorkOfSolve(1);
  GradeTotals totals[GRADES] = {0};
  Space space = form->space;
  Survey survey;

  PetscFunctionBeginUser;
  *bad = (BadCells){0};
  const bool looks = wanted == PETSC_BOOL3_UNKNOWN ? may_pay || FormMayCutCells(form) : wanted;
  if (!looks || !form->traits.symmetric || !form->traits.stiffness) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SurveyCells(form, &survey));
  PetscCall(SumByGrade(space, survey, totals));
  const int least_grade = wanted == PETSC_BOOL3_TRUE ? LEAST_BAD_GRADE : ChooseGrade(form, totals);
  for (int grade = least_grade; grade < GRADES; grade++) bad->total += (PetscInt64)totals[grade].cells;
  bad->needs_doubles = bad->total && (sizes->most_stretch > most_for_floats || FormMayCutCells(form));
  bad->singular = form->traits.singular;
  PetscCall(PetscInfo(NULL, "%" PetscInt64_FMT " cells are bad, from a stretch of %g\n", bad->total,
                      exp2(least_grade / 2.0)));
  if (bad->total) PetscCall(ListBadCells(space->mesh, survey, least_grade, bad));
  if (bad->total) PetscCall(FindStretchLeft(space->mesh, survey, least_grade, &sizes->typical_stretch));
  PetscCall(PetscFree2(survey.stretches, survey.grades));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BadCellsDestroy(BadCells *bad) {
  return PetscFree2(bad->starts, bad->cells);
}
