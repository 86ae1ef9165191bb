#include "exchange/halo.h"

#include "exchange/halo_kernels.h"
#include "exchange/trial.h"
#include "runtime/launch.h"
#include "runtime/phases.h"

static PetscErrorCode Build(Transport transport, const Pattern *pattern, Halo halo) {
  CurlewBackend backend = transport->backend;
  const PetscInt shared = CountNumbers(pattern->users), ghosts = CountNumbers(pattern->owners);
  bool in_order = true;

  PetscFunctionBeginUser;
  *halo = (struct Halo){.transport = transport, .owners = pattern->owners, .users = pattern->users};
  PetscCall(PetscMalloc1(halo->owners.count + halo->users.count, &halo->requests));
  PetscCall(UploadIndices(backend, shared, pattern->shared, &halo->shared));
  PetscCall(CurlewAllocate(backend, shared * sizeof(double), &halo->of_users));
  PetscCall(PlacesCreate(backend, shared, pattern->shared, &halo->places));
  for (PetscInt g = 0; g < ghosts; g++) in_order &= pattern->ghosts[g] == g;
  if (!in_order) PetscCall(UploadIndices(backend, ghosts, pattern->ghosts, &halo->ghosts));
  if (!in_order) PetscCall(CurlewAllocate(backend, ghosts * sizeof(double), &halo->of_owners));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloCreate(Transport transport, PetscSF sf, Halo *created) {
  const bool loopback = transport->info.loopback.neighbours;
  Pattern pattern;
  Halo halo;

  PetscFunctionBeginUser;
  PetscCall(PatternCreate(sf, transport->info.loopback, &pattern));
  PetscCall(PetscNew(&halo));
  *created = halo;
  PetscCall(Build(transport, &pattern, halo));
  if (!transport->tried) CallPhase("trying the transports", TryTransports(transport, &pattern));
  for (int k = 0; k < 2 && loopback; k++)
    PetscCall(CurlewAllocate(transport->backend, CountNumbers(halo->owners) * sizeof(double), &halo->phantoms[k]));
  PetscCall(PetscSFDestroy(&pattern.sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloDestroy(Halo *handle) {
  Halo halo = *handle;

  PetscFunctionBeginUser;
  if (!halo) PetscFunctionReturn(PETSC_SUCCESS);
  void *const arrays[] = {&halo->shared,    &halo->ghosts,      &halo->of_users,
                          &halo->of_owners, &halo->phantoms[0], &halo->phantoms[1]};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++)
    PetscCall(CurlewFree(halo->transport->backend, arrays[a]));
  PetscCall(PlacesDestroy(halo->transport->backend, &halo->places));
  PetscCall(MessagesDestroy(&halo->owners));
  PetscCall(MessagesDestroy(&halo->users));
  PetscCall(PetscFree(halo->requests));
  PetscCall(PetscFree(*handle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloStartFill(Halo halo, Stream stream, bool single, const void *owned, void *ghosts) {
  CurlewBackend backend = halo->transport->backend;

  PetscFunctionBeginUser;
  if (halo->phantoms[0]) ghosts = halo->phantoms[0];
  halo->unpacked = halo->ghosts ? ghosts : NULL;
  CallOnStream(backend, stream,
               RUN(backend, PackNumber, CountNumbers(halo->users), single, halo->shared, owned, halo->of_users));
  PetscCall(
      TransportStart(halo->transport, (Exchange){stream, NumberBytes(single), halo->users, halo->owners, halo->of_users,
                                                 halo->ghosts ? halo->of_owners : ghosts, halo->requests}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloStartReturn(Halo halo, Stream stream, bool single, void *ghosts) {
  CurlewBackend backend = halo->transport->backend;

  PetscFunctionBeginUser;
  if (halo->phantoms[1]) ghosts = halo->phantoms[1];
  halo->unpacked = NULL;
  if (halo->ghosts)
    CallOnStream(backend, stream,
                 RUN(backend, PackNumber, CountNumbers(halo->owners), single, halo->ghosts, ghosts, halo->of_owners));
  PetscCall(TransportStart(halo->transport,
                           (Exchange){stream, NumberBytes(single), halo->owners, halo->users,
                                      halo->ghosts ? halo->of_owners : ghosts, halo->of_users, halo->requests}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloFinish(Halo halo) {
  CurlewBackend backend = halo->transport->backend;
  const Exchange *exchange = &halo->transport->pending;

  PetscFunctionBeginUser;
  PetscCall(TransportFinish(halo->transport));
  if (halo->unpacked)
    CallOnStream(backend, exchange->stream,
                 RUN(backend, UnpackNumber, CountNumbers(halo->owners), exchange->unit == sizeof(float), halo->ghosts,
                     halo->of_owners, halo->unpacked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloAddReturned(Halo halo, bool single, void *ghosts, void *owned) {
  ArrivalArguments args = {.places = halo->places,
                           .arrived = halo->of_users,
                           .owned = owned,
                           .num_ghosts = (int)CountNumbers(halo->owners),
                           .ghost_indices = halo->ghosts,
                           .ghosts = halo->phantoms[1] ? halo->phantoms[1] : ghosts};

  return PrebuiltRun(halo->transport->backend, single ? &AddArrivedFloats : &AddArrivedDoubles,
                     PetscMax(args.places.count, args.num_ghosts), 0, &args);
}

PetscErrorCode HaloFill(Halo halo, bool single, const void *owned, void *ghosts) {
  PetscFunctionBeginUser;
  PetscCall(HaloStartFill(halo, MAIN_STREAM, single, owned, ghosts));
  PetscCall(HaloFinish(halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloReturn(Halo halo, bool single, void *ghosts, void *owned) {
  PetscFunctionBeginUser;
  PetscCall(HaloStartReturn(halo, MAIN_STREAM, single, ghosts));
  PetscCall(HaloFinish(halo));
  PetscCall(HaloAddReturned(halo, single, ghosts, owned));
  PetscFunctionReturn(PETSC_SUCCESS);
}
