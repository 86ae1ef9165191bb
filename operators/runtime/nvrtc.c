// Compiles for a GPU, which takes the CUDA Toolkit but no GPU.
#include "runtime/compilation.h"

#ifndef CURLEW_HAVE_TOOLKIT

PetscErrorCode NvrtcCompile(PETSC_UNUSED int capability, Compilation *compilation) {
  return CompilationFail(compilation, PETSC_ERR_SUP, "Curlew was built without the CUDA Toolkit");
}

#else

#include <cuda_runtime_api.h>
#include <nvrtc.h>

#define CallNvrtc(compilation, call)                                                                                \
  do {                                                                                                              \
    const nvrtcResult status_ = (call);                                                                             \
    if (status_) return CompilationFail(compilation, PETSC_ERR_GPU, "%s: %s", #call, nvrtcGetErrorString(status_)); \
  } while (0)

// C++20 has C's designated initialisers; the default execution space lets plain C functions run on the device.
// A minimal language shortens the parsing, which NVRTC does for one program at a time.
static const char *const fixed_options[] = {
    "--std=c++20",
    "--minimal",
    "--device-as-default-execution-space",
    "--disable-warnings",
    "--ptxas-options=--verbose",
#if CUDART_VERSION >= 12090
    "--no-cache",  // NVRTC's own would only repeat ours, without the log
#endif
};
enum { FIXED_OPTIONS = PETSC_STATIC_ARRAY_LENGTH(fixed_options) };

PetscErrorCode NvrtcDescribe(int capability, Text *description) {
  int major, minor;

  PetscFunctionBeginUser;
  PetscCallExternal(nvrtcVersion, &major, &minor);
  PetscCall(TextPrint(description, "NVRTC %d.%d sm_%d", major, minor, capability));
  for (int i = 0; i < FIXED_OPTIONS; i++) PetscCall(TextPrint(description, " %s", fixed_options[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Collect(Compilation *compilation, nvrtcProgram program,
                              nvrtcResult (*get_size)(nvrtcProgram, size_t *), nvrtcResult (*get)(nvrtcProgram, char *),
                              Text *text) {
  PassError(TextDestroy(text));
  CallNvrtc(compilation, get_size(program, &text->size));
  text->capacity = text->size + 1;
  text->data = calloc(text->capacity, 1);
  if (!text->data) return PETSC_ERR_MEM;
  CallNvrtc(compilation, get(program, text->data));
  return PETSC_SUCCESS;
}

static PetscErrorCode Attempt(int capability, int attempt, Compilation *compilation, Text *log) {
  char architecture[64], definition[32];
  const char *options[2 + FIXED_OPTIONS] = {architecture, definition};
  nvrtcProgram program;

  (void)snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d", capability);
  (void)snprintf(definition, sizeof definition, "-DATTEMPT=%d", attempt);
  memcpy(options + 2, fixed_options, sizeof fixed_options);
  CallNvrtc(compilation, nvrtcCreateProgram(&program, compilation->source.data, "generated", 0, NULL, NULL));
  const nvrtcResult result = nvrtcCompileProgram(program, PETSC_STATIC_ARRAY_LENGTH(options), options);
  PassError(Collect(compilation, program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, log));
  if (!result) PassError(Collect(compilation, program, nvrtcGetCUBINSize, nvrtcGetCUBIN, &compilation->binary));
  CallNvrtc(compilation, nvrtcDestroyProgram(&program));
  if (result == NVRTC_ERROR_COMPILATION) return CompilationBlameSource(compilation, log->data);
  if (result)
    return CompilationFail(compilation, PETSC_ERR_GPU, "NVRTC cannot compile for sm_%d: %s", capability, log->data);
  return PETSC_SUCCESS;
}

// The log has a line "56 bytes stack frame, 60 bytes spill stores, ...". The frame also holds arrays, such as that of a
// sine's argument reduction, which more registers would not remove.
static long CountSpilledBytes(const char log[]) {
  const char *words = log ? strstr(log, " bytes stack frame,") : NULL, *frame = words;
  if (!words) return 0;
  while (frame > log && frame[-1] != ' ') frame--;
  return PetscMin(strtol(frame, NULL, 10), strtol(strchr(words, ',') + 1, NULL, 10));
}

PetscErrorCode NvrtcCompile(int capability, Compilation *compilation) {
  enum { HARMLESS_SPILL = 32 };
  PetscErrorCode error;
  Text log = {0};
  int attempt = 0;

  do error = Attempt(capability, attempt, compilation, &log);
  while (!error && ++attempt < compilation->attempts && CountSpilledBytes(log.data) > HARMLESS_SPILL);
  PassError(TextDestroy(&log));
  return error;
}

#endif
