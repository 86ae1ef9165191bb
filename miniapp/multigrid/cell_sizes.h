// How thin and how distorted a mesh's cells are.
#pragma once

#include "mesh/mesh.h"

// Over all ranks, from the cells' vertices.
typedef struct {
  double least_width;
  double mean_stretch;  // a cell's longest edge over its least height, at its worst corner
} CellSizes;

PetscErrorCode MeasureCells(Mesh mesh, CellSizes *sizes);

// Which of a cell's geometry nodes is each vertex.
PetscErrorCode FindVertexNodes(const CellBlock *block, int *nodes_a_cell, int vertex_nodes[CURLEW_MAX_VERTICES]);
