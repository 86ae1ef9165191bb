// What the mesh tests share. Counts and measures are those of the whole mesh.
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "mesh/mesh.h"

// cmocka needs the headers above.
#include <cmocka.h>

#define OK(call) assert_int_equal((call), PETSC_SUCCESS)

// The call must refuse its input on this rank, with a message that holds the words.
#define ASSERT_REFUSED(call, words) (BeginRefusal(), EndRefusal((call), (words)))

void BeginRefusal(void);
void EndRefusal(PetscErrorCode code, const char words[]);

// Runs cmocka's tests between PETSc's start and end.
int RunTests(int argc, char **argv, const struct CMUnitTest tests[], size_t count);

// Asserts what mesh.h promises of any mesh.
void AssertValid(Mesh mesh);
void AssertNear(double actual, double expected, double tolerance);

PetscInt64 CountEntities(Mesh mesh, int dim);
PetscInt64 CountMembers(Mesh mesh, const Group *group);
PetscInt64 CountCurvedCells(Mesh mesh);
// Of a region, or of all cells if it is NULL.
double Volume(Mesh mesh, const Group *region);
// A cell's map at a reference point, then its derivatives along each axis. `element` is that of the geometry.
void MapPoint(const CellBlock *block, PetscInt cell, CurlewElement element, const double point[], double image[4][3]);
// The position of a vertex of a cell.
void GetVertex(const CellBlock *block, PetscInt cell, int vertex, double x[3]);
// Asserts that the vertices of a surface's facets all have this coordinate.
void AssertInPlane(Mesh mesh, const Group *surface, int axis, double position);
