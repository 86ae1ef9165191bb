// VTK's Lagrange cells: evenly spaced nodes, in the order of file version 1.0. From version 2.1 on, a hex's last two
// edges change places; VTK does that itself as it reads.
#pragma once

#include <curlew/element.h>

enum { MAX_LAGRANGE_NODES = (CURLEW_MAX_DEGREE + 1) * (CURLEW_MAX_DEGREE + 1) * (CURLEW_MAX_DEGREE + 1) };

typedef struct {
  uint8_t type;
  int degree, count;
  double points[3 * MAX_LAGRANGE_NODES];  // [count][dim], in the reference cell, x fastest
  int order[2][MAX_LAGRANGE_NODES];       // the points as VTK lists them, and so that the cell turns inside out
} LagrangeCell;

void LagrangeCellMake(CurlewShape shape, int degree, LagrangeCell *cell);
