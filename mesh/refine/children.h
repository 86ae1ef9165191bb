// Which children a cell has.
#pragma once

#include "mesh/refine.h"

// Fills in the numbers of a cell's 2^dim children, from its vertices[vertex][dim].
void ChooseChildren(CurlewShape shape, const double vertices[], int numbers[8]);
