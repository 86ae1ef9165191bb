// How errors end the program: bad input with one message, and any error on all ranks.
#pragma once

#include <petscsys.h>

typedef enum { STATUS_DONE, STATUS_FAILED, STATUS_BAD_INPUT } ExitStatus;

// After MPI_Init, and before any other call here.
PetscErrorCode FailureStart(void);
// PetscInitialize, with errors left to this file.
PetscErrorCode FailureStartPetsc(int *argc, char ***argv);

// Until it is called with NULL, what PETSc objects to counts as bad input in `subject`, such as "the solver options".
// Bad input gets the case file and line of that subject if it is an option, or else of the options that it mentions.
void FailureBlame(const char subject[]);
#define CallBlaming(subject, ...) \
  do {                            \
    FailureBlame(subject);        \
    PetscCall(__VA_ARGS__);       \
    FailureBlame(NULL);           \
  } while (0)

// Raises bad input before PetscInitialize, when PETSc would drop the message.
PetscErrorCode FailureRefuse(const char format[], ...) PETSC_ATTRIBUTE_FORMAT(1, 2);

// Collective. Gives all ranks the reason of the first whose own is not NULL, or else an empty one.
PetscErrorCode FailureShareReason(MPI_Comm comm, const char own[], int size, char reason[]);
// Collective. Takes the outcome of a call that is not, and raises the bad input that any rank met in it on all.
PetscErrorCode FailureShare(MPI_Comm comm, PetscErrorCode error);

// Reports the error that reached main. Returns only if all ranks met bad input; otherwise it aborts them.
ExitStatus FailureConclude(void);
