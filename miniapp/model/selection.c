#include "miniapp/model/selection.h"

#include <math.h>

#include "mesh/cells/geometry.h"
#include "mesh/refine.h"
#include "miniapp/expression/expression.h"
#include "miniapp/program/failure.h"

// The images of the reference cell's centre, as centres[cell][dim].
static PetscErrorCode FindCentres(const CellBlock *block, int dim, double centres[]) {
  const double origin[3] = {0};
  const int size = NodesPerCell(block->shape, block->geometry_degree);
  CurlewElement element;
  double *weights;
  NodeMap map;

  PetscFunctionBeginUser;
  PetscCall(CurlewElementCreate(block->shape, CURLEW_H1, block->geometry_degree, &element));
  PetscCall(PetscMalloc1(size, &weights));
  PetscCall(CurlewElementTabulate(element, 1, origin, weights, NULL));
  PetscCall(NodeMapCreate(1, size, weights, &map));
  for (PetscCount c = 0; c < block->cells; c++)
    NodeMapApply(&map, dim, block->nodes + c * size * dim, centres + c * dim);
  PetscCall(NodeMapDestroy(&map));
  PetscCall(PetscFree(weights));
  PetscCall(CurlewElementDestroy(&element));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Mark(Mesh mesh, Graph graph, Expression condition, bool marked[]) {
  double *centres, *values;
  int undefined = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2((size_t)mesh->cells * mesh->dim, &centres, mesh->cells, &values));
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++)
    PetscCall(FindCentres(block, mesh->dim, centres + (size_t)block->first_cell * mesh->dim));
  PetscCall(ExpressionEvaluate(graph, 1, &condition, mesh->cells, mesh->dim, centres, values));
  for (PetscInt c = 0; c < mesh->cells; c++) {
    marked[c] = values[c] != 0;
    undefined |= isnan(values[c]) != 0;
  }
  PetscCall(PetscFree2(centres, values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &undefined, 1, MPI_INT, MPI_MAX, mesh->comm));
  PetscCheck(!undefined, mesh->comm, PETSC_ERR_USER_INPUT,
             "-refine_where is not a number at some cell's centre; give a condition such as 'x<0.5'");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RefineWhere(Budget *budget, const Method *method, Mesh *mesh) {
  const char *condition = method->options->refine_where;
  const int times = method->options->refine;
  Expression xyz[3] = {EXPRESSION_ZERO}, parsed;
  Graph graph;

  PetscFunctionBeginUser;
  PetscCheck(times > 0, (*mesh)->comm, PETSC_ERR_USER_INPUT, "-refine_where needs -refine K, to say how many times");
  PetscCall(MeshCheckLocalRefinement(*mesh));
  PetscCall(GraphCreate(&graph));
  for (int d = 0; d < (*mesh)->dim; d++) xyz[d] = ExpressionVariable(graph, d);
  CallBlaming("-refine_where",
              ExpressionParse(graph, (Excerpt){"-refine_where", condition, 0, strlen(condition)}, xyz, 1, &parsed));
  for (int level = 0; level < times; level++) {
    bool *marked;

    PetscCall(PetscMalloc1((*mesh)->cells + 1, &marked));
    PetscCall(Mark(*mesh, graph, parsed, marked));
    PetscCall(BudgetCheckMarked(budget, method, *mesh, marked));
    PetscCall(CurlewMeshRefineMarked(marked, mesh));
    PetscCall(PetscFree(marked));
  }
  PetscCall(GraphDestroy(&graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}
