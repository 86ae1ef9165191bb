// The flat list of cells that a source gives and a Mesh is made from. Cells are tied together by ids alone, and
// each carries its own coordinates, so that any of them can move to any rank and a mesh can be periodic.
#pragma once

#include "mesh/arrays.h"
#include "mesh/mesh.h"
#include "mesh/shapes.h"
#include "mesh/sort.h"
#include "mesh/vectors.h"
#include "operators/runtime/phases.h"
#include "operators/runtime/threads.h"

enum { MAX_CELL_SETS = 6 };               // three shapes, each straight or curved
enum { MAX_RANK_CELLS = INT32_MAX / 8 };  // leaves room for their entities in 32 bits
enum { WHOLE_CELL = -1 };

typedef struct {
  CurlewShape shape;
  int degree;  // of the geometry
  PetscInt cells;
  PetscInt64 *vertices;  // [cell][vertex]: ids in the whole mesh
  double *nodes;         // as in a CellBlock
  PetscInt64 *ids;       // as in a CellBlock
  bool tagged;
  int32_t *edge_tags;  // [cell][edge] if tagged: these differ between edges that have the same ends
  // If constrained, as in a CellBlock. The parent's vertices are listed like the cell's.
  bool constrained;
  uint16_t *masks;
  PetscInt64 *parent_vertices;
  double *parent_nodes;
  bool matched;
  int32_t *entities, *own_entities;  // if matched, as in a CellBlock
  // The cells in the order that they will have, or NULL. The last `straight` of those will drop to degree 1.
  PetscInt *curve, straight;
} CellSet;

static inline PetscInt CellSetFollowCurve(const CellSet *set, PetscCount place) {
  return set->curve ? set->curve[place] : (PetscInt)place;
}

// One of a set's arrays, for code that moves whole cells.
typedef struct {
  void **array;
  size_t bytes;  // of a cell
} Column;

enum { MAX_COLUMNS = 9 };

// Returns their number. The nodes come last.
int CellSetGetColumns(CellSet *set, Column columns[MAX_COLUMNS]);

typedef struct {
  int dim, number;
  char *name;  // or NULL
} GroupLabel;

// A cell in a region, or one of its facets in a surface.
typedef struct {
  int32_t cell, label;
  int32_t entity;  // of the reference cell, or WHOLE_CELL
  bool image;      // see GroupHasImage
} Member;

enum { MANY_USES = 3 };

// The vertices, edges and faces of a list's cells, numbered as the cells first touch them along the curve.
typedef struct {
  PetscInt entities;
  uint8_t *shapes;
  uint8_t *uses;           // by entity: the cells that have it as a facet, exactly if below MANY_USES
  PetscInt64 *vertex_ids;  // by entity; -1 for those that are not vertices
} Topology;

// Cells are numbered set after set. Until they are ordered, all ranks list the same sets, empty or not, and they always
// list the same labels.
typedef struct {
  const char *prefix;  // of the mesh's options; or NULL
  int dim, num_sets, num_labels;
  bool partitioned;         // the cells are on their ranks already
  bool arranged;            // the cells are on their ranks, in their blocks and along a curve already
  bool keeps_degrees;       // no cell is to be straightened
  bool twin_edges;          // the sets are tagged
  bool matched;             // so are the sets, and there is a topology
  Periodicity periodicity;  // may be known only where the cells were read
  bool *joined;             // of a periodic file, by vertex id: it stands for several nodes
  PetscInt64 lattice[2];    // the vertices along x and y, if their ids count through a box; else 0
  CellSet sets[MAX_CELL_SETS];
  Topology topology;
  GroupLabel *labels;
  PetscCount num_members, member_capacity;
  Member *members;
} CellList;

// Mixes the bits of an id, the same way on every machine (the finaliser of SplitMix64).
static inline uint64_t HashId(uint64_t id) {
  id = (id ^ (id >> 30)) * 0xbf58476d1ce4e5b9;
  id = (id ^ (id >> 27)) * 0x94d049bb133111eb;
  return id ^ (id >> 31);
}

PetscInt CellListCount(const CellList *list);
// The set that holds a cell, whose number becomes that within the set.
int CellListLocate(const CellList *list, PetscInt *cell);

BoundingBox CellListGetBounds(const CellList *list);

// The set's cells that have a joined vertex, in an array from PetscMalloc.
PetscErrorCode CellSetPickJoined(const CellSet *set, const bool joined[], PetscInt *count, Pick **cells);

// For messages: "hex at (0.5, 0.25, 1)".
typedef struct {
  char text[96];
} CellDescription;

CellDescription CellSetDescribe(const CellSet *set, PetscInt cell);

// Allocates the arrays of a new set, for the caller to fill. The ids start as the cells' places in the list.
PetscErrorCode CellListAddSet(CellList *list, CurlewShape shape, int degree, PetscInt cells, CellSet **set);
// Likewise, for cells with hanging nodes.
PetscErrorCode CellListAddConstrainedSet(CellList *list, CurlewShape shape, int degree, PetscInt cells, CellSet **set);
// Finds or adds a label, and names it unless `name` is NULL. One that is UNNUMBERED is known by its name.
PetscErrorCode CellListGetLabel(CellList *list, int dim, int number, const char name[], int *label);
PetscErrorCode CellListDropLabels(CellList *list);
PetscErrorCode CellListDropEmptySets(CellList *list);
PetscErrorCode CellListAddMember(CellList *list, Member member);
// Gives the place of so many more, for the caller to fill.
PetscErrorCode CellListAddMembers(CellList *list, PetscCount count, Member **members);
PetscErrorCode CellListDropTopology(CellList *list);
// Both are collective. The first gives the other ranks, which have no sets, empty ones like rank 0's. The second gives
// all ranks the labels that any has, in one order.
PetscErrorCode CellListBroadcastSets(MPI_Comm comm, CellList *list);
PetscErrorCode CellListShareLabels(MPI_Comm comm, CellList *list);
PetscErrorCode CellListDestroy(CellList *list);

// Finds the curve of each set that has none: a Hilbert curve through the box.
PetscErrorCode CellListFindCurves(CellList *list, BoundingBox bounds);
// Sorts each set along its curve, and gives straight cells a set of degree 1. Some sets may be left empty.
PetscErrorCode CellListOrder(CellList *list);
