// What the files of this folder share.
#pragma once

#include "mesh/cells/geometry.h"
#include "mesh/refine.h"

// Both are collective. The first marks the cells that balance the others.
PetscErrorCode BalanceMarks(Mesh mesh, bool marked[]);
// Flags by entity those that some cell of the fine mesh will have as its own: finer cells hang on them.
PetscErrorCode FindSurvivors(Mesh mesh, const bool marked[], int survives[]);

// Each cell offers an id for the centre of each of its own entities, above all that are in use, and the lowest offer
// holds. That depends neither on the partition nor on the entity's vertices. A hanging vertex keeps its id.
typedef struct {
  PetscInt64 first, *by_entity;  // the array is from PetscMalloc
} Centres;

// Collective.
PetscErrorCode CentresCreate(Mesh mesh, Centres *centres);
// Those of a cell's own entities, and then of its inside.
void CentresOfCell(const Centres *centres, const CellBlock *block, PetscInt cell,
                   PetscInt64 ids[CURLEW_MAX_ENTITIES + 1]);

// Fills in the numbers of a cell's 2^dim children, from its geometry nodes.
void ChooseChildren(CurlewShape shape, const double nodes[], int numbers[8]);

// Until the mesh is made, a fine cell's id holds its parent, among this rank's cells, and its child number.
enum { CHILD_CODES = MAX_CHILD_NUMBERS - UNCUT };

static inline PetscInt64 DescentEncode(PetscInt parent, int child) {
  return (PetscInt64)parent * CHILD_CODES + child - UNCUT;
}

static inline int32_t DescentGetParent(PetscInt64 id) {
  return (int32_t)(id / CHILD_CODES);
}

static inline int DescentGetChild(PetscInt64 id) {
  return (int)(id % CHILD_CODES) + UNCUT;
}

// A child of any cell in one block.
typedef struct {
  Child child;
  NodeMap to_nodes;
} ChildPattern;

// Fills the sets of a list with the children of a mesh's cells, parent after parent.
typedef struct {
  Mesh mesh;
  CellList *list;
  Centres centres;
  ChildPattern (*patterns)[CHILD_CODES];  // [block][child number - UNCUT]
  PetscInt firsts[MAX_CELL_SETS];         // by set: its first cell in the list
  // The children of cell c are the list's cells places[starts[c]] to places[starts[c + 1] - 1].
  int32_t *starts, *places;
} Refiner;

// The children so far, by set and in all.
typedef struct {
  PetscInt filled[MAX_CELL_SETS], added;
} ChildCounts;

// Collective.
PetscErrorCode RefinerCreate(Mesh mesh, CellList *list, Refiner *refiner);
// Adds a child of cell c in block b to set s, and returns its place there. `centres` is from CentresOfCell.
size_t RefinerAddChild(const Refiner *refiner, ChildCounts *counts, int b, PetscInt c, const PetscInt64 centres[],
                       int number, int s);
// Gives the children their parents' groups, and destroys the refiner.
PetscErrorCode RefinerFinish(Refiner *refiner);

// Collective. Makes a mesh of a refiner's list, which has its lineage and owns the old mesh. If the list is arranged,
// every cell was cut and its children stay; else those of marked[cell] were, and the mesh is partitioned anew.
PetscErrorCode MeshReplaceWithFiner(CellList *list, const bool marked[], Mesh *mesh);
