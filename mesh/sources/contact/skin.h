// The boundary of the space that the cells fill, as panels in a tree, and how they meet. Straight outlines suggest
// points to try, and the cells' exact maps decide.
#pragma once

#include "mesh/sources/contact/box_tree.h"
#include "mesh/sources/contact/cell_map.h"
#include "mesh/topology/topology.h"

// A side of a cell with no other cell against it.
typedef struct {
  const CellMap *map;
  PetscInt cell, cell_in_set;
  const int32_t *cell_entities;
  int side, count;
  int32_t vertices[4];   // entities of the topology, by corner
  CellPoint corners[4];  // anticlockwise from outside
  HalfSpace plane;
  HalfSpace walls[MAX_SIDES];  // the planes of all its cell's sides
  CellPoint centre;            // of its cell's vertices
  double area, size;
  double thickness;  // of its cell
  double bulge;      // the most by which it leaves its corners' polygon
  double tolerance;  // within which another panel touches it
  double noise;      // the rounding in a coordinate
  bool intended;     // it is in a surface, or periodic
} Panel;

typedef struct {
  const CellList *list;
  CellMap maps[MAX_CELL_SETS];
  PetscCount count;
  Panel *panels;  // in the order of their cells
  BoxNode *tree;
} Skin;

// Periodic sides are part of the skin, which closes it.
PetscErrorCode SkinCreate(const CellList *list, const int8_t handedness[], Skin *skin);
PetscErrorCode SkinDestroy(Skin *skin);
// For the panels that may meet this one.
BoxSearch SkinSearchNear(const Skin *skin, const Panel *panel);

// A bit for each corner of a that b has too.
unsigned PanelFindSharedCorners(const Panel *a, const Panel *b);

typedef enum {
  APART,
  PINCHED,     // they share a vertex, and the gap between them is no more than faceting would leave
  TOUCHING,    // face to face, to within rounding or faceting
  CROSSING,    // one enters the other's cell from the side
  OVERLAPPING  // face to face, and deeper than faceting explains
} Contact;

// If not, they are apart. This needs no exact map, so any thread may ask.
bool PanelsMayMeet(const Panel *a, const Panel *b);
PetscErrorCode PanelsGetContact(const Skin *skin, const Panel *a, const Panel *b, Contact *contact);
// Whether a point inside the panel's cell would be in no other, if all were straight. This looks only at the skin.
bool SkinSeemsExposed(const Skin *skin, const Panel *panel);
// Searches all cells for another that holds that point, or gives -1.
PetscErrorCode SkinFindCover(const Skin *skin, const Panel *panel, PetscInt *cover);
