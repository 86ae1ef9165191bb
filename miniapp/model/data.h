// Data by region or by surface: EXPR, or NAME=EXPR;NAME=EXPR.
#pragma once

#include "mesh/mesh.h"
#include "miniapp/expression/expression.h"

typedef struct {
  const Group *group;  // NULL for everywhere
  Expression value[3];
  Excerpt given;  // as the user wrote the value; without a text if it is a default
} Piece;

// Where pieces overlap, the later one holds.
typedef struct {
  const char *option;
  int size;  // of a value
  int count;
  Piece *pieces;
  int *holders;  // see DataFindPiece
} Data;

typedef PetscErrorCode GroupFinder(Mesh mesh, const char name[], const Group **group);

PetscErrorCode DataAppend(Data *data, const Group *group, const Expression value[]);
// Appends the pieces of a text.
PetscErrorCode DataParse(Data *data, const char text[], Graph graph, const Expression xyz[3], Mesh mesh,
                         GroupFinder *find);
// Appends the surfaces of NAME,NAME=EXPR,... One without an expression gets zero; data of size 0 take none.
PetscErrorCode DataParseSurfaces(Data *data, const char text[], Graph graph, const Expression xyz[3], Mesh mesh);
PetscErrorCode DataDestroy(Data *data);

bool ExpressionsAreZero(int size, const Expression value[]);
bool DataIsZero(const Data *data);

// The rest is for data by region, whose first piece holds everywhere.

// The data as one expression, in which `piece` stands for the index of the piece that holds.
void DataSelect(const Data *data, Graph graph, Expression piece, Expression value[]);
// After the last piece was appended.
PetscErrorCode DataMarkCells(Data *data, Mesh mesh);

// That index, in a cell.
static inline int DataFindPiece(const Data *data, PetscCount cell) {
  return data->holders ? data->holders[cell] : 0;
}
