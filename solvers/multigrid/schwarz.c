#include "solvers/multigrid/multigrid.h"

#include <math.h>
#include <petscblaslapack.h>

#include "mesh/cell_sizes.h"

enum { MAX_NODES = CURLEW_MAX_DEGREE + 1 };

// The subdomain's matrices along one axis.
typedef struct {
  int size;
  double stiffness[MAX_NODES][MAX_NODES], mass[MAX_NODES][MAX_NODES];
} SchwarzLine;

// A neighbour doubles the entries of an end node. A softer hold takes fewer iterations.
static PetscErrorCode CreateLine(int size, SchwarzLine *line) {
  const double end_stiffness = 1.3, end_mass = 2;
  double values[MAX_NODES * MAX_NODES], slopes[MAX_NODES * MAX_NODES];
  CurlewQuadrature nodes, rule;

  PetscFunctionBeginUser;
  *line = (SchwarzLine){.size = size};
  PetscCall(CurlewQuadratureCreate(CURLEW_SEGMENT, CURLEW_LOBATTO, size, &nodes));
  PetscCall(CurlewQuadratureCreate(CURLEW_SEGMENT, CURLEW_GAUSS, size, &rule));
  PetscCall(CurlewLagrangeTabulate(size, nodes.points, size, rule.points, values, slopes));
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++)
      for (int q = 0; q < size; q++) {
        const bool shared = i == j && (i == 0 || i == size - 1);
        line->stiffness[i][j] +=
            (shared ? end_stiffness : 1) * rule.weights[q] * slopes[q * size + i] * slopes[q * size + j];
        line->mass[i][j] += (shared ? end_mass : 1) * rule.weights[q] * values[q * size + i] * values[q * size + j];
      }
  PetscCall(CurlewQuadratureDestroy(&nodes));
  PetscCall(CurlewQuadratureDestroy(&rule));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The eigenvectors of one parity, 1 or -1, as sums of the functions at nodes i and size - 1 - i. They have unit mass.
static PetscErrorCode FindEigenvectors(const SchwarzLine *line, int parity, double eigenvalues[],
                                       double eigenvectors[]) {
  const int last = line->size - 1;
  const PetscBLASInt half = (line->size + (parity > 0)) / 2, kind = 1, room = 3 * MAX_NODES;
  double stiffness[MAX_NODES * MAX_NODES], mass[MAX_NODES * MAX_NODES], work[3 * MAX_NODES];
  PetscBLASInt info;

  PetscFunctionBeginUser;
  for (int i = 0; i < half; i++)
    for (int j = 0; j < half; j++) {
      stiffness[i * half + j] = 2 * (line->stiffness[i][j] + parity * line->stiffness[i][last - j]);
      mass[i * half + j] = 2 * (line->mass[i][j] + parity * line->mass[i][last - j]);
    }
  PetscCallBLAS("LAPACKsygv",
                LAPACKsygv_(&kind, "V", "U", &half, stiffness, &half, mass, &half, eigenvalues, work, &room, &info));
  PetscCheck(!info, PETSC_COMM_SELF, PETSC_ERR_LIB, "LAPACK found no eigenvectors for the Schwarz smoother");
  for (int m = 0; m < half; m++)
    for (int i = 0; i < half; i++) {
      eigenvectors[m * line->size + i] += stiffness[m * half + i];
      eigenvectors[m * line->size + last - i] += parity * stiffness[m * half + i];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateBasis(CurlewBackend backend, int dim, const SchwarzLine *line, CurlewBasis *basis) {
  double eigenvalues[MAX_NODES], eigenvectors[MAX_NODES * MAX_NODES] = {0};
  const size_t even = (line->size + 1) / 2;

  PetscFunctionBeginUser;
  PetscCall(FindEigenvectors(line, 1, eigenvalues, eigenvectors));
  PetscCall(FindEigenvectors(line, -1, eigenvalues + even, eigenvectors + even * line->size));
  PetscCall(CurlewBasisCreateModal(backend, dim, line->size, eigenvalues, eigenvectors, basis));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateInverse(Discretization discretization, const SchwarzLine *line, const double shares[],
                                    Mat *inverse) {
  Space space = discretization->space;
  struct Discretization modal = *discretization;
  CurlewQFunction qfunction;
  CurlewOperator op;
  CurlewBasis basis;
  Field field;

  PetscFunctionBeginUser;
  PetscCall(CreateBasis(modal.backend, space->mesh->dim, line, &basis));
  PetscCall(PetscMalloc1(modal.num_blocks, &modal.blocks));
  for (int b = 0; b < modal.num_blocks; b++)
    modal.blocks[b] = (Block){NULL, discretization->blocks[b].restriction, basis};
  PetscCall(FieldCreate(&modal, FIELD_BY_CELL, space->mesh->dim, shares, &field));
  PetscCall(QFunctionCreateBuiltIn(modal.backend, "inverse_laplace", &qfunction));
  PetscCall(CurlewQFunctionDefine(qfunction, "DIM", space->mesh->dim));
  PetscCall(CurlewQFunctionDefine(qfunction, "COMPONENTS", space->components));
  const Binding bindings[] = {{"shares", CURLEW_VALUE, field},
                              {"eigenvalues", CURLEW_POSITION, NULL},
                              {"u", CURLEW_VALUE, NULL},
                              {"v", CURLEW_VALUE, NULL}};
  PetscCall(BindOperator(&modal, qfunction, PETSC_STATIC_ARRAY_LENGTH(bindings), bindings, &op));
  PetscCall(CurlewMatCreate(op, space->halo, inverse));
  PetscCall(FieldKeepFor(field, (PetscObject)*inverse));
  PetscCall(CurlewCoefficientDestroy(&field));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscCall(CurlewQFunctionDestroy(&qfunction));
  PetscCall(CurlewBasisDestroy(&basis));
  PetscCall(PetscFree(modal.blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// For each unknown: the sum of its subdomains' diagonal entries, and how many there are.
static PetscErrorCode SumOverBlock(Discretization discretization, int b, const SchwarzLine *line, const double shares[],
                                   double sums[][2]) {
  Mesh mesh = discretization->space->mesh;
  const CurlewLayout *layout = CurlewRestrictionGetLayout(discretization->blocks[b].restriction);
  CurlewIndices indices;
  double(*by_axis)[3];

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(layout->nodes, &by_axis));
  for (int node = 0; node < layout->nodes; node++)
    for (int axis = 0; axis < mesh->dim; axis++) {
      by_axis[node][axis] = 1;
      for (int d = 0, rest = node; d < mesh->dim; d++, rest /= line->size) {
        const int i = rest % line->size;
        by_axis[node][axis] *= d == axis ? line->stiffness[i][i] : line->mass[i][i];
      }
    }
  PetscCall(CurlewRestrictionGetIndices(discretization->blocks[b].restriction, CURLEW_HOST, &indices));
  for (PetscCount c = 0, cell = mesh->blocks[b].first_cell; c < layout->cells; c++, cell++)
    for (int node = 0; node < layout->nodes; node++) {
      double entry = 0;
      for (PetscCount axis = 0; axis < mesh->dim; axis++)
        entry += shares[axis * mesh->cells + cell] * by_axis[node][axis];
      for (int k = 0; k < layout->components; k++) {
        double *sum = sums[indices.offsets[c * layout->nodes + node] + k];
        sum[0] += entry;
        sum[1]++;
      }
    }
  PetscCall(PetscFree(by_axis));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The subdomains' mean, lowered where they overlap so that their corrections do not add up. The power is measured.
static PetscErrorCode CreateDiagonal(Discretization discretization, const SchwarzLine *line, const double shares[],
                                     Vec *diagonal) {
  Space space = discretization->space;
  double(*sums)[2], *entries;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(space->local_size + 1, &sums));
  for (int b = 0; b < discretization->num_blocks; b++) PetscCall(SumOverBlock(discretization, b, line, shares, sums));
  PetscCall(PetscSFReduceBegin(space->halo, MPIU_2SCALAR, (void *)sums[space->owned], (void *)sums, MPI_SUM));
  PetscCall(PetscSFReduceEnd(space->halo, MPIU_2SCALAR, (void *)sums[space->owned], (void *)sums, MPI_SUM));
  PetscCall(CurlewVecCreate(discretization->backend, space->mesh->comm, space->owned, diagonal));
  PetscCall(VecGetArrayWrite(*diagonal, &entries));
  for (PetscInt i = 0; i < space->owned; i++) entries[i] = sums[i][0] / (PetscSqr(sums[i][1]) * sqrt(sqrt(sums[i][1])));
  PetscCall(VecRestoreArrayWrite(*diagonal, &entries));
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SchwarzCreate(Discretization discretization, CurlewSmoother *smoother) {
  Mesh mesh = discretization->space->mesh;
  double *shares;
  SchwarzLine line;

  PetscFunctionBeginUser;
  PetscCall(CreateLine(discretization->space->degree + 1, &line));
  PetscCall(PetscCalloc1((size_t)mesh->dim * mesh->cells, &shares));
  PetscCall(MeasureAnisotropy(mesh, shares));
  PetscCall(CreateInverse(discretization, &line, shares, &smoother->model_inverse));
  PetscCall(CreateDiagonal(discretization, &line, shares, &smoother->model_diagonal));
  PetscCall(PetscFree(shares));
  PetscFunctionReturn(PETSC_SUCCESS);
}
