// Operators over all of a rank's cells or a surface's facets, from a QFunction and the meanings of its parameters.
#pragma once

#include "forms/field.h"

// What a QFunction's parameter of this name stands for: a field, which must outlive the operator, or else the
// position, the normal or the space's functions in the operator's x or y.
typedef struct {
  const char *name;
  CurlewEvaluation evaluation;
  Field field;
} Binding;

enum { MAX_BINDINGS = CURLEW_MAX_COEFFICIENTS + 6 };

// The operator acts on local vectors, [owned | ghosts | fixed].
PetscErrorCode BindOperator(Discretization discretization, CurlewQFunction qfunction, int count,
                            const Binding bindings[], CurlewOperator *op);
// y = A x. Either may be NULL if nothing on its side is bound to the space.
PetscErrorCode ApplyToLocalVectors(CurlewOperator op, Vec x, Vec y);
// y += A x. For a few products this costs less, since it need not find the entries that have one writer.
PetscErrorCode AddToLocalVector(CurlewOperator op, Vec x, Vec y);
// Starts to compile the kernels of those two.
PetscErrorCode RequestLocalProducts(CurlewOperator op);
// Collective, and just before one of them: the ranks share the kernels that have been asked for.
PetscErrorCode ShareLocalProducts(CurlewOperator op, MPI_Comm comm);
