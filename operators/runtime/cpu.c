// The CPU backend: kernels go through the C compiler into shared libraries.
#include <dlfcn.h>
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

static PetscErrorCode Allocate(size_t bytes, PETSC_UNUSED PetscBool host_visible, void **array) {
  return PetscMalloc(bytes, array);
}

static PetscErrorCode Free(PETSC_UNUSED PetscBool host_visible, void *array) {
  return PetscFree(array);
}

static PetscErrorCode Zero(PETSC_UNUSED CurlewBackend backend, void *array, size_t bytes) {
  return PetscMemzero(array, bytes);
}

static PetscErrorCode Copy(PETSC_UNUSED CurlewBackend backend, void *to, const void *from, size_t bytes) {
  return PetscMemcpy(to, from, bytes);
}

// Runs the compiler in `folder`, and collects all that it prints.
static PetscErrorCode RunCompiler(CurlewBackend backend, const char folder[], const char arguments[], Text *output,
                                  PetscBool *succeeded) {
  posix_spawn_file_actions_t actions;
  Text command = {0};
  int ends[2], status;
  pid_t child;

  PetscFunctionBeginUser;
  PetscCall(TextPrint(&command, "exec 2>&1 </dev/null; LC_ALL=C %s " FLAGS " %s", backend->c_compiler, arguments));
  char *const words[] = {"sh", "-c", command.data, (char *)folder, NULL};
  PetscCheck(!pipe(ends), PETSC_COMM_SELF, PETSC_ERR_SYS, "Cannot make a pipe to the C compiler");
  PetscCallExternal(posix_spawn_file_actions_init, &actions);
  PetscCallExternal(posix_spawn_file_actions_adddup2, &actions, ends[1], STDOUT_FILENO);
  PetscCallExternal(posix_spawn, &child, "/bin/sh", &actions, NULL, words, environ);
  PetscCallExternal(posix_spawn_file_actions_destroy, &actions);
  close(ends[1]);
  FILE *stream = fdopen(ends[0], "r");
  PetscCheck(stream, PETSC_COMM_SELF, PETSC_ERR_SYS, "Cannot read from the C compiler");
  PetscCall(TextAppendStream(output, stream));
  *succeeded = !fclose(stream) && waitpid(child, &status, 0) == child && status == 0;
  PetscCall(TextDestroy(&command));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The compiler's own macros give its version and the instructions that "native" stands for.
static PetscErrorCode Open(CurlewBackend backend) {
  Text macros = {0};
  PetscBool succeeded;

  PetscFunctionBeginUser;
  PetscCall(NameProcessor(backend));
  PetscCall(RunCompiler(backend, "", "-dM -E -include math.h -x c -", &macros, &succeeded));
  const unsigned long long hash = HashBytes(macros.data, macros.size);
  const bool works = succeeded && strstr(macros.data, "__STDC_VERSION__");
  PetscCall(TextDestroy(&macros));
  PetscCheck(works, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The CPU backend compiles its kernels at run time, but the C compiler \"%s\" does not run, or lacks the C "
             "library's headers; install GCC or Clang with them, or name one with -kernel_cc",
             backend->c_compiler);
  PetscCall(TextPrint(&backend->compiler_description, "%s " FLAGS " %llx %s", backend->c_compiler, hash,
                      backend->info.device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compile(CurlewBackend backend, const char source[], Text *binary, Text *log) {
  const char *temporary = getenv("TMPDIR");
  char folder[PETSC_MAX_PATH_LEN], path[PETSC_MAX_PATH_LEN];
  PetscBool succeeded;

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(folder, sizeof folder, "%s/curlew-XXXXXX", temporary && temporary[0] ? temporary : "/tmp"));
  PetscCheck(mkdtemp(folder), PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Cannot make the folder %s to compile in; point TMPDIR at a writable one", folder);
  PetscCall(PetscSNPrintf(path, sizeof path, "%s/kernel.c", folder));
  PetscCheck(TextWriteAndClose(&(Text){(char *)source, strlen(source), 0}, fopen(path, "w")), PETSC_COMM_SELF,
             PETSC_ERR_USER_INPUT, "Cannot write %s; point TMPDIR at a folder with room", path);
  PetscCall(
      RunCompiler(backend, folder, "-shared -Wl,-z,defs -o \"$0/kernel.so\" \"$0/kernel.c\" -lm", log, &succeeded));
  PetscCall(PetscSNPrintf(path, sizeof path, "%s/kernel.so", folder));
  if (succeeded) PetscCall(TextReadFile(binary, path));
  PetscCall(PetscRMTree(folder));
  PetscFunctionReturn(PETSC_SUCCESS);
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
