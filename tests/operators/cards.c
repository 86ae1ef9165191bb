// GPUs that the compiler does not know. The one that is there pretends to be such a card.
#include "runtime/runtime.h"
#include "support/harness.h"

static const char source[] =
    "struct Arguments { double *y; };\n"
    "extern \"C\" __global__ void CurlewKernel(Arguments args) { args.y[threadIdx.x] = 3 + threadIdx.x; }\n";

static PetscErrorCode Compile(int capability, Compilation *compilation) {
  *compilation = (Compilation){.attempts = 1};
  OK(TextPrint(&compilation->source, "%s", source));
  compilation->error = NvrtcCompile(capability, compilation);
  OK(TextDestroy(&compilation->source));
  return compilation->error;
}

static void AKnownCardGetsMachineCode(void **state) {
  (void)state;
  Compilation compilation;
  OK(Compile(86, &compilation));
  assert_memory_equal(compilation.binary.data, "\177ELF", 4);
  OK(TextDestroy(&compilation.binary));
}

static void AnUnknownCardGetsPtxOfItsGeneration(void **state) {
  (void)state;
  Compilation compilation;
  OK(Compile(97, &compilation));
  assert_non_null(strstr(compilation.binary.data, ".target sm_90\n"));
  OK(TextDestroy(&compilation.binary));
  OK(Compile(990, &compilation));
  assert_non_null(strstr(compilation.binary.data, ".target sm_1"));
  OK(TextDestroy(&compilation.binary));
}

// CUDA 12 still compiles for a V100.
static void AnOlderCardIsToldItsToolkit(void **state) {
  (void)state;
  Compilation compilation;
  Text description = {0};
  OK(NvrtcDescribe(90, &description));
  const bool dropped = !strstr(description.data, "NVRTC 12.");
  OK(TextDestroy(&description));
  assert_int_equal(Compile(70, &compilation), dropped ? PETSC_ERR_USER_INPUT : PETSC_SUCCESS);
  OK(TextDestroy(&compilation.binary));
  if (dropped) ASSERT_REFUSED(NvrtcDescribe(70, &description), "with the CUDA Toolkit 12.8 or 12.9");
  ASSERT_REFUSED(NvrtcDescribe(52, &description), "is too old");
}

static void PtxRuns(void **state) {
  (void)state;
  const int capability = backend->limits.capability;
  double *y = Garbage(backend, 2);
  Text text = {0};
  Kernel kernel;

  backend->cache_folder[0] = 0;
  backend->limits.capability = capability - capability % 10 + 5;  // only Turing has such a number, and it is known
  OK(TextPrint(&text, "%s", source));
  OK(KernelRequest(backend, &text, 1, &kernel));
  OK(KernelLaunch(backend, kernel, (LaunchShape){1, 2, 0}, &y));
  backend->limits.capability = capability;
  ExpectResult("the kernel's output", y, (double[]){3, 4}, 2);
}

int main(int argc, char **argv) {
  const struct CMUnitTest compiling[] = {TEST(AKnownCardGetsMachineCode), TEST(AnUnknownCardGetsPtxOfItsGeneration),
                                         TEST(AnOlderCardIsToldItsToolkit)};
  const struct CMUnitTest running[] = {TEST(PtxRuns)};
  Compilation probe;

  Start(&argc, &argv);
  if (Compile(1, &probe) == PETSC_ERR_SUP) Skip(probe.complaint);
  return Finish(OnCuda() ? cmocka_run_group_tests(running, NULL, NULL) : cmocka_run_group_tests(compiling, NULL, NULL));
}
