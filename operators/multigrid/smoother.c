#include "multigrid/smoother.h"

static PetscErrorCode MultiplyIntoW(Smoother *smoother) {
  const Update update = smoother->w_cleared ? OVERWRITE_ZEROED : OVERWRITE;
  smoother->w_cleared = PETSC_FALSE;
  return DistributedMultiply(smoother->distributed,
                             (Product){smoother->x, smoother->w, update, smoother->single, NULL});
}

PetscErrorCode SmootherFindResidual(Smoother *smoother) {
  const MixArguments args = {
      .size = smoother->size, .b = smoother->b, .w = smoother->w, .result = smoother->w, .factors[2] = 1};

  PetscFunctionBeginUser;
  PetscCall(MultiplyIntoW(smoother));
  PetscCall(Mix(smoother->mixer, smoother->single, 0, args));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The three-term recurrence: each step is one product and one pass, which also clears w for the next product.
PetscErrorCode Smooth(Smoother *smoother, PetscBool from_zero, Boundary boundary) {
  // The estimate is from below, and an eigenvalue above the interval would be amplified.
  const double upper = 1.1 * smoother->largest_eigenvalue, lower = upper / smoother->given.range;
  const double centre = (upper + lower) / 2, radius = (upper - lower) / 2;
  double rho = radius / centre;

  PetscFunctionBeginUser;
  for (int step = 0; step < smoother->given.steps; step++) {
    const PetscBool has_x = step || !from_zero, leaves = boundary.result && step + 1 == smoother->given.steps;
    const double next_rho = step ? 1 / (2 * centre / radius - rho) : rho, momentum = step ? next_rho * rho : 0;
    if (has_x) PetscCall(MultiplyIntoW(smoother));
    const MixArguments args = {.size = smoother->size,
                               .zeroed = smoother->w_cleared ? 0 : smoother->distributed->first_private,
                               .x = has_x ? smoother->x : NULL,
                               .old = step > (int)from_zero ? smoother->old : NULL,
                               .inverse = smoother->inverse,
                               .w = has_x ? smoother->w : NULL,
                               .b = smoother->b,
                               .result = leaves ? boundary.result : smoother->old,
                               .cleared = smoother->w,
                               .source = step ? NULL : boundary.source,
                               .factors = {1 + momentum, -momentum, step ? 2 * next_rho / radius : 1 / centre},
                               .source_scale = boundary.scale,
                               .result_scale = leaves ? 1 / boundary.scale : 0};
    PetscCall(Mix(smoother->mixer, smoother->single, leaves ? MIX_TO_DOUBLES : 0, args));
    smoother->w_cleared = PETSC_TRUE;
    void *newest = smoother->old;
    smoother->old = smoother->x;
    smoother->x = newest;
    rho = next_rho;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherCreateVectors(Smoother *smoother, PetscBool single) {
  void **const vectors[] = {&smoother->b, &smoother->x, &smoother->old, &smoother->w, &smoother->inverse};
  const double *inverse;

  PetscFunctionBeginUser;
  smoother->single = single;
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++)
    PetscCall(CurlewAllocate(smoother->mixer->backend, smoother->size * NumberBytes(single), vectors[v]));
  PetscCall(VecGetArrayReadAndMemType(smoother->inverse_diagonal, &inverse, NULL));
  PetscCall(MixFromDoubles(smoother->mixer, single, smoother->size, inverse, smoother->inverse));
  PetscCall(VecRestoreArrayReadAndMemType(smoother->inverse_diagonal, &inverse));
  PetscCall(VecDestroy(&smoother->inverse_diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherDestroy(Smoother *smoother) {
  void **const vectors[] = {&smoother->b, &smoother->x, &smoother->old, &smoother->w, &smoother->inverse};

  PetscFunctionBeginUser;
  if (!smoother->mixer) PetscFunctionReturn(PETSC_SUCCESS);
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++)
    PetscCall(CurlewFree(smoother->mixer->backend, vectors[v]));
  PetscCall(VecDestroy(&smoother->inverse_diagonal));
  PetscCall(MatDestroy(&smoother->given.matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}
