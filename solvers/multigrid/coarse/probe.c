// Unknowns meet only those within one line of their own. So those of one kind and component that are three lines apart
// share no row, and one product gives all their columns.
#include "solvers/multigrid/coarse/grid_maps.h"

#include "solvers/multigrid/coarse/rows.h"

typedef struct {
  Numbering numbering;
  int places, colours;  // 3^dim, and that for each kind and component
  double *images;       // [colour][row]
} Probes;

static int ColourOf(const Probes *probes, const Unknown *unknown) {
  const int group = unknown->kind == VERTICES ? unknown->component : unknown->kind;
  return group * probes->places + (int)(unknown->lines[0] % 3 + unknown->lines[1] % 3 * 3 + unknown->lines[2] % 3 * 9);
}

static PetscErrorCode FindImages(Probes *probes, Mat matrix, Mat prolongation) {
  const PetscCount rows = probes->numbering.own.rows;
  Vec coarse, fine, product;
  const double *image;
  double *entries;
  int *colours;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(rows, &colours));
  for (PetscInt i = 0; i < rows; i++) {
    const Unknown unknown = GridUnknownOf(&probes->numbering, i);
    colours[i] = ColourOf(probes, &unknown);
  }
  PetscCall(MatCreateVecs(prolongation, &coarse, &fine));
  PetscCall(VecDuplicate(fine, &product));
  for (int colour = 0; colour < probes->colours; colour++) {
    PetscCall(VecGetArrayWrite(coarse, &entries));
    for (PetscInt i = 0; i < rows; i++) entries[i] = colours[i] == colour;
    PetscCall(VecRestoreArrayWrite(coarse, &entries));
    PetscCall(MatMult(prolongation, coarse, fine));
    PetscCall(MatMult(matrix, fine, product));
    PetscCall(MatMultTranspose(prolongation, product, coarse));
    PetscCall(VecGetArrayRead(coarse, &image));
    PetscCall(PetscArraycpy(probes->images + colour * rows, image, rows));
    PetscCall(VecRestoreArrayRead(coarse, &image));
  }
  PetscCall(VecDestroy(&coarse));
  PetscCall(VecDestroy(&fine));
  PetscCall(VecDestroy(&product));
  PetscCall(PetscFree(colours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void WriteRow(const void *context, PetscInt index, Row *row) {
  const Probes *probes = context;
  const PetscCount rows = probes->numbering.own.rows;
  const Unknown own = GridUnknownOf(&probes->numbering, index);
  PetscInt lines[3][3];  // along each axis, the line within reach that leaves each remainder by 3

  for (int d = 0; d < 3; d++)
    for (PetscInt line = own.lines[d] - 1; line <= own.lines[d] + 1; line++) lines[d][(line + 3) % 3] = line;
  for (int group = 0, colour = 0; colour < probes->colours; group++)
    for (int place = 0; place < probes->places; place++, colour++) {
      const double value = probes->images[colour * rows + index];
      const bool vertex = own.kind == VERTICES;
      if (value == 0) continue;
      const Unknown other = {vertex ? VERTICES : group,
                             vertex ? group : 0,
                             {lines[0][place % 3], lines[1][place / 3 % 3], lines[2][place / 9]}};
      RowAdd(row, GridNumberOf(&probes->numbering, &other), value);
    }
}

PetscErrorCode ProbeGalerkinProduct(const Grid *grid, CurlewFamily family, Mat matrix, Mat prolongation, Mat *product) {
  Probes probes = {.places = grid->dim == 3 ? 27 : 9};

  PetscFunctionBeginUser;
  probes.colours = probes.places * (CurlewFamilyGetInfo(family)->entity_dim == 0 ? grid->components : grid->dim);
  PetscCall(GridNumber(grid, family, &probes.numbering));
  const PetscInt rows = probes.numbering.own.rows;
  PetscCall(PetscMalloc1((size_t)probes.colours * rows + 1, &probes.images));
  PetscCall(FindImages(&probes, matrix, prolongation));
  PetscCall(CreateMatrixFromRows(grid->comm, rows, rows, WriteRow, &probes, product));
  PetscCall(PetscFree(probes.images));
  PetscFunctionReturn(PETSC_SUCCESS);
}
