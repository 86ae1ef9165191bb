// Compiles for a GPU, which takes the CUDA Toolkit but no GPU.
#include "runtime/runtime.h"

#ifndef CURLEW_HAVE_TOOLKIT

PetscErrorCode NvrtcCompile(PETSC_UNUSED int capability, PETSC_UNUSED const char source[], PETSC_UNUSED Text *binary,
                            PETSC_UNUSED Text *log) {
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP, "Curlew was built without the CUDA Toolkit");
}

#else

#include <nvrtc.h>

#define CallNvrtc(call)                                                                   \
  do {                                                                                    \
    const nvrtcResult status_ = (call);                                                   \
    PetscCheck(status_ == NVRTC_SUCCESS, PETSC_COMM_SELF, PETSC_ERR_GPU, "%s: %s", #call, \
               nvrtcGetErrorString(status_));                                             \
  } while (0)

// C++20 has C's designated initialisers; the default execution space lets plain C functions run on the device.
#define OPTIONS "--std=c++20", "--device-as-default-execution-space", "--disable-warnings"

PetscErrorCode NvrtcDescribe(int capability, Text *description) {
  int major, minor;

  PetscFunctionBeginUser;
  CallNvrtc(nvrtcVersion(&major, &minor));
  PetscCall(TextPrint(description, "NVRTC %d.%d sm_%d %s %s %s", major, minor, capability, OPTIONS));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Collect(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                              nvrtcResult (*get)(nvrtcProgram, char *), Text *text) {
  size_t size;
  char *bytes;

  PetscFunctionBeginUser;
  CallNvrtc(get_size(program, &size));
  PetscCall(PetscMalloc1(size, &bytes));
  CallNvrtc(get(program, bytes));
  PetscCall(TextAppend(text, bytes, size));
  PetscCall(PetscFree(bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NvrtcCompile(int capability, const char source[], Text *binary, Text *log) {
  char architecture[64];
  const char *const options[] = {architecture, OPTIONS};
  nvrtcProgram program;

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d", capability));
  CallNvrtc(nvrtcCreateProgram(&program, source, "generated", 0, NULL, NULL));
  const nvrtcResult compiled = nvrtcCompileProgram(program, PETSC_STATIC_ARRAY_LENGTH(options), options);
  PetscCall(Collect(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, log));
  if (compiled == NVRTC_SUCCESS) PetscCall(Collect(program, nvrtcGetCUBINSize, nvrtcGetCUBIN, binary));
  CallNvrtc(nvrtcDestroyProgram(&program));
  PetscCheck(compiled == NVRTC_SUCCESS || compiled == NVRTC_ERROR_COMPILATION, PETSC_COMM_SELF, PETSC_ERR_GPU,
             "NVRTC cannot compile for sm_%d: %s", capability, log->data);
  PetscFunctionReturn(PETSC_SUCCESS);
}

#endif
