// The Krylov solver, with Curlew's defaults under PETSc's options.
#pragma once

#include <curlew/multigrid.h>

#include "miniapp/program/report.h"
#include "miniapp/system/system.h"

// Reads the options, which may override the preconditioner given here. The solver has no matrix yet.
PetscErrorCode KrylovCreate(MPI_Comm comm, CurlewBackend backend, PCType preconditioner, KSP *ksp);
// Builds the multigrid levels, or a matrix if the preconditioner needs entries.
PetscErrorCode KrylovBuild(KSP ksp, System system);
// The same, which then refuses any option that is still unread, and describes the solver in the report.
PetscErrorCode KrylovSetUp(KSP ksp, System system, Report *report);
// NULL for any other preconditioner.
PetscErrorCode KrylovGetMultigrid(KSP ksp, PC *multigrid);
// Makes long solves give signs of life.
PetscErrorCode KrylovShowProgress(KSP ksp);
// A method that asks for what the operator lacks is refused as bad input.
PetscErrorCode KrylovSolve(KSP ksp, Vec load, Vec solution);

// Waits for the backend, and gives the slowest rank's time since `start`, which is on the clock of ProgressSeconds.
PetscErrorCode SecondsSince(MPI_Comm comm, CurlewBackend backend, double start, double *seconds);
