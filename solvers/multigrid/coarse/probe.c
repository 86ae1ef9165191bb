// Unknowns meet only those within one line of their own. So those of one kind and component that are three lines apart
// share no row, and one product gives all their columns.
#include "operators/parallel/stored.h"
#include "solvers/multigrid/coarse/grid_maps.h"
#include "solvers/multigrid/coarse/probe_kernels.h"

typedef struct {
  Numbering numbering;
  int groups, places;  // the kinds or components, and 3^dim colours for each
} Colouring;

// An edge fills a cell along its own axis, so there it meets only that cell's edges and its two lines.
static void AddNeighbours(const Colouring *colouring, const Unknown *own, int group, Row *row) {
  const bool vertex = own->kind == VERTICES;
  Unknown other = {.kind = vertex ? VERTICES : group, .component = vertex ? group : 0};
  PetscInt low[3], high[3], *lines = other.lines;

  for (int d = 0; d < 3; d++) {
    low[d] = PetscMax(own->lines[d] - (d != own->kind), 0);
    high[d] = own->lines[d] + (d != other.kind && d < colouring->numbering.grid->dim);
  }
  for (lines[2] = low[2]; lines[2] <= high[2]; lines[2]++)
    for (lines[1] = low[1]; lines[1] <= high[1]; lines[1]++)
      for (lines[0] = low[0]; lines[0] <= high[0]; lines[0]++) {
        const PetscInt place = lines[0] % 3 + lines[1] % 3 * 3 + lines[2] % 3 * 9;
        RowAdd(row, GridNumberOf(&colouring->numbering, &other), (double)(1 + group * colouring->places + place));
      }
}

static void WriteColours(const void *context, PetscInt index, Row *row) {
  const Colouring *colouring = context;
  const Unknown own = GridUnknownOf(&colouring->numbering, index);

  for (int group = 0; group < colouring->groups; group++) AddNeighbours(colouring, &own, group, row);
}

static PetscErrorCode Probe(Distributed matrix, Distributed prolongation, int count, Csr product) {
  CurlewBackend backend = matrix->backend;
  double *colours, *coarse, *fine, *image, *images;

  PetscFunctionBeginUser;
  PetscCall(CurlewAllocate(backend, product.rows * sizeof *colours, &colours));
  PetscCall(AllocateArray(backend, product.rows, &coarse));
  PetscCall(AllocateArray(backend, matrix->in.owned, &fine));
  PetscCall(AllocateArray(backend, matrix->in.owned, &image));
  PetscCall(AllocateArray(backend, (size_t)count * product.rows + 1, &images));
  PetscCall(CsrAddDiagonalTo(backend, product, colours));
  for (int c = 0; c < count; c++) {
    PetscCall(RUN(backend, MarkColour, product.rows, colours, c + 1, coarse));
    PetscCall(DistributedMultiply(prolongation, (Product){.x = coarse, .y = fine}));
    PetscCall(DistributedMultiply(matrix, (Product){.x = fine, .y = image}));
    PetscCall(
        DistributedMultiply(prolongation->transpose, (Product){.x = image, .y = images + (size_t)c * product.rows}));
  }
  PetscCall(RUN(backend, TakeFromImages, product.rows, product, images));
  double **const arrays[] = {&colours, &coarse, &fine, &image, &images};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(arrays); i++) PetscCall(CurlewFree(backend, arrays[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProbeGalerkinProduct(const Grid *grid, CurlewFamily family, Mat matrix, Mat prolongation, Mat *product) {
  Colouring colouring = {.groups = CurlewFamilyGetInfo(family)->entity_dim == 0 ? grid->components : grid->dim,
                         .places = grid->dim == 3 ? 27 : 9};
  Distributed fine, transfer;
  Sparse sparse;

  PetscFunctionBeginUser;
  PetscCall(GridNumber(grid, family, &colouring.numbering));
  const PetscInt rows = colouring.numbering.own.rows;
  PetscCall(CreateMatrixFromRows(GridShape(grid, rows, rows), WriteColours, &colouring, &sparse));
  PetscCall(GetDistributed(matrix, &fine));
  PetscCall(GetDistributed(prolongation, &transfer));
  PetscCall(Probe(fine, transfer, colouring.groups * colouring.places, sparse->local.csr));
  PetscCall(CreateStored(&sparse, product));
  PetscFunctionReturn(PETSC_SUCCESS);
}
