// The Krylov solver, with Curlew's defaults under PETSc's options.
#pragma once

#include <curlew/solver.h>

#include "miniapp/model/size/footprint.h"
#include "miniapp/program/report.h"
#include "miniapp/system/system.h"

// Reads PETSc's options, which override the defaults for this kind of run. The solver has no matrix yet.
PetscErrorCode KrylovCreate(MPI_Comm comm, CurlewBackend backend, const Options *options, KSP *ksp);
PetscErrorCode KrylovFindStorage(KSP ksp, Storage *storage);
// Builds the multigrid levels, or a matrix if the preconditioner needs entries, then refuses any option that is still
// unread.
PetscErrorCode KrylovSetUp(KSP ksp, System system, Report *report);

// Waits for the backend, and gives the slowest rank's time since `start`, which is on the clock of ProgressSeconds.
PetscErrorCode SecondsSince(MPI_Comm comm, CurlewBackend backend, double start, double *seconds);
