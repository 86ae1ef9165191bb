// Opens a mesh file and picks its reader.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mesh/sources/gmsh/gmsh.h"
#include "mesh/sources/source.h"

typedef struct {
  const char *path;
  PetscBool periodic;
} MeshFile;

static bool IsGmsh(const char path[]) {
  const char *extension = strrchr(path, '.');

  return extension && strncasecmp(extension, ".msh", 4) == 0;
}

// The text, its nodes and elements, and the list of cells are all held at once.
double MeshFileEstimateBytes(const char path[]) {
  struct stat status;

  return IsGmsh(path) && stat(path, &status) == 0 ? 3 * (double)status.st_size : 0;
}

static bool ReadRange(int file, size_t start, size_t end, char text[]) {
  while (start < end) {
    const ssize_t bytes = pread(file, text + start, end - start, (off_t)start);

    if (bytes <= 0) return false;
    start += bytes;
  }
  return true;
}

// The first `size` bytes, and a zero.
static PetscErrorCode ReadBytes(const char path[], size_t size, char text[]) {
  const size_t piece = 2 << 20;
  const int file = open(path, O_RDONLY);
  int complete = true;

  PetscFunctionBeginUser;
  PetscCheck(file >= 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Cannot open the mesh (%s); check the path and its permissions", strerror(errno));
  PARALLEL_TASKS(p, (size + piece - 1) / piece, reduction(& : complete))
    complete &= ReadRange(file, p * piece, PetscMin((p + 1) * piece, size), text);
  PetscCheck(close(file) == 0 && complete, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Cannot read the whole mesh; check the disk, and that nothing is writing the file");
  text[size] = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Files that hold a mesh, or stand for one, in a form that no reader takes.
static PetscErrorCode RefuseWrapped(const char path[], size_t size) {
  static const struct {
    const char *start, *message;
  } wrappers[] = {{"\x1F\x8B\x08", "compressed with gzip; unpack it with gunzip"},
                  {"BZh", "compressed with bzip2; unpack it with bunzip2"},
                  {"\3757zXZ", "compressed with xz; unpack it with unxz"},
                  {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it with unzstd"},
                  {"PK\x03\x04", "a zip archive; unpack it with unzip"},
                  {"\xFF\xFE$", "UTF-16 text; save it as UTF-8"},
                  {"version https://git-lfs", "a Git LFS pointer; fetch the mesh with git lfs pull"}};
  char head[32];

  PetscFunctionBeginUser;
  PetscCall(ReadBytes(path, PetscMin(size, sizeof head - 1), head));
  for (size_t w = 0; w < PETSC_STATIC_ARRAY_LENGTH(wrappers); w++) {
    PetscCheck(strncmp(head, wrappers[w].start, strlen(wrappers[w].start)) != 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The file is %s", wrappers[w].message);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadGmsh(const MeshFile *file, size_t size, char text[], CellList *list) {
  PetscFunctionBeginUser;
  CallPhase("reading the file", ReadBytes(file->path, size, text));
  CallPhase("parsing it", CellListParseGmsh(text, size, file->periodic, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListFile(PETSC_UNUSED MPI_Comm comm, const void *context, CellList *list) {
  const MeshFile *file = context;
  struct stat status;
  char *text;

  PetscFunctionBeginUser;
  PetscCheck(stat(file->path, &status) == 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Cannot open the mesh (%s); check the path and its permissions", strerror(errno));
  PetscCheck(S_ISREG(status.st_mode), PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "This is not a plain file; name a mesh file");
  PetscCheck(status.st_size > 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "The file is empty; save the mesh again");
  PetscCall(RefuseWrapped(file->path, status.st_size));
  if (!IsGmsh(file->path)) {
    PetscCall(CellListReadWithPlex(file->path, list));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscMalloc1(status.st_size + 1, &text));
  const PetscErrorCode outcome = ReadGmsh(file, status.st_size, text, list);
  PetscCall(PetscFree(text));
  PetscFunctionReturn(outcome);
}

PetscErrorCode CurlewMeshCreateFromFile(MPI_Comm comm, const char prefix[], const char path[], Mesh *mesh) {
  MeshFile file = {path, PETSC_TRUE};

  PetscFunctionBeginUser;
  PetscOptionsBegin(comm, prefix, "Mesh files", NULL);
  PetscCall(PetscOptionsBool("-mesh_periodic", "Join the sides that a Gmsh file lists as periodic", NULL, file.periodic,
                             &file.periodic, NULL));
  PetscOptionsEnd();
  PetscCall(MeshTryParallelHdf5(comm, prefix, path, mesh));
  if (*mesh) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MeshCreateFromSource(comm, prefix, (Source){.list_cells = ListFile, .context = &file, .name = path}, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}
