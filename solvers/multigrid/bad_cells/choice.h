// Which cells get patches: those whose patches make the run shorter.
#pragma once

#include "forms/form.h"
#include "mesh/cell_sizes.h"
#include "solvers/multigrid/bad_cells/cut_cells.h"
#include "solvers/multigrid/bad_cells/stretch.h"

// A cell's grade is twice the binary logarithm of its stretch, or of one that is as hard as its shape or its jump.
enum { LEAST_BAD_GRADE = 5, GRADES = 40 };

int GradeCell(CellStretch cell, Jump jump);

// By cell.
typedef struct {
  CellStretch *stretches;
  Jump *jumps;
  uint8_t *grades;
} Survey;

// If not, there is no need for a survey.
bool PatchesMayPay(Form form, CellSizes sizes);
// Collective. The least grade that is bad, or GRADES.
PetscErrorCode ChooseGrade(Form form, Survey survey, int *chosen);
