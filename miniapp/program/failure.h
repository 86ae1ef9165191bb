// How errors end the program: bad input with one message, and any error on all ranks.
#pragma once

#include <petscsys.h>

typedef enum { STATUS_DONE, STATUS_FAILED, STATUS_BAD_INPUT } ExitStatus;

// After MPI_Init: PetscInitialize, with errors left to this file.
PetscErrorCode FailureStartPetsc(int *argc, char ***argv);

// Until it is called with NULL, what PETSc objects to counts as bad input in `subject`, such as "the solver options".
void FailureBlame(const char subject[]);

// Collective. Gives all ranks the reason of the first whose own is not NULL, or else an empty one.
PetscErrorCode FailureShareReason(MPI_Comm comm, const char own[], int size, char reason[]);
// Collective. Takes the outcome of a call that is not, and raises the bad input that any rank met in it on all.
PetscErrorCode FailureShare(MPI_Comm comm, PetscErrorCode error);

// Reports the error that reached main. Returns only if all ranks met bad input; otherwise it aborts them.
ExitStatus FailureConclude(void);
