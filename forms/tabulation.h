// An element's values and derivatives at any reference points, for many sets of unknowns at once, on the host.
#pragma once

#include <curlew/element.h>

enum { MAX_GRID_LINE = CURLEW_MAX_DEGREE + 1 };

typedef struct {
  CurlewElement element;
  int size, points, rows;  // the rows are the values and then the derivatives, each at every point
  size_t most_columns;
  double *rooms;  // for each thread

  double *table;  // [row][function], unless the points are a grid
  int line;       // else their number along each axis, with tables [point][node]
  double closed[MAX_GRID_LINE * MAX_GRID_LINE], slopes[MAX_GRID_LINE * MAX_GRID_LINE],
      open[MAX_GRID_LINE * MAX_GRID_LINE];
} Tabulation;

// One thread's work. Each column is one set of unknowns, and the rows are as long as their number.
typedef struct {
  size_t columns;
  double *at_nodes;    // [function][column]
  double *at_points;   // [row][column]
  double *scratch[2];  // for a grid's partial results
} TabulationRoom;

PetscErrorCode TabulationCreate(CurlewElement element, int points, size_t most_columns, Tabulation *made);
PetscErrorCode TabulationDestroy(Tabulation *t);

PetscErrorCode TabulationSetPoints(Tabulation *t, const double reference[]);
// On a tensor cell, `line` evenly spaced points along each axis, x fastest, which allows sum factorisation. They must
// be no fewer than the element's nodes.
PetscErrorCode TabulationSetGrid(Tabulation *t, int line);

// Threads may call these two. The second goes from the nodes to the points.
TabulationRoom TabulationGetRoom(const Tabulation *t, int thread, size_t columns);
void TabulationApply(const Tabulation *t, const TabulationRoom *room);
