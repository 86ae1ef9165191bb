// PETSc's log events, which also become NVTX ranges, and the backend's own timers, which wait for the device.
#include "runtime/runtime.h"

PetscErrorCode RegisterEvents(CurlewBackend backend) {
  static const char *const names[CURLEW_NUM_PHASES] = {"CurlewKernel", "CurlewHalo", "CurlewReduce"};

  PetscFunctionBeginUser;
  for (int phase = 0; phase < CURLEW_NUM_PHASES; phase++)
    PetscCall(PetscLogEventRegister(names[phase], PETSC_OBJECT_CLASSID, &backend->phase_events[phase]));
  PetscCall(PetscLogEventRegister("CurlewOperator", PETSC_OBJECT_CLASSID, &backend->operator_event));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewBackendSetTiming(CurlewBackend backend, PetscBool timing) {
  PetscFunctionBeginUser;
  backend->timing = timing;
  if (timing) PetscCall(PetscArrayzero(backend->info.phase_seconds, CURLEW_NUM_PHASES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewBackendSynchronize(CurlewBackend backend) {
  PetscFunctionBeginUser;
  PetscCall(backend->driver->mark(backend));
  PetscCall(backend->driver->wait(backend));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimerBegin(CurlewBackend backend, CurlewPhase phase) {
  PetscFunctionBeginUser;
  if (backend->timing) {
    PetscCall(CurlewBackendSynchronize(backend));
    backend->phase_start = MPI_Wtime();
  }
  PetscCall(PetscLogEventBegin(backend->phase_events[phase], NULL, NULL, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimerEnd(CurlewBackend backend, CurlewPhase phase) {
  PetscFunctionBeginUser;
  if (backend->timing) {
    PetscCall(CurlewBackendSynchronize(backend));
    backend->info.phase_seconds[phase] += MPI_Wtime() - backend->phase_start;
  }
  PetscCall(PetscLogEventEnd(backend->phase_events[phase], NULL, NULL, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
