// Solves on ever finer meshes, and compares the orders at which the errors fall with the theory's.
#pragma once

#include "miniapp/study/run.h"

// The report is that of the finest mesh, with all of them under "levels".
PetscErrorCode Verify(const Launch *launch, const Options *options, bool *passed);
