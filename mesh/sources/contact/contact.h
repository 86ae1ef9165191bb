// How the pieces of a mesh meet. Straight outlines suggest points to try, and the cells' exact maps decide.
#pragma once

#include "mesh/sources/contact/skin.h"

typedef enum {
  APART,
  PINCHED,   // they share a vertex, and the gap between them is no more than faceting would leave
  TOUCHING,  // face to face, to within rounding or faceting
  OVERLAPPING
} Contact;

PetscErrorCode PanelsGetContact(const Skin *skin, const Panel *a, const Panel *b, Contact *contact);
// Finds another cell that covers a point inside the panel's own, or gives -1.
PetscErrorCode SkinFindCover(const Skin *skin, const Panel *panel, PetscInt *cover);
