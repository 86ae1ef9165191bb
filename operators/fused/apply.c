// Applies an operator: which vector each operand gets, and which entries must be zeroed first.
#include "fused/operator.h"

static PetscBool Writes(const Operand *operand, const double *passive) {
  return operand->shape.output && operand->passive == passive;
}

// Whether a strided restriction reaches each of `size` entries exactly once.
static PetscBool StridesCover(CurlewRestriction restriction, PetscCount size) {
  const PetscCount counts[3] = {restriction->layout.cells, restriction->layout.components, restriction->layout.nodes};
  const PetscCount strides[3] = {restriction->strides.cell, restriction->strides.component, restriction->strides.node};
  PetscCount covered = 1;

  for (int round = 0; round < 3; round++)
    for (int i = 0; i < 3; i++)
      if (strides[i] == covered) covered *= counts[i];
  return covered == size && (PetscCount)CellVectorSize(restriction) == size;
}

// 0, 1, or 3 for more; without a branch, which skipped nodes would make hard to predict.
static inline void AddWriter(unsigned char *writers, bool writes) {
  *writers |= (unsigned char)((*writers << 1 | 1) & 3) * writes;
}

static void CountWriters(CurlewRestriction restriction, int component, unsigned char *restrict writers) {
  const CurlewLayout layout = restriction->layout;
  const int32_t *offsets = restriction->arrays[OFFSETS].host;
  const bool *skips = restriction->arrays[SKIPS].host, mixes = restriction->arrays[TRIDIAGONAL].host;

  writers += (PetscCount)component * layout.component_stride;
  for (PetscCount i = 0; !mixes && i < (PetscCount)layout.cells * layout.nodes; i++)
    AddWriter(&writers[offsets[i]], !skips || !skips[i]);
  for (PetscCount cell = 0; mixes && cell < layout.cells; cell++, offsets += layout.nodes)
    for (int node = 0; node < layout.nodes; node++) {
      int mix[MAX_TERMS];
      RestrictionGetMix(restriction, cell, node, mix);
      for (int d = 0; d < MAX_TERMS; d++)
        if (mix[d]) AddWriter(&writers[offsets[node + d - 1]], true);
    }
}

PetscErrorCode OperatorFindPrivate(CurlewOperator op, const double *passive, PetscCount split,
                                   PetscCount *first_private) {
  CurlewRestriction strided = NULL;
  unsigned char *writers;
  PetscCount size = split;
  int operands = 0;

  PetscFunctionBeginUser;
  for (int t = 0; t < op->num_terms; t++)
    for (const Operand *operand = op->terms[t]->operands; operand < op->terms[t]->operands + op->terms[t]->num_operands;
         operand++) {
      operands += Writes(operand, passive);
      if (Writes(operand, passive)) size = PetscMax(size, operand->restriction->layout.vector_size);
      if (Writes(operand, passive) && !operand->shape.form.terms) strided = operand->restriction;
    }
  *first_private = strided && operands == 1 && StridesCover(strided, split) ? 0 : split;
  if (strided) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscCalloc1(size, &writers));
  for (int t = 0; t < op->num_terms; t++)
    for (const Operand *operand = op->terms[t]->operands; operand < op->terms[t]->operands + op->terms[t]->num_operands;
         operand++)
      for (int c = 0;
           Writes(operand, passive) && operand->restriction->layout.cells && c < operand->shape.form.components; c++)
        CountWriters(operand->restriction, c, writers);
  while (split > 0 && writers[split - 1] == 1) split--;
  *first_private = split;
  PetscCall(PetscFree(writers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The output with this vector, or the place for it.
static Output *FindOutput(CurlewOperator op, const double *passive) {
  Output *output = op->outputs;
  while (output < op->outputs + op->num_outputs && output->passive != passive) output++;
  return output;
}

static PetscErrorCode ListOutputs(CurlewOperator op) {
  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(1 + (size_t)op->num_terms * OPERAND_COUNT, &op->outputs));
  op->outputs[op->num_outputs++].size = op->y_size;
  for (int t = 0; t < op->num_terms; t++)
    for (const Operand *operand = op->terms[t]->operands; operand < op->terms[t]->operands + op->terms[t]->num_operands;
         operand++) {
      if (!operand->shape.output) continue;
      Output *output = FindOutput(op, operand->passive);
      op->num_outputs += output == op->outputs + op->num_outputs;
      output->passive = operand->passive;
      output->size = PetscMax(output->size, operand->restriction->layout.vector_size);
    }
  for (Output *output = op->outputs; output < op->outputs + op->num_outputs; output++)
    PetscCall(OperatorFindPrivate(op, output->passive, output->size, &output->first_private));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static SplitVector Overwritten(const Output *output, double *array) {
  SplitVector vector = WholeVector(array);
  vector.first_private = PetscMin(output->first_private, vector.split);
  return vector;
}

PetscErrorCode OperatorRunTerm(CurlewOperator op, FusedTerm term, PetscInt first, PetscInt end,
                               const Application *application) {
  SplitVector vectors[OPERAND_COUNT] = {0};

  PetscFunctionBeginUser;
  if (first == end) PetscFunctionReturn(PETSC_SUCCESS);
  for (int p = 0; p < term->num_operands; p++) {
    const Operand *operand = &term->operands[p];
    if (operand->shape.active)
      vectors[p] = operand->shape.output ? application->y : application->x;
    else if (operand->shape.output && application->overwrites_passive)
      vectors[p] = Overwritten(FindOutput(op, operand->passive), operand->passive);
    else
      vectors[p] = WholeVector(operand->passive);
  }
  if (!SumsByOwner(op->backend)) {
    PetscCall(TermRun(term,
                      application->single   ? APPLY_SINGLE
                      : application->energy ? APPLY_WITH_ENERGY
                                            : APPLY,
                      first, end, vectors, application->energy));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCheck(first == 0 && end == term->cells, PETSC_COMM_SELF, PETSC_ERR_PLIB, "A deterministic term runs whole");
  PetscCall(TermRun(term, APPLY_TO_CELLS, first, end, vectors, NULL));
  for (int p = 0; p < term->num_operands; p++) {
    const Operand *operand = &term->operands[p];
    if (operand->shape.output)
      PetscCall(RestrictionSumByOwner(operand->restriction, CURLEW_SIGNED, operand->cell_vector, vectors[p]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// On the CPU a dot product of its own costs too little to be worth another kernel.
PetscBool OperatorHasEnergy(CurlewOperator op) {
  for (int t = 0; t < op->num_terms; t++)
    if (!TermHasEnergy(op->terms[t])) return PETSC_FALSE;
  return OnGpu(op->backend) && !SumsByOwner(op->backend);
}

PetscErrorCode OperatorRequest(CurlewOperator op, int uses) {
  const Variant plain = SumsByOwner(op->backend) ? APPLY_TO_CELLS : APPLY;

  PetscFunctionBeginUser;
  for (int t = 0; t < op->num_terms; t++) {
    FusedTerm term = op->terms[t];
    if (uses & FOR_ENTRIES) PetscCall(TermRequest(term, CELL_MATRIX));
    if (uses & FOR_DIAGONAL) PetscCall(TermRequestDiagonal(term));
    if (uses & FOR_PRODUCTS) PetscCall(TermRequest(term, plain));
    if (uses & FOR_SINGLE_PRODUCTS) PetscCall(TermRequest(term, APPLY_SINGLE));
    if (uses & FOR_ENERGY_PRODUCTS) PetscCall(TermRequest(term, OperatorHasEnergy(op) ? APPLY_WITH_ENERGY : plain));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunTerms(CurlewOperator op, const Application *application) {
  PetscFunctionBeginUser;
  PetscCall(OperatorRequest(op, FOR_PRODUCTS));
  for (int t = 0; t < op->num_terms; t++)
    PetscCall(OperatorRunTerm(op, op->terms[t], 0, op->terms[t]->cells, application));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckVectors(CurlewOperator op, const double x[], const double y[]) {
  PetscFunctionBeginUser;
  for (int t = 0; t < op->num_terms; t++)
    for (const Operand *operand = op->terms[t]->operands; operand < op->terms[t]->operands + op->terms[t]->num_operands;
         operand++)
      PetscCheck(!operand->shape.active || !op->terms[t]->cells || (operand->shape.output ? y && y != x : x != NULL),
                 PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The operator's active fields need distinct x and y");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewOperatorApply(CurlewOperator op, const double x[], double y[]) {
  PetscFunctionBeginUser;
  PetscCall(CheckVectors(op, x, y));
  if (!op->outputs) PetscCall(ListOutputs(op));
  for (const Output *output = op->outputs; output < op->outputs + op->num_outputs; output++) {
    double *array = output->passive ? output->passive : y;
    if (array) PetscCall(CurlewZero(op->backend, array, output->first_private * sizeof *array));
  }
  PetscCall(RunTerms(
      op, &(Application){.x = WholeVector(x), .y = Overwritten(op->outputs, y), .overwrites_passive = PETSC_TRUE}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewOperatorApplyAdd(CurlewOperator op, const double x[], double y[]) {
  PetscFunctionBeginUser;
  PetscCall(CheckVectors(op, x, y));
  PetscCall(RunTerms(op, &(Application){.x = WholeVector(x), .y = WholeVector(y)}));
  PetscFunctionReturn(PETSC_SUCCESS);
}
