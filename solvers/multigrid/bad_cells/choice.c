// Work is counted in products with the matrix, a cell. The constants are rounded from measurements.
#include "solvers/multigrid/bad_cells/choice.h"

#include <math.h>

#include "runtime/runtime.h"

enum { PATCHED_GRADE = 2 };  // what a cell with patches counts as

typedef struct {
  double cells, cut, work, bytes;  // the last two, of patches
} GradeTotals;

// Shear both lengthens an edge and lowers a height.
int GradeCell(CellStretch cell, Jump jump) {
  const double stretch = cell.upright ? cell.stretch : cell.stretch / 2,
               of_jump = jump.ratio ? pow(jump.ratio, 0.375) : 1;
  return (int)fmin(2 * log2(fmax(stretch, of_jump)), GRADES - 1);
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

// Sheets of cut cells merge into volumes as they fill the mesh. Patches are made on the host, which is the dearer the
// better the products fill a GPU.
static double WorkOfPatches(Form form, GradeTotals bad) {
  const double cells = (double)form->space->mesh->global_cells, filling = 1e6, dearest = 30;
  const double fill = OnGpu(form->discretization->backend) ? cells * TypicalCellUnknowns(form->space) / filling : 0;

  return bad.work / cells * (1 + PetscSqr(2 * bad.cut / cells)) * PetscClipInterval(fill, 1, dearest);
}

bool PatchesMayPay(Form form, CellSizes sizes) {
  const double most_power = pow(sizes.typical_stretch * sizes.most_stretch, 3);  // a bound on its mean
  return WorkToBeat(form->space, most_power) > WorkOfSolve(1) || FormMayCutCells(form);
}

static void Add(GradeTotals *sum, GradeTotals more) {
  *sum = (GradeTotals){sum->cells + more.cells, sum->cut + more.cut, sum->work + more.work, sum->bytes + more.bytes};
}

// Lines are cheap, unless they end at hanging faces, which join them.
static PetscErrorCode SumByGrade(Space space, Survey survey, GradeTotals totals[GRADES]) {
  Mesh mesh = space->mesh;

  PetscFunctionBeginUser;
  for (int b = 0; b < mesh->num_blocks; b++) {
    const double size = (double)CurlewElementGetInfo(space->elements[b])->size * space->components;
    for (PetscInt c = mesh->blocks[b].first_cell, end = c + mesh->blocks[b].cells; c < end; c++) {
      const bool cut = survey.jumps[c].ratio > 0, in_line = survey.stretches[c].in_line && !cut && !mesh->hanging_cells;
      Add(&totals[survey.grades[c]],
          (GradeTotals){1, cut, (in_line ? 6 : 50) * size, (in_line ? 8 : 120) * size * size});
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, 4 * GRADES, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Patches may take a few times the memory of the rest, or a little in any case.
PetscErrorCode ChooseGrade(Form form, Survey survey, int *chosen) {
  Space space = form->space;
  const double most_bytes = 2e9 + 1e3 * (double)space->global_size, cells = (double)space->mesh->global_cells;
  double powers[GRADES + 1] = {0};  // of the cells below each grade
  GradeTotals totals[GRADES] = {0}, bad = {0};

  PetscFunctionBeginUser;
  PetscCall(SumByGrade(space, survey, totals));
  for (int g = 0; g < GRADES; g++) powers[g + 1] = powers[g] + totals[g].cells * PowerOfGrade(g);
  double least_work = WorkToBeat(space, powers[GRADES] / cells);
  *chosen = GRADES;
  for (int g = GRADES - 1; g >= LEAST_BAD_GRADE; g--) {
    Add(&bad, totals[g]);
    const double work =
        WorkOfPatches(form, bad) + WorkOfSolve((powers[g] + bad.cells * PowerOfGrade(PATCHED_GRADE)) / cells);
    if (bad.bytes > most_bytes || work >= least_work) continue;
    least_work = work;
    *chosen = g;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
