// Heat conduction in a bar of cubes, with the operator library and physics of its own. It applies the operator to the
// temperature u = x, and prints the energy u . A u, which is the integral of the conductivity.
//
// Build it with CMakeLists.txt, or by `cc bar.c $(pkg-config --cflags --libs curlew)`. Run it in this folder.
#include <curlew/operator.h>

#include "material.h"

// The bar is [0, CELLS] x [0, 1] x [0, 1]. Nodes are numbered x fastest, in the bar as in a cell.
enum { CELLS = 4, DEGREE = 3, LINE = DEGREE + 1, NODES = LINE * LINE * LINE };
enum { LENGTH = CELLS * DEGREE + 1, UNKNOWNS = LENGTH * LINE * LINE };

static PetscErrorCode CreateConduction(CurlewBackend backend, CurlewElement element, const int32_t offsets[],
                                       const double vertices[], CurlewOperator *op) {
  const CurlewLayout layout = {.cells = CELLS, .nodes = NODES, .components = 1, .vector_size = UNKNOWNS};
  const Material material = {.conductivity = 2, .slope = 0.5};
  CurlewRestriction restriction;
  CurlewBasis basis;
  CurlewGeometry geometry;
  CurlewQFunction qfunction;

  PetscFunctionBeginUser;
  PetscCall(CurlewRestrictionCreate(backend, layout, (CurlewIndices){.offsets = offsets}, CURLEW_HOST, CURLEW_COPY,
                                    &restriction));
  PetscCall(CurlewBasisCreate(backend, element, CURLEW_GAUSS, DEGREE + 1, &basis));
  PetscCall(CurlewGeometryCreate(backend, CURLEW_HEX, 1, CELLS, vertices, &geometry));
  PetscCall(CurlewQFunctionCreate(backend, "conduction.h", &qfunction));
  PetscCall(CurlewQFunctionSetContext(qfunction, &material, sizeof material));

  const CurlewField fields[] = {{"x", CURLEW_POSITION, NULL, NULL, NULL},
                                {"grad_u", CURLEW_DERIVATIVE, restriction, basis, NULL},
                                {"grad_v", CURLEW_DERIVATIVE, restriction, basis, NULL}};
  PetscCall(CurlewOperatorCreate(qfunction, geometry, 3, fields, op));

  PetscCall(CurlewQFunctionDestroy(&qfunction));
  PetscCall(CurlewGeometryDestroy(&geometry));
  PetscCall(CurlewBasisDestroy(&basis));
  PetscCall(CurlewRestrictionDestroy(&restriction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ComputeEnergy(CurlewBackend backend, CurlewOperator op, const double u[], double *energy) {
  double product[UNKNOWNS], *x, *y;

  PetscFunctionBeginUser;
  PetscCall(CurlewAllocate(backend, sizeof product, &x));
  PetscCall(CurlewAllocate(backend, sizeof product, &y));
  PetscCall(CurlewCopy(backend, x, u, sizeof product));
  PetscCall(CurlewOperatorApply(op, x, y));
  PetscCall(CurlewCopy(backend, product, y, sizeof product));
  *energy = 0;
  for (int i = 0; i < UNKNOWNS; i++) *energy += u[i] * product[i];
  PetscCall(CurlewFree(backend, &x));
  PetscCall(CurlewFree(backend, &y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv) {
  int32_t offsets[CELLS * NODES];
  double vertices[CELLS * 8 * 3], u[UNKNOWNS], energy = 0;
  const double *nodes;
  CurlewBackend backend;
  CurlewElement element;
  CurlewOperator op;

  // Nothing here sends device memory through MPI, so any MPI will do.
  if (PetscDefined(HAVE_CUDA)) PetscCall(PetscOptionsSetValue(NULL, "-use_gpu_aware_mpi", "0"));
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(CurlewBackendCreate(CurlewWhyNoCuda() ? CURLEW_CPU : CURLEW_CUDA, &backend));
  PetscCall(CurlewElementCreate(CURLEW_HEX, CURLEW_H1, DEGREE, &element));
  PetscCall(CurlewElementGetNodes(element, &nodes));

  for (int cell = 0; cell < CELLS; cell++) {
    for (int node = 0; node < NODES; node++) {
      const int unknown = cell * DEGREE + node % LINE + node / LINE * LENGTH;
      offsets[cell * NODES + node] = unknown;
      u[unknown] = cell + (nodes[3 * node] + 1) / 2;
    }
    for (int vertex = 0; vertex < 8; vertex++)
      for (int i = 0; i < 3; i++) vertices[(cell * 8 + vertex) * 3 + i] = (vertex >> i & 1) + (i == 0 ? cell : 0);
  }

  PetscCall(CreateConduction(backend, element, offsets, vertices, &op));
  PetscCall(ComputeEnergy(backend, op, u, &energy));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "energy %.10f on %s\n", energy, CurlewBackendGetInfo(backend)->device));

  PetscCall(CurlewOperatorDestroy(&op));
  PetscCall(CurlewElementDestroy(&element));
  PetscCall(CurlewBackendDestroy(&backend));
  PetscCall(PetscFinalize());
  return 0;
}
