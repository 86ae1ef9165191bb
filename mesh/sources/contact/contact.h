// How the pieces of a mesh meet. Straight outlines suggest points to try, and the cells' exact maps decide.
#pragma once

#include "mesh/sources/contact/skin.h"

typedef enum {
  APART,
  PINCHED,     // they share a vertex, and the gap between them is no more than faceting would leave
  TOUCHING,    // face to face, to within rounding or faceting
  CROSSING,    // one enters the other's cell from the side
  OVERLAPPING  // face to face, and deeper than faceting explains
} Contact;

PetscErrorCode PanelsGetContact(const Skin *skin, const Panel *a, const Panel *b, Contact *contact);
// Whether a point inside the panel's cell would be in no other, if all were straight. This looks only at the skin.
PetscErrorCode SkinSeemsExposed(const Skin *skin, const Panel *panel, bool *exposed);
// Searches all cells for another that holds that point, or gives -1.
PetscErrorCode SkinFindCover(const Skin *skin, const Panel *panel, PetscInt *cover);
