// Removes from a load its part in a singular form's null space.
#pragma once

#include <petscksp.h>

#include "forms/form.h"

// What has been removed so far.
typedef struct {
  Components pieces;  // of the mesh
  double *squares;    // by piece: the squared L2 norm of the load's projection
  double *volumes;    // by piece, in H1; infinite where constants are no null vectors
} Incompatibility;

// Lets a caller refuse the load before more is spent on it. It is called after the gradient is removed, with that
// field, and after each harmonic field with NULL.
typedef struct {
  PetscErrorCode (*judge)(void *context, Vec gradient);
  void *context;
} ProjectionJudge;

PetscErrorCode IncompatibilityCreate(Mesh mesh, Incompatibility *part);
PetscErrorCode IncompatibilityDestroy(Incompatibility *part);

// As CurlewFormMakeCompatible. The judge may be empty.
PetscErrorCode RemoveIncompatible(Form form, KSP ksp, ProjectionJudge judge, Vec load, Incompatibility *part);
