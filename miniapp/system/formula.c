#include "miniapp/system/formula.h"

#include "operators/runtime/threads.h"

// An array parameter that holds the variables from `first` on.
typedef struct {
  const char *name;
  int first, size;
} Input;

enum { INPUT_X, INPUT_PIECE, INPUT_VALUE = INPUT_PIECE + NUM_REGIONAL, INPUT_DERIVATIVE, NUM_INPUTS };

static bool Needs(uint32_t variables, Input input) {
  return (variables >> input.first) & ((1U << input.size) - 1);
}

// Only the inputs that occur are declared, since a kernel computes all that its QFunction names.
static PetscErrorCode CreateQFunction(CurlewBackend backend, Graph graph, Formula formula, const Input inputs[],
                                      uint32_t variables, CurlewQFunction *qfunction) {
  char spellings[NUM_VARIABLES][32];
  const char *names[NUM_VARIABLES] = {NULL};
  Text code = {0};
  double *context;
  int context_size;

  PetscFunctionBeginUser;
  PetscCall(TextPrint(&code, "QFUNCTION Formula(const real *context"));
  for (const Input *input = inputs; input < inputs + NUM_INPUTS; input++) {
    if (!Needs(variables, *input)) continue;
    PetscCall(TextPrint(&code, ", const real %s[%d]", input->name, input->size));
    for (int i = 0; i < input->size; i++) {
      PetscCall(PetscSNPrintf(spellings[input->first + i], sizeof *spellings, "%s[%d]", input->name, i));
      names[input->first + i] = spellings[input->first + i];
    }
  }
  PetscCall(TextPrint(&code, ", real result[%d]) {\n", formula.size));
  PetscCall(ExpressionPrint(graph, formula.size, formula.entries, names, &code, &context_size, &context));
  PetscCall(TextPrint(&code, "}\n"));
  PetscCall(CurlewQFunctionCreateFromSource(backend, "formula.h", code.data, qfunction));
  PetscCall(CurlewQFunctionSetContext(*qfunction, context, PetscMax(context_size, 1) * sizeof *context));
  PetscCall(PetscFree(context));
  PetscCall(TextDestroy(&code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaSpreadOverCells(System system, const Data *data, const double numbers[], Field *field) {
  double *values;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(system->space->mesh->cells, &values));
  PARALLEL_FOR(cell, system->space->mesh->cells) {
    const int piece = DataFindPiece(data, cell);
    values[cell] = numbers ? numbers[piece] : piece;
  }
  PetscCall(CurlewCoefficientCreateByCell(system->form, 1, values, field));
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Its result goes to the field, or without one to the space's functions.
static PetscErrorCode CreateOperator(System system, Formula formula, Field field, CurlewOperator *op) {
  Model model = system->model;
  const Input inputs[NUM_INPUTS] = {[INPUT_X] = {"x", VARIABLE_X, model->dim},
                                    [INPUT_PIECE + ALPHA] = {"alpha_piece", VARIABLE_PIECE + ALPHA, 1},
                                    [INPUT_PIECE + BETA] = {"beta_piece", VARIABLE_PIECE + BETA, 1},
                                    [INPUT_PIECE + SOURCE] = {"source_piece", VARIABLE_PIECE + SOURCE, 1},
                                    [INPUT_VALUE] = {"u", VARIABLE_VALUE, model->value_size},
                                    [INPUT_DERIVATIVE] = {"du", VARIABLE_DERIVATIVE, model->derivative_size}};
  Binding bindings[NUM_INPUTS + 1] = {[INPUT_X] = {"x", CURLEW_POSITION, NULL},
                                      [INPUT_VALUE] = {"u", CURLEW_VALUE, NULL},
                                      [INPUT_DERIVATIVE] = {"du", CURLEW_DERIVATIVE, NULL},
                                      [NUM_INPUTS] = {"result", CURLEW_VALUE, field}};
  uint32_t variables;
  CurlewQFunction qfunction;

  PetscFunctionBeginUser;
  PetscCall(ExpressionGetVariables(model->graph, formula.size, formula.entries, &variables));
  variables |= 1U << VARIABLE_X;  // tells the operator its points even if nothing else has a basis
  for (int r = 0; r < NUM_REGIONAL; r++) {
    const bool needed = Needs(variables, inputs[INPUT_PIECE + r]);
    if (needed && !system->pieces[r])
      PetscCall(FormulaSpreadOverCells(system, &model->regional[r], NULL, &system->pieces[r]));
    bindings[INPUT_PIECE + r] =
        (Binding){inputs[INPUT_PIECE + r].name, CURLEW_VALUE, needed ? system->pieces[r] : NULL};
  }
  PetscCall(CreateQFunction(system->discretization->backend, model->graph, formula, inputs, variables, &qfunction));
  PetscCall(BindOperator(system->discretization, qfunction, NUM_INPUTS + 1, bindings, op));
  PetscCall(CurlewQFunctionDestroy(&qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaRequest(System system, Formula formula, Field field) {
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(CreateOperator(system, formula, field, &op));
  PetscCall(RequestLocalProducts(op));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaRequestIntegrals(System system, Formula formula) {
  Field field;

  PetscFunctionBeginUser;
  PetscCall(FieldCreate(system->discretization, FIELD_INTEGRALS, formula.size, NULL, &field));
  PetscCall(FormulaRequest(system, formula, field));
  PetscCall(CurlewCoefficientDestroy(&field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaAddLoad(System system, Formula formula, Vec local) {
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(CreateOperator(system, formula, NULL, &op));
  PetscCall(ShareLocalProducts(op, system->space->mesh->comm));
  PetscCall(AddToLocalVector(op, formula.solution, local));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaFillField(System system, Formula formula, Field field) {
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(CreateOperator(system, formula, field, &op));
  PetscCall(ShareLocalProducts(op, system->space->mesh->comm));
  PetscCall(ApplyToLocalVectors(op, formula.solution, NULL));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaIntegrate(System system, Formula formula, double totals[]) {
  Field integrals;

  PetscFunctionBeginUser;
  PetscCall(FieldCreate(system->discretization, FIELD_INTEGRALS, formula.size, NULL, &integrals));
  PetscCall(FormulaFillField(system, formula, integrals));
  for (int i = 0; i < formula.size; i++) {
    FieldSummary summary;
    PetscCall(FieldSummarize(integrals, i, &summary));
    totals[i] = summary.sum;
  }
  PetscCall(CurlewCoefficientDestroy(&integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaAddByCell(System system, Formula formula, double *const sums[]) {
  Field integrals;

  PetscFunctionBeginUser;
  PetscCall(FieldCreate(system->discretization, FIELD_INTEGRALS, formula.size, NULL, &integrals));
  PetscCall(FormulaFillField(system, formula, integrals));
  for (int i = 0; i < formula.size; i++) PetscCall(FieldAddByCell(integrals, i, system->space->mesh, sums[i]));
  PetscCall(CurlewCoefficientDestroy(&integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}
