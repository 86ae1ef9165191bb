// The parts of the coarse solver. Each sets the method of a KSP that already has its matrix.
#pragma once

#include "miniapp/multigrid/coarse/hierarchy.h"

// A product with the inverse, which is one kernel on a GPU. The matrix may be singular.
PetscErrorCode UseInverse(KSP ksp);
// Chebyshev steps on Jacobi's method, or on the additive form of Hiptmair's if the stage has a gradient.
PetscErrorCode UseSmoother(KSP ksp, const Settings *settings, const Stage *stage);
// A V-cycle on these stages. The caller chooses the method of the last, whose KSP it gets.
PetscErrorCode UseCycle(KSP ksp, const Settings *settings, int count, const Stage stages[], KSP *last);
// A cycle of GAMG, or the inverse of a small matrix.
PetscErrorCode UseAlgebraicMultigrid(KSP ksp, const Settings *settings);
// Hiptmair and Xu's cycle for edge elements on this mesh, or hypre's if the options choose it.
PetscErrorCode UseAuxiliarySpaces(KSP ksp, const Settings *settings, System system, Mesh mesh, const Stage *stage);

// A fixed number of steps on the preconditioner that it has, aimed at eigenvalues from the largest down to 1 / range of
// it.
PetscErrorCode UseChebyshev(KSP ksp, const Stage *stage, PetscInt steps, double range);
// A zero stays zero.
PetscErrorCode CreateInverseDiagonal(Mat matrix, Vec *inverse);
// The preconditioner becomes a product with this matrix, which it takes over.
PetscErrorCode PreconditionByProduct(KSP ksp, Mat *inverse);
