#include "miniapp/system/system.h"

#include <math.h>

#include "forms/null_space.h"
#include "miniapp/program/progress.h"
#include "miniapp/system/formula.h"

PetscErrorCode SystemCreateSpace(System system, Mesh mesh, CurlewFamily family, int degree, Space *space) {
  const Data *dirichlet = &system->model->dirichlet;
  Mesh finest = system->space ? system->space->mesh : mesh;
  const Group **surfaces;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(dirichlet->count, &surfaces));
  for (int i = 0; i < dirichlet->count; i++) {
    const Group *group = dirichlet->pieces[i].group;
    surfaces[i] = group == &finest->boundary ? &mesh->boundary : &mesh->surfaces[group - finest->surfaces];
  }
  PetscCall(
      CurlewSpaceCreate(mesh, family, degree, system->model->problem->components, dirichlet->count, surfaces, space));
  PetscCall(PetscFree(surfaces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateByCell(System system, const Data *data, Field *field) {
  Mesh mesh = system->space->mesh;
  double *values;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cells, &values));
  DataMarkCells(data, mesh, values);
  for (PetscInt cell = 0; cell < mesh->cells; cell++) {
    ExpressionIsNumber(system->model->graph, data->pieces[(int)values[cell]].value[0], &values[cell]);
  }
  PetscCall(FieldCreate(system->discretization, FIELD_BY_CELL, 1, values, field));
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Stores no more values than the coefficient has, since the kernel reads them in every application.
static PetscErrorCode CreateCoefficient(System system, Regional which, Field *field, FieldSummary *range) {
  Model model = system->model;
  const Data *data = &model->regional[which];
  const Expression whole = which == ALPHA ? model->alpha : model->beta;
  bool by_cell = true;
  double number;

  PetscFunctionBeginUser;
  for (int p = 0; p < data->count; p++) by_cell &= ExpressionIsNumber(model->graph, data->pieces[p].value[0], NULL);
  if (ExpressionIsNumber(model->graph, whole, &number)) {
    PetscCall(FieldCreate(system->discretization, FIELD_UNIFORM, 1, &number, field));
  } else if (by_cell) {
    PetscCall(CreateByCell(system, data, field));
  } else {
    PetscCall(FormulaCreateField(system->discretization, model, (Formula){1, &whole, NULL}, FIELD_BY_POINT, field));
  }
  PetscCall(FieldSummarize(*field, 0, range));
  PetscCheck(isfinite(range->sum), (*field)->comm, PETSC_ERR_USER_INPUT,
             "%s is not finite everywhere; look for a division by zero, or a root or logarithm out of range",
             data->option);
  PetscCheck(which == ALPHA ? range->least > 0 : range->least >= 0, (*field)->comm, PETSC_ERR_USER_INPUT,
             "%s must %s, but falls to %g", data->option, which == ALPHA ? "be positive" : "not be negative",
             range->least);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOperator(System system) {
  Discretization discretization = system->discretization;
  const Options *options = system->options;
  Field *coefficients = system->coefficients;
  FieldSummary *ranges = system->ranges;
  Physics *physics = &system->physics;

  PetscFunctionBeginUser;
  ranges[ALPHA] = ranges[BETA] = (FieldSummary){.least = 1, .most = 1, .least_positive = 1};
  PetscCall(PhysicsCreate(discretization->backend, system->model, options->qfunction, physics));
  PetscCall(CurlewQFunctionSetLinear(physics->qfunction));
  if (physics->uses[ROLE_ALPHA]) PetscCall(CreateCoefficient(system, ALPHA, &coefficients[ROLE_ALPHA], &ranges[ALPHA]));
  if (physics->uses[ROLE_BETA]) PetscCall(CreateCoefficient(system, BETA, &coefficients[ROLE_BETA], &ranges[BETA]));
  PetscCall(PhysicsCreateOperator(discretization, physics, coefficients, &system->op));
  if (options->qfunction) {
    PetscCall(PhysicsCheck(discretization, system->model, options, physics, system->op));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Nothing is known of a user's physics, so compare x . A y with y . A x for random x and y.
static PetscErrorCode FindSymmetry(System system) {
  double products[2], gross;
  PetscRandom random;
  Vec vectors[2], product;

  PetscFunctionBeginUser;
  system->symmetric = true;
  if (!system->options->qfunction) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreateVecs(system->matrix, &vectors[0], &vectors[1]));
  PetscCall(VecDuplicate(vectors[0], &product));
  PetscCall(PetscRandomCreate(system->space->mesh->comm, &random));
  PetscCall(PetscRandomSetInterval(random, -1, 1));
  for (int i = 0; i < 2; i++) PetscCall(VecSetRandom(vectors[i], random));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatMult(system->matrix, vectors[i], product));
    PetscCall(VecDot(vectors[1 - i], product, &products[i]));
  }
  PetscCall(VecNorm(product, NORM_2, &gross));
  system->symmetric = !(fabs(products[0] - products[1]) > 1e-10 * gross);
  PetscCall(PetscRandomDestroy(&random));
  PetscCall(VecDestroy(&product));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&vectors[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeclareSymmetry(System system, Mat matrix) {
  return MatSetOption(matrix, MAT_SYMMETRIC, system->symmetric);
}

// The rounding of stored entries acts as a source on floating conductors, and can outweigh a tiny beta.
static bool EntriesAreAccurate(System system) {
  const double most_contrast = 1e8, least_beta = 1e-4;
  const double beta = system->ranges[BETA].least_positive * PetscSqr(MeshGetDiameter(system->space->mesh));

  return SystemFindContrast(system) <= most_contrast &&
         (!system->coefficients[ROLE_BETA] || beta >= least_beta * system->ranges[ALPHA].most);
}

// At degree 1 an unknown lies in up to 24 cells, each with geometry to read and several points to visit, so a stored
// row is cheaper. A GPU still wins without one on edge elements, and on hexes with eight points. Its sparse product
// does not promise to repeat bit for bit.
static bool PrefersEntries(System system) {
  Space space = system->space;
  const bool gpu = CurlewBackendGetInfo(system->discretization->backend)->type == CURLEW_CUDA;
  const bool faster = system->discretization->order > 2 || !space->mesh->tensor;

  return faster && EntriesAreAccurate(system) && space->degree == 1 && space->components == 1 &&
         system->physics.uses[ROLE_DU] && !(gpu && space->family == CURLEW_HCURL) && !system->options->deterministic;
}

PetscErrorCode SystemCreate(CurlewBackend backend, const Options *options, Mesh mesh, Model model, int q_extra,
                            System *created) {
  System system;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&system));
  *created = system;
  *system = (struct System){.options = options, .model = model};
  PetscCall(ProgressAnnounce("numbering the unknowns"));
  PetscCall(SystemCreateSpace(system, mesh, model->problem->family, options->degree, &system->space));
  PetscCall(DiscretizationCreate(backend, system->space, model->problem->rule, options->degree + 1 + q_extra,
                                 &system->discretization));
  PetscCall(ProgressAnnounce("building the operator"));
  PetscCall(CreateOperator(system));
  system->assembled = PrefersEntries(system);
  PetscCall(system->assembled
                ? CurlewMatCreateAssembled(system->op, system->space->halo, CURLEW_DEVICE, &system->matrix)
                : CurlewMatCreate(system->op, system->space->halo, &system->matrix));
  PetscCall(SystemFindNullSpace(system));
  PetscCall(FindSymmetry(system));
  PetscCall(DeclareSymmetry(system, system->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Each cell is on one rank, so the ranks' own products sum to a(u, u).
PetscErrorCode SystemApply(System system, Vec local, Vec product, double *energy) {
  PetscFunctionBeginUser;
  PetscCall(ApplyToLocalVectors(system->op, local, product));
  PetscCall(VecDot(local, product, energy));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, energy, 1, MPI_DOUBLE, MPI_SUM, system->space->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In H(curl) beta is the coefficient of gradients, which hold little energy unless it rivals alpha on the whole mesh.
double SystemFindContrast(System system) {
  const FieldSummary alpha = system->ranges[ALPHA], beta = system->ranges[BETA];
  const double rival = alpha.least / PetscSqr(MeshGetDiameter(system->space->mesh));
  const double of_beta =
      system->space->family == CURLEW_HCURL ? (rival + beta.most) / (rival + beta.least_positive) : 1;
  return fmax(alpha.most / alpha.least, of_beta);
}

PetscErrorCode SystemAssemble(System system, Mat *assembled) {
  PetscFunctionBeginUser;
  if (system->assembled) {
    PetscCall(PetscObjectReference((PetscObject)system->matrix));
    *assembled = system->matrix;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ProgressAnnounce("assembling a matrix"));
  PetscCall(CurlewMatCreateAssembled(system->op, system->space->halo, CURLEW_DEVICE, assembled));
  PetscCall(DeclareSymmetry(system, *assembled));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SystemKeepOnlyMatrix(System system) {
  PetscFunctionBeginUser;
  PetscCall(CurlewOperatorDestroy(&system->op));
  PetscCall(DiscretizationDestroy(&system->discretization));
  PetscCall(CurlewSpaceDestroy(&system->space));
  system->model = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SystemDestroy(System *system) {
  PetscFunctionBeginUser;
  if (!*system) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SystemKeepOnlyMatrix(*system));
  PetscCall(MatDestroy(&(*system)->matrix));
  PetscCall(NodeSetsDestroy(&(*system)->floating));
  for (int role = 0; role < NUM_ROLES; role++) PetscCall(FieldDestroy(&(*system)->coefficients[role]));
  for (int i = 0; i < 2; i++) PetscCall(FieldDestroy(&(*system)->curl_fields[i]));
  PetscCall(FieldDestroy(&(*system)->raised_beta));
  PetscCall(PhysicsDestroy(&(*system)->physics));
  PetscCall(PetscFree(*system));
  PetscFunctionReturn(PETSC_SUCCESS);
}
