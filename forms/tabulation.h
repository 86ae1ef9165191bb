// An element's values and derivatives at any reference points, for many sets of unknowns at once, on the host.
#pragma once

#include <curlew/element.h>

enum { MAX_GRID_LINE = CURLEW_MAX_DEGREE + 1 };

// Each column of the two arrays is one set; their rows are as long as the columns that a call asks for.
typedef struct {
  CurlewElement element;
  int size, points, rows;  // the rows are the values and then the derivatives, each at every point
  double *at_nodes;        // [function][column]
  double *at_points;       // [row][column]

  double *table;  // [row][function], unless the points are a grid
  int line;       // else their number along each axis, with tables [point][node] and room for two partial results
  double closed[MAX_GRID_LINE * MAX_GRID_LINE], slopes[MAX_GRID_LINE * MAX_GRID_LINE],
      open[MAX_GRID_LINE * MAX_GRID_LINE];
  double *scratch[2];
} Tabulation;

PetscErrorCode TabulationCreate(CurlewElement element, int points, size_t most_columns, Tabulation *made);
PetscErrorCode TabulationDestroy(Tabulation *t);

PetscErrorCode TabulationSetPoints(Tabulation *t, const double reference[]);
// On a tensor cell, `line` evenly spaced points along each axis, x fastest, which allows sum factorisation. They must
// be no fewer than the element's nodes.
PetscErrorCode TabulationSetGrid(Tabulation *t, int line);

// From the nodes to the points.
PetscErrorCode TabulationApply(const Tabulation *t, int columns);
