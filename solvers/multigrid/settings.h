// The caller's choices for multigrid.
#pragma once

#include <curlew/multigrid.h>

extern const CurlewMultigridSettings default_multigrid_settings;

// Between PetscOptionsBegin and PetscOptionsEnd.
PetscErrorCode MultigridSettingsRead(PetscOptionItems PetscOptionsObject, CurlewMultigridSettings *settings);
