#include "miniapp/results/energy.h"

#include "miniapp/results/groups.h"
#include "miniapp/system/formula.h"

enum { CELLS_A_COPY = 500 };

// The operator's result before cells sum their shares. It runs the user's physics.
static PetscErrorCode ApplyByCell(System system, Vec local, Field *products) {
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(FieldCreate(system->discretization, FIELD_BY_FUNCTION, system->space->components, NULL, products));
  PetscCall(FormCreateOperator(system->form, (Field[NUM_ROLES]){[ROLE_V] = *products, [ROLE_DV] = *products}, &op));
  PetscCall(ApplyToLocalVectors(op, local, NULL));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddBlock(Space space, int b, const double local[], Field products, double energies[]) {
  const CellBlock *block = &space->mesh->blocks[b];
  const FieldBlock *stored = &products->blocks[b];
  const size_t size = CurlewElementGetInfo(space->elements[b])->size, components = space->components;
  int32_t cells[CELLS_A_COPY];
  double *unknowns, *copy;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(CELLS_A_COPY * components * size, &unknowns, CELLS_A_COPY * size, &copy));
  for (PetscInt first = 0; first < block->cells; first += CELLS_A_COPY) {
    const PetscInt count = PetscMin(CELLS_A_COPY, block->cells - first);
    for (PetscInt i = 0; i < count; i++) cells[i] = (int32_t)(first + i);
    PetscCall(SpaceGatherCells(space, b, count, cells, local, unknowns));
    for (size_t c = 0; c < components; c++) {
      PetscCall(CurlewCopy(products->backend, copy, &stored->values[c * stored->entries + first * size],
                           count * size * sizeof *copy));
      for (PetscInt i = 0; i < count; i++) {
        double sum = 0;
        for (size_t n = 0; n < size; n++) sum += unknowns[(n * count + i) * components + c] * copy[i * size + n];
        energies[block->first_cell + first + i] += sum;
      }
    }
  }
  PetscCall(PetscFree2(unknowns, copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The built-in physics is a sum of squares, in which nothing cancels whatever the solution's offset. The field has a
// component for alpha's part, and unless beta is zero one for that.
static PetscErrorCode IntegrateParts(System system, Vec local, int *count, Field *parts) {
  Model model = system->model;
  const Expression derivative = ModelSquareVariables(model, VARIABLE_DERIVATIVE, model->derivative_size);
  const Expression value = ModelSquareVariables(model, VARIABLE_VALUE, model->value_size);
  const Expression integrands[] = {[ALPHA] = ExpressionMultiply(model->graph, model->alpha, derivative),
                                   [BETA] = ExpressionMultiply(model->graph, model->beta, value)};

  PetscFunctionBeginUser;
  *count = model->beta == EXPRESSION_ZERO ? 1 : 2;
  PetscCall(
      FormulaCreateField(system->discretization, model, (Formula){*count, integrands, local}, FIELD_INTEGRALS, parts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EnergyMeasure(System system, Vec local, Report *report) {
  Field parts;
  Vec product;
  int count;

  PetscFunctionBeginUser;
  if (system->options->qfunction) {
    PetscCall(VecDuplicate(local, &product));
    PetscCall(CurlewFormApply(system->form, local, product, &report->energy));
    PetscCall(VecDestroy(&product));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(IntegrateParts(system, local, &count, &parts));
  for (int i = 0; i < count; i++) {
    FieldSummary summary;
    PetscCall(FieldSummarize(parts, i, &summary));
    report->energy_parts[i] = summary.sum;
  }
  report->energy = report->energy_parts[ALPHA] + report->energy_parts[BETA];
  PetscCall(CurlewCoefficientDestroy(&parts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EnergyMeasureByCell(System system, Vec local, double **energies) {
  Space space = system->space;
  const double *values;
  Field integrals;
  int count;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(space->mesh->cells + 1, energies));
  if (system->options->qfunction) {
    PetscCall(ApplyByCell(system, local, &integrals));
    PetscCall(VecGetArrayRead(local, &values));
    for (int b = 0; b < space->mesh->num_blocks; b++) PetscCall(AddBlock(space, b, values, integrals, *energies));
    PetscCall(VecRestoreArrayRead(local, &values));
  } else {
    PetscCall(IntegrateParts(system, local, &count, &integrals));
    for (int i = 0; i < count; i++) PetscCall(FieldAddByCell(integrals, i, space->mesh, *energies));
  }
  PetscCall(CurlewCoefficientDestroy(&integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReportParts(System system, Report *report) {
  const double *parts = report->energy_parts;

  PetscFunctionBeginUser;
  if (system->options->qfunction) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(FindingsSet(&report->findings, "alpha_energy", JsonNumber(parts[ALPHA])));
  PetscCall(FindingsSet(&report->findings, "beta_energy", JsonNumber(parts[BETA])));
  PetscCall(
      FindingsWrite(&report->findings, "              %.12g from alpha, %.12g from beta\n", parts[ALPHA], parts[BETA]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EnergyMeasureByRegion(System system, Vec local, Report *report) {
  Mesh mesh = system->space->mesh;
  double *energies = NULL;

  PetscFunctionBeginUser;
  PetscCall(ReportParts(system, report));
  for (int r = 0; r < mesh->num_regions; r++) {
    const Group *region = &mesh->regions[r];
    double energy = report->energy;
    PetscInt64 cells;
    PetscCall(GroupCountMembers(mesh, region, &cells));
    if (cells < mesh->global_cells) {
      if (!energies) PetscCall(EnergyMeasureByCell(system, local, &energies));
      energy = 0;
      for (PetscInt i = 0; i < region->count; i++) energy += energies[region->cells[i]];
      PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
      PetscCall(FindingsWrite(&report->findings, "              %.12g in %s\n", energy, LabelOf(region).text));
    }
    PetscCall(FindingsAppend(&report->findings, "regions", GroupDescribe(region, "energy", energy)));
  }
  PetscCall(PetscFree(energies));
  PetscFunctionReturn(PETSC_SUCCESS);
}
