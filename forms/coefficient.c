// Coefficients from a caller's numbers.
#include "forms/form.h"

PetscErrorCode CurlewCoefficientCreateUniform(Form form, int size, const double values[], Field *coefficient) {
  return FieldCreate(form->discretization, FIELD_UNIFORM, size, values, coefficient);
}

PetscErrorCode CurlewCoefficientCreateByCell(Form form, int size, const double values[], Field *coefficient) {
  return FieldCreate(form->discretization, FIELD_BY_CELL, size, values, coefficient);
}

// From positions[axis][point] to the block's values[component][point], a run of points at a time.
static PetscErrorCode EvaluateBlock(Field positions, int b, CurlewFunction function, Field field) {
  enum { RUN = 1 << 14 };
  const FieldBlock *from = &positions->blocks[b], *to = &field->blocks[b];
  const int dim = positions->components, size = field->components;
  double *row, *points, *values;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc3(RUN, &row, RUN * dim, &points, RUN * size, &values));
  for (PetscCount first = 0; first < to->entries; first += RUN) {
    const PetscInt count = (PetscInt)PetscMin(RUN, to->entries - first);
    for (int d = 0; d < dim; d++) {
      PetscCall(CurlewCopy(field->backend, row, &from->values[d * from->entries + first], count * sizeof *row));
      for (PetscInt i = 0; i < count; i++) points[i * dim + d] = row[i];
    }
    PetscCall(function.evaluate(function.context, count, points, values));
    for (int c = 0; c < size; c++) {
      for (PetscInt i = 0; i < count; i++) row[i] = values[i * size + c];
      PetscCall(CurlewCopy(field->backend, &to->values[c * to->entries + first], row, count * sizeof *row));
    }
  }
  PetscCall(PetscFree3(row, points, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The built-in "mass" copies the points' positions.
static PetscErrorCode CreateByPoint(Discretization discretization, int size, CurlewFunction function,
                                    Field *coefficient) {
  const int dim = discretization->space->mesh->dim;
  CurlewQFunction copy;
  CurlewOperator op;
  Field positions;

  PetscFunctionBeginUser;
  PetscCall(FieldCreate(discretization, FIELD_BY_POINT, dim, NULL, &positions));
  PetscCall(QFunctionCreateBuiltIn(discretization->backend, "mass", &copy));
  PetscCall(CurlewQFunctionDefine(copy, "COMPONENTS", dim));
  PetscCall(BindOperator(discretization, copy, 2,
                         (Binding[]){{"u", CURLEW_POSITION, NULL}, {"v", CURLEW_VALUE, positions}}, &op));
  PetscCall(ApplyToLocalVectors(op, NULL, NULL));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscCall(CurlewQFunctionDestroy(&copy));
  PetscCall(FieldCreate(discretization, FIELD_BY_POINT, size, NULL, coefficient));
  for (int b = 0; b < discretization->num_blocks; b++) PetscCall(EvaluateBlock(positions, b, function, *coefficient));
  PetscCall(CurlewCoefficientDestroy(&positions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewCoefficientCreateByPoint(Form form, int size, CurlewFunction function, Field *coefficient) {
  return CreateByPoint(form->discretization, size, function, coefficient);
}

PetscErrorCode CurlewCoefficientCreateOnSurface(Form form, CurlewGroup surface, int size, CurlewFunction function,
                                                Field *coefficient) {
  Discretization traces;

  PetscFunctionBeginUser;
  PetscCall(DiscretizationCreateOnSurface(form->discretization, surface, form->discretization->order, &traces));
  PetscCall(CreateByPoint(traces, size, function, coefficient));
  PetscCall(DiscretizationDestroy(&traces));
  PetscFunctionReturn(PETSC_SUCCESS);
}
