// How errors end the program: bad input with one message, and any error on all ranks.
#pragma once

#include <petscsys.h>

typedef enum { STATUS_DONE, STATUS_FAILED, STATUS_BAD_INPUT } ExitStatus;

// Collective, between MPI_Init and PetscInitialize.
PetscErrorCode FailureInstallHandler(void);

// Until it is called with NULL, what PETSc objects to counts as bad input in `subject`, such as "the solver options".
void FailureBlame(const char subject[]);

// Reports the error that reached main. Returns only if all ranks met bad input; otherwise it aborts them.
ExitStatus FailureConclude(void);
