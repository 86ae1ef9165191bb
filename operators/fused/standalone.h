// A basis or a QFunction applied on its own is a fused kernel with the other steps left out.
#pragma once

#include <petscsys.h>

// What an object keeps between such calls.
typedef struct Standalone *Standalone;

PetscErrorCode StandaloneDestroy(Standalone *standalone);
