// Cells given by the caller.
#include "mesh/sources/source.h"

typedef struct {
  CurlewShape shape;
  PetscInt vertices, cells;
  const double *coordinates;
  const PetscInt *cell_vertices;
} GivenCells;

static PetscErrorCode ListArrays(PETSC_UNUSED MPI_Comm comm, const void *context, CellList *list) {
  const GivenCells *arrays = context;
  const CurlewReferenceCell *reference = CurlewShapeGetCell(arrays->shape);
  const size_t dim = reference->dim;
  CellSet *set;

  PetscFunctionBeginUser;
  PetscCall(CellListAddSet(list, arrays->shape, 1, arrays->cells, &set));
  for (size_t i = 0; i < (size_t)arrays->cells * reference->vertices; i++) {
    const PetscInt vertex = arrays->cell_vertices[i];

    PetscCheck(vertex >= 0 && vertex < arrays->vertices, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "Cell %zu names vertex %" PetscInt_FMT ", which does not exist", i / reference->vertices, vertex);
    set->vertices[i] = vertex;
    PetscCall(PetscArraycpy(set->nodes + i * dim, arrays->coordinates + vertex * dim, dim));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMeshCreateFromCells(MPI_Comm comm, const char prefix[], CurlewShape shape, PetscInt vertices,
                                         const double coordinates[], PetscInt cells, const PetscInt cell_vertices[],
                                         Mesh *mesh) {
  const GivenCells arrays = {shape, vertices, cells, coordinates, cell_vertices};

  PetscFunctionBeginUser;
  PetscCall(MeshCreateFromSource(comm, prefix, (Source){.list_cells = ListArrays, .context = &arrays}, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}
