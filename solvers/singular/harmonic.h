// The harmonic fields along which a source has a part: those of holes, of periods and of separate Dirichlet surfaces.
#pragma once

#include "solvers/singular/gradients.h"

enum { MAX_HARMONIC_FIELDS = 100 };

// Orthonormal in L2.
typedef struct {
  int count;
  Vec fields[MAX_HARMONIC_FIELDS];
} HarmonicBasis;

typedef struct {
  Gradients *gradients;
  const Components *pieces;
  Form tame;         // has the form's null space, but alpha = 1 and a moderate beta
  KSP ksp;           // for that
  Mat prolongation;  // from the tame form, if its degree is lower
  double tolerance;
  bool finished;
  // The fields found so far. Those that are subtracted pass through conductors, and have no divergence anywhere. Those
  // of the null space, which measure the share, vanish in conductors; without any, this second basis stays empty.
  HarmonicBasis passing, null;
  Vec original;  // the source before anything was removed
} HarmonicSearch;

// It is finished at once where the mesh can have none.
PetscErrorCode HarmonicSearchCreate(Gradients *gradients, const Components *pieces, Vec original,
                                    HarmonicSearch *search);
PetscErrorCode HarmonicSearchDestroy(HarmonicSearch *search);

// Removes one more field from a source with no divergence, and adds the squared norm of that part to squares[piece].
// Or it finds that none is left.
PetscErrorCode HarmonicSearchRemoveNext(HarmonicSearch *search, Vec source, double squares[]);
