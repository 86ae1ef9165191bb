// Data on the joined sides of a periodic mesh.
#pragma once

#include "miniapp/model/model.h"

// Collective. Refuses boundary data, conductors and a given exact solution that differ between joined places.
PetscErrorCode PeriodicCheck(Model model, Mesh mesh, const Options *options);
