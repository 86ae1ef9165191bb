#include "miniapp/system/formula.h"

// An array parameter that holds the variables from `first` on.
typedef struct {
  const char *name;
  int first, size;
} Input;

enum { INPUT_X, INPUT_PIECE, INPUT_VALUE, INPUT_DERIVATIVE, NUM_INPUTS };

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

static PetscErrorCode CreatePieces(System system, Field *field) {
  double *pieces;

  PetscFunctionBeginUser;
  PetscCall(ModelMarkCells(system->model, system->space->mesh, &pieces));
  PetscCall(FieldCreate(system->discretization, FIELD_BY_CELL, NUM_REGIONAL, pieces, field));
  PetscCall(PetscFree(pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaEvaluate(System system, Formula formula, Field field, Vec local) {
  Model model = system->model;
  const Input inputs[NUM_INPUTS] = {[INPUT_X] = {"x", VARIABLE_X, model->dim},
                                    [INPUT_PIECE] = {"piece", VARIABLE_PIECE, NUM_REGIONAL},
                                    [INPUT_VALUE] = {"u", VARIABLE_VALUE, model->value_size},
                                    [INPUT_DERIVATIVE] = {"du", VARIABLE_DERIVATIVE, model->derivative_size}};
  uint32_t variables;
  Field pieces = NULL;
  CurlewQFunction qfunction;
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(ExpressionGetVariables(model->graph, formula.size, formula.entries, &variables));
  variables |= 1U << VARIABLE_X;  // tells the operator its points even if nothing else has a basis
  if (Needs(variables, inputs[INPUT_PIECE])) PetscCall(CreatePieces(system, &pieces));
  PetscCall(CreateQFunction(system->discretization->backend, model->graph, formula, inputs, variables, &qfunction));
  const Binding bindings[] = {{"x", CURLEW_POSITION, NULL},
                              {"piece", CURLEW_VALUE, pieces},
                              {"u", CURLEW_VALUE, NULL},
                              {"du", CURLEW_DERIVATIVE, NULL},
                              {"result", CURLEW_VALUE, field}};
  PetscCall(BindOperator(system->discretization, qfunction, PETSC_STATIC_ARRAY_LENGTH(bindings), bindings, &op));
  PetscCall(ApplyToLocalVectors(op, formula.solution, local));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscCall(CurlewQFunctionDestroy(&qfunction));
  PetscCall(CurlewCoefficientDestroy(&pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaCreateField(System system, Formula formula, FieldKind kind, Field *field) {
  PetscFunctionBeginUser;
  PetscCall(FieldCreate(system->discretization, kind, formula.size, NULL, field));
  PetscCall(FormulaEvaluate(system, formula, *field, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormulaIntegrate(System system, Formula formula, double totals[]) {
  Field integrals;

  PetscFunctionBeginUser;
  PetscCall(FormulaCreateField(system, formula, FIELD_INTEGRALS, &integrals));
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
  PetscCall(FormulaCreateField(system, formula, FIELD_INTEGRALS, &integrals));
  for (int i = 0; i < formula.size; i++) PetscCall(FieldAddByCell(integrals, i, system->space->mesh, sums[i]));
  PetscCall(CurlewCoefficientDestroy(&integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}
