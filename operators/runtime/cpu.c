// The CPU backend: kernels go through the C compiler into shared libraries.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/runtime.h"

#if defined(__x86_64__)
#define TARGET_FLAGS "-march=native -mprefer-vector-width=512"
#else
#define TARGET_FLAGS "-mcpu=native"
#endif

// None of these lets the compiler assume that values are finite, or reorder a sum.
#define FLAGS                                                                                                  \
  TARGET_FLAGS                                                                                                 \
  " -std=gnu11 -O2 -ftree-vectorize -fpeel-loops -ffp-contract=fast -fno-math-errno -fno-trapping-math -fPIC " \
  "-fno-signed-zeros -Wno-psabi -Wfatal-errors -Werror=implicit-function-declaration"

// These passes take an eighth of GCC's time, and gain nothing in unrolled code.
#define GCC_FLAGS \
  " -fno-tree-pre -fno-code-hoisting -fno-schedule-insns2 --param=sccvn-max-alias-queries-per-access=100"

static PetscErrorCode NameProcessor(CurlewBackend backend) {
  Text processors = {0};

  PetscFunctionBeginUser;
  PetscCall(TextReadFile(&processors, "/proc/cpuinfo"));
  const char *model = processors.data ? strstr(processors.data, "model name") : NULL;
  if (!model || sscanf(model, "model name : %255[^\n]", backend->info.device) != 1)
    PetscCall(PetscStrncpy(backend->info.device, "CPU", sizeof backend->info.device));
  PetscCall(TextDestroy(&processors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DoNothing(PETSC_UNUSED CurlewBackend backend) {
  return PETSC_SUCCESS;
}

static PetscErrorCode Allocate(PETSC_UNUSED CurlewBackend backend, size_t bytes, PETSC_UNUSED PetscBool host_visible,
                               void **array) {
  return PetscMalloc(bytes, array);
}

static PetscErrorCode Free(PETSC_UNUSED CurlewBackend backend, PETSC_UNUSED PetscBool host_visible, void *array) {
  return PetscFree(array);
}

static PetscErrorCode Zero(PETSC_UNUSED CurlewBackend backend, void *array, size_t bytes) {
  return PetscMemzero(array, bytes);
}

static PetscErrorCode Copy(PETSC_UNUSED CurlewBackend backend, void *to, const void *from, size_t bytes) {
  return PetscMemcpy(to, from, bytes);
}

// Starts a shell with `folder` as its $0. Its output goes to `writer`.
static bool StartShell(const char command[], const char folder[], int writer, pid_t *child) {
  char *const words[] = {"sh", "-c", (char *)command, (char *)folder, NULL};
  posix_spawn_file_actions_t actions;

  if (posix_spawn_file_actions_init(&actions)) return false;
  const bool started = !posix_spawn_file_actions_adddup2(&actions, writer, STDOUT_FILENO) &&
                       !posix_spawn(child, "/bin/sh", &actions, NULL, words, environ);
  return !posix_spawn_file_actions_destroy(&actions) && started;
}

// Collects all that the script prints, in which `compile` stands for the compiler with our flags. Returns
// PETSC_ERR_USER_INPUT if it ran and failed.
static PetscErrorCode RunCompiler(CurlewBackend backend, const char folder[], const char script[], Text *output) {
  Text command = {0};
  int ends[2], status;
  pid_t child;

  if (pipe2(ends, O_CLOEXEC)) return PETSC_ERR_SYS;  // or another thread's compiler would keep it open
  PassError(TextPrint(&command, "exec 2>&1 </dev/null\ncompile() {\nLC_ALL=C %s " FLAGS " \"$@\" 2>&1\n}\n%s",
                      backend->c_compiler, script));
  const bool started = StartShell(command.data, folder, ends[1], &child);
  PassError(TextDestroy(&command));
  close(ends[1]);
  FILE *stream = fdopen(ends[0], "r");
  if (!stream) return PETSC_ERR_SYS;
  PassError(TextAppendStream(output, stream));
  if (fclose(stream) || !started) return PETSC_ERR_SYS;
  return waitpid(child, &status, 0) == child && status == 0 ? PETSC_SUCCESS : PETSC_ERR_USER_INPUT;
}

// The compiler's own macros give its version and the instructions that "native" stands for.
static PetscErrorCode Open(CurlewBackend backend) {
  Text macros = {0};

  PetscFunctionBeginUser;
  PetscCall(NameProcessor(backend));
  const PetscErrorCode error = RunCompiler(backend, "", "compile -dM -E -include math.h -x c -", &macros);
  const unsigned long long hash = HashBytes(macros.data, macros.size);
  const bool works = !error && strstr(macros.data, "__STDC_VERSION__"),
             is_gcc = works && !strstr(macros.data, "__clang__");
  PetscCall(TextDestroy(&macros));
  PetscCheck(!error || error == PETSC_ERR_USER_INPUT, PETSC_COMM_SELF, error, "Cannot start the C compiler");
  PetscCheck(works, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The CPU backend compiles its kernels at run time, but the C compiler \"%s\" does not run, or lacks the C "
             "library's headers; install GCC or Clang with them, or name one with -kernel_cc",
             backend->c_compiler);
  if (is_gcc) PetscCall(PetscStrlcat(backend->c_compiler, GCC_FLAGS, sizeof backend->c_compiler));
  PetscCall(TextPrint(&backend->compiler_description, "%s " FLAGS " %llx %s", backend->c_compiler, hash,
                      backend->info.device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// It prints the library or the compiler's log. It removes the folder itself, since a refused run does not wait for it.
static const char build_script[] =
    "plain=$(grep -q '^#define UNOPTIMISED' \"$0/kernel.c\" && echo -O0)\n"
    "log=$(compile $plain -pipe -shared -Wl,-z,defs -o \"$0/kernel.so\" \"$0/kernel.c\" -lm)\n"
    "status=$?\n"
    "trap 'rm -rf \"$0\"' EXIT PIPE\n"
    "if [ $status = 0 ]; then cat \"$0/kernel.so\"; else printf %s \"$log\"; exit 1; fi";

static PetscErrorCode WriteSource(Compilation *compilation, char folder[PETSC_MAX_PATH_LEN]) {
  const char *temporary = getenv("TMPDIR");
  char path[PETSC_MAX_PATH_LEN + 16];

  (void)snprintf(folder, PETSC_MAX_PATH_LEN, "%s/curlew-XXXXXX", temporary && temporary[0] ? temporary : "/tmp");
  if (!mkdtemp(folder))
    return CompilationFail(compilation, PETSC_ERR_USER_INPUT,
                           "Cannot make the folder %s to compile in; point TMPDIR at a writable one", folder);
  (void)snprintf(path, sizeof path, "%s/kernel.c", folder);
  if (TextWriteAndClose(&compilation->source, fopen(path, "we"))) return PETSC_SUCCESS;
  unlink(path);
  rmdir(folder);
  return CompilationFail(compilation, PETSC_ERR_USER_INPUT, "Cannot write %s; point TMPDIR at a folder with room",
                         path);
}

static PetscErrorCode Compile(CurlewBackend backend, Compilation *compilation) {
  char folder[PETSC_MAX_PATH_LEN];

  PassError(WriteSource(compilation, folder));
  const PetscErrorCode error = RunCompiler(backend, folder, build_script, &compilation->binary);
  if (error == PETSC_ERR_SYS) return CompilationFail(compilation, error, "Cannot start the C compiler");
  const bool refused = error == PETSC_ERR_USER_INPUT || (!error && !compilation->binary.size);
  return refused ? CompilationBlameSource(compilation, compilation->binary.data) : error;
}

// The file stays open while the library is loaded: dlopen would take a reused name for the same library.
static PetscErrorCode Load(PETSC_UNUSED CurlewBackend backend, const Text *binary, Kernel kernel) {
  char path[64];

  PetscFunctionBeginUser;
  kernel->file = memfd_create("curlew-kernel", MFD_CLOEXEC);
  PetscCheck(kernel->file >= 0 && write(kernel->file, binary->data, binary->size) == (ssize_t)binary->size,
             PETSC_COMM_SELF, PETSC_ERR_SYS, "Cannot hold a kernel in memory");
  PetscCall(PetscSNPrintf(path, sizeof path, "/proc/%d/fd/%d", (int)getpid(), kernel->file));
  kernel->module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  kernel->function = kernel->module ? dlsym(kernel->module, "CurlewKernel") : NULL;
  PetscCheck(kernel->function, PETSC_COMM_SELF, PETSC_ERR_SYS, "Cannot load a kernel: %s", dlerror());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Unload(Kernel kernel) {
  PetscFunctionBeginUser;
  PetscCallExternal(dlclose, kernel->module);
  PetscCallExternal(close, kernel->file);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Launch(PETSC_UNUSED CurlewBackend backend, Kernel kernel, PETSC_UNUSED LaunchShape shape,
                             void *arguments) {
  ((void (*)(const void *))kernel->function)(arguments);
  return PETSC_SUCCESS;
}

const Driver cpu_driver = {.open = Open,
                           .close = DoNothing,
                           .allocate = Allocate,
                           .free = Free,
                           .zero = Zero,
                           .copy = Copy,
                           .mark = DoNothing,
                           .wait = DoNothing,
                           .compile = Compile,
                           .load = Load,
                           .unload = Unload,
                           .launch = Launch};
