// An element: the unknowns of its entities, and the functions that are dual to them.
#include "internal.h"

static PetscErrorCode CreateUnknowns(CurlewElement element) {
  CurlewElementInfo *info = &element->info;
  const int inside = CurlewShapeGetCell(info->shape)->first[info->dim];

  PetscFunctionBeginUser;
  for (int e = 0; e <= inside; e++) {
    const CurlewShape shape = CurlewShapeGetEntityShape(info->shape, e);
    if (!element->unknowns[shape].nodes) PetscCall(UnknownsCreate(element, shape, &element->unknowns[shape]));
    element->first[e] = info->size;
    info->size += element->unknowns[shape].size;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The cell's axis along which an axis of a tensor cell's entity lies.
static int CellAxis(const CurlewFrame *frame, int axis) {
  int d = 0;
  while (frame->axes[axis][d] == 0) d++;
  return d;
}

// A simplex numbers its functions entity by entity; the others, by their nodes.
static PetscErrorCode NumberFunctions(CurlewElement element) {
  const CurlewElementInfo *info = &element->info;
  const CurlewReferenceCell *cell = CurlewShapeGetCell(info->shape);

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(info->size, &element->functions));
  PetscCall(PetscCalloc1((size_t)info->size * info->dim + 1, &element->nodes));
  for (int e = 0; e <= cell->first[cell->dim]; e++) {
    const CurlewUnknowns *unknowns = CurlewElementGetUnknowns(element, e, NULL);
    const CurlewFrame frame = CurlewShapeGetFrame(info->shape, e, 0);
    for (int i = 0; i < unknowns->size; i++) {
      int function = element->first[e] + i;
      double node[3] = {0};
      CurlewFrameMap(&frame, 1, &unknowns->nodes[(size_t)i * unknowns->dim], node);
      if (cell->tensor)
        function =
            TensorFindFunction(element, node, element->family->oriented ? CellAxis(&frame, unknowns->axes[i]) : 0);
      if (info->shape == CURLEW_PRISM) function = PrismFindFunction(element, &frame, node, unknowns->axes[i]);
      element->functions[element->first[e] + i] = function;
      PetscCall(PetscArraycpy(&element->nodes[(size_t)function * info->dim], node, info->dim));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewElementCreate(CurlewShape shape, CurlewFamily family, int degree, CurlewElement *element) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(shape);
  const CurlewFamilyInfo *row = CurlewFamilyGetInfo(family);

  PetscFunctionBeginUser;
  PetscCheck(degree >= 1 && degree <= CURLEW_MAX_DEGREE, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "There is no element of degree %d: choose a degree from 1 to %d.", degree, CURLEW_MAX_DEGREE);
  PetscCheck(!row->oriented || cell->dim > row->entity_dim, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "A %s has no %s element: use cells of two or three dimensions.", cell->name, row->name);
  PetscCall(PetscNew(element));
  (*element)->info = (CurlewElementInfo){.shape = shape,
                                         .family = family,
                                         .degree = degree,
                                         .dim = cell->dim,
                                         .value_size = row->value_sizes[cell->dim],
                                         .derivative_size = row->derivative_sizes[cell->dim]};
  (*element)->family = row;
  PetscCall(LineRule(CURLEW_GAUSS, degree, (*element)->gauss, NULL));
  PetscCall(LineRule(CURLEW_LOBATTO, degree + 1, (*element)->lobatto, NULL));
  if (shape == CURLEW_PRISM) PetscCall(PrismSetUp(*element));
  PetscCall(CreateUnknowns(*element));
  PetscCall(NumberFunctions(*element));
  if (shape == CURLEW_TRIANGLE || shape == CURLEW_TET) PetscCall(SimplexSetUp(*element));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewElementDestroy(CurlewElement *element) {
  PetscFunctionBeginUser;
  if (!*element) PetscFunctionReturn(PETSC_SUCCESS);
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) PetscCall(UnknownsDestroy(&(*element)->unknowns[shape]));
  for (int t = 0; t < 2; t++) PetscCall(CurlewElementDestroy(&(*element)->triangles[t]));
  PetscCall(PetscFree((*element)->functions));
  PetscCall(PetscFree((*element)->nodes));
  PetscCall(PetscFree((*element)->coefficients));
  PetscCall(PetscFree(*element));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CurlewElementInfo *CurlewElementGetInfo(CurlewElement element) {
  return &element->info;
}

const CurlewUnknowns *CurlewElementGetUnknowns(CurlewElement element, int entity, const int **functions) {
  if (functions) *functions = &element->functions[element->first[entity]];
  return &element->unknowns[CurlewShapeGetEntityShape(element->info.shape, entity)];
}

PetscErrorCode CurlewElementGetNodes(CurlewElement element, const double **nodes) {
  PetscFunctionBeginUser;
  PetscCheck(element->family->map == CURLEW_IDENTITY, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Only H1 elements have nodes");
  *nodes = element->nodes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewElementTabulate(CurlewElement element, int count, const double points[], double values[],
                                     double derivatives[]) {
  if (!count) return PETSC_SUCCESS;
  if (element->info.shape == CURLEW_PRISM) return PrismTabulate(element, count, points, values, derivatives);
  return (CurlewShapeGetCell(element->info.shape)->tensor ? TensorTabulate : SimplexTabulate)(element, count, points,
                                                                                              values, derivatives);
}
