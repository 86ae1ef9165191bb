#include "solvers/cycle/mixer.h"

#include "runtime/source.h"

PetscErrorCode Mix(CurlewBackend backend, PetscBool single, int more, MixArguments args) {
  const int kind = more | (args.x ? MIX_X : 0) | (args.old ? MIX_OLD : 0) | (args.inverse ? MIX_INVERSE : 0) |
                   (args.w ? MIX_W : 0) | (args.source ? MIX_FROM_DOUBLES : 0);
  Kernel *kernel = &backend->mix_kernels[single][kind];

  PetscFunctionBeginUser;
  if (!args.size) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KernelGetFromFile(backend, "mix_kernel.h", kernel, "%s#define MIX %d\n", PrecisionLine(single), kind));
  PetscCall(KernelLaunch(backend, *kernel, ShapeForItems((args.size + MIX_BATCH - 1) / MIX_BATCH), &args));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MixFromDoubles(CurlewBackend backend, PetscBool single, PetscCount size, const double from[], void *to) {
  return Mix(backend, single, 0,
             (MixArguments){.size = size, .source = from, .source_scale = 1, .result = to, .factors[2] = 1});
}

PetscErrorCode MixToDoubles(CurlewBackend backend, PetscBool single, PetscCount size, void *from, double to[]) {
  return Mix(backend, single, MIX_TO_DOUBLES,
             (MixArguments){.size = size, .b = from, .result = to, .result_scale = 1, .factors[2] = 1});
}
