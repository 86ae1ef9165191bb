// The formats that DMPlex reads: on rank 0, or in pieces on all ranks if they are PETSc's HDF5.
#include <fcntl.h>
#include <unistd.h>

#include "mesh/sources/plex.h"

// HDF5 prints pages about a file that it cannot read, and PETSc has no switch for that.
static PetscErrorCode ReadQuietly(MPI_Comm comm, const char path[], const char name[], DM *dm) {
  const int errors = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY);

  PetscFunctionBeginUser;
  PetscCheck(errors >= 0 && nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0, PETSC_COMM_SELF, PETSC_ERR_SYS,
             "Cannot divert stderr");
  const PetscErrorCode outcome = DMPlexCreateFromFile(comm, path, name, PETSC_TRUE, dm);
  PetscCheck(dup2(errors, STDERR_FILENO) >= 0 && !close(errors) && !close(nowhere), PETSC_COMM_SELF, PETSC_ERR_SYS,
             "Cannot restore stderr");
  PetscFunctionReturn(outcome);
}

// PETSc's reader of .dat files checks nothing, and takes a truncated one for whole. HDF5 files may hold several meshes.
static PetscErrorCode PlexRead(MPI_Comm comm, const char prefix[], const char path[], DM *dm) {
  char name[PETSC_MAX_PATH_LEN] = "plex";
  PetscBool hdf5, unchecked;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, prefix, "-dm_plex_name", name, sizeof name, NULL));
  PetscCall(PetscStrendswith(path, ".h5", &hdf5));
  PetscCall(PetscStrendswith(path, ".dat", &unchecked));
  PetscCheck(!unchecked, comm, PETSC_ERR_USER_INPUT, "Meshes in .dat files are not read; convert it to Gmsh's .msh");
  PetscCheck(
      !(hdf5 ? ReadQuietly(comm, path, name, dm) : DMPlexCreateFromFile(comm, path, name, PETSC_TRUE, dm)), comm,
      PETSC_ERR_USER_INPUT,
      "The file is not a mesh that Gmsh wrote or this PETSc reads, or it is damaged; convert it to Gmsh's .msh%s",
      hdf5 ? ", or name the mesh within it by the option dm_plex_name" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Examine(DM dm, PlexOutline *outline, PetscBool *periodic) {
  PetscFunctionBeginUser;
  PetscCall(PlexOutlineCreate(dm, outline));
  PetscCall(DMLocalizeCoordinates(dm));
  PetscCall(DMGetCoordinatesLocalized(dm, periodic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListReadWithPlex(const char path[], CellList *list) {
  PetscBool periodic = PETSC_FALSE;
  PlexOutline outline = {0};
  DM dm = NULL;

  PetscFunctionBeginUser;
  PetscCall(PlexRead(PETSC_COMM_SELF, list->prefix, path, &dm));
  PetscErrorCode outcome = Examine(dm, &outline, &periodic);
  if (!outcome) outcome = PlexListCells(&outline, list);
  list->periodicity = periodic ? TRANSLATED : NOT_PERIODIC;
  PetscCall(PlexOutlineDestroy(&outline));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(outcome);
}

PetscErrorCode MeshTryParallelHdf5(MPI_Comm comm, const char prefix[], const char path[], Mesh *mesh) {
  PetscBool hdf5, periodic;
  PetscMPIInt size;
  PlexOutline outline;
  DM dm;

  PetscFunctionBeginUser;
  *mesh = NULL;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscStrendswith(path, ".h5", &hdf5));
  if (!PetscDefined(HDF5_HAVE_PARALLEL) || !hdf5 || size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode failed = PlexRead(comm, prefix, path, &dm);
  PetscCall(PetscPopErrorHandler());
  if (failed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Examine(dm, &outline, &periodic));
  const PetscErrorCode outcome = periodic ? PETSC_SUCCESS : MeshCreateFromOutline(comm, prefix, path, &outline, mesh);
  PetscCall(PlexOutlineDestroy(&outline));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(outcome);
}
