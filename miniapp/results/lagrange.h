// VTK's Lagrange cells: evenly spaced nodes, in the order of file version 2.2.
#pragma once

#include <curlew/element.h>

enum { MAX_LAGRANGE_NODES = (CURLEW_MAX_DEGREE + 1) * (CURLEW_MAX_DEGREE + 1) * (CURLEW_MAX_DEGREE + 1) };

typedef struct {
  uint8_t type;
  int count;
  double points[3 * MAX_LAGRANGE_NODES];  // [count][dim], in the reference cell
  int mirrored[MAX_LAGRANGE_NODES];       // the nodes in the order that turns the cell inside out
} LagrangeCell;

void LagrangeCellMake(CurlewShape shape, int degree, LagrangeCell *cell);
