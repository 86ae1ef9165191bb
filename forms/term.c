#include "forms/term.h"

#include "operators/objects/qfunction.h"

extern const char *const curlew_qfunctions[];  // the names and texts of qfunctions/

PetscErrorCode QFunctionCreateBuiltIn(CurlewBackend backend, const char name[], CurlewQFunction *qfunction) {
  const char *const *file = curlew_qfunctions;
  char wanted[NAME_LENGTH];

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(wanted, sizeof wanted, "%s.h", name));
  while (*file && strcmp(*file, wanted) != 0) file += 2;
  PetscCheck(*file, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "No QFunction named %s is built in", name);
  PetscCall(CurlewQFunctionCreateFromSource(backend, file[0], file[1], qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeQFunction(Discretization discretization, const CurlewTerm *given, FormTerm *term) {
  Space space = discretization->space;
  const int dim = space->mesh->dim;

  PetscFunctionBeginUser;
  PetscCheck(!given->built_in != !given->qfunction, space->mesh->comm, PETSC_ERR_ARG_WRONG,
             "A term needs either a QFunction or the name of a built-in one");
  *term = (FormTerm){.qfunction = given->qfunction, .built_in = given->built_in != NULL};
  if (term->built_in) PetscCall(QFunctionCreateBuiltIn(discretization->backend, given->built_in, &term->qfunction));
  if (term->qfunction->references == 1) {
    const int copies = term->built_in ? CurlewFamilyGetInfo(space->family)->value_sizes[dim] : 1;  // for "mass"
    PetscCall(CurlewQFunctionDefine(term->qfunction, "DIM", dim));
    PetscCall(CurlewQFunctionDefine(term->qfunction, "CURL_DIM", dim == 3 ? 3 : 1));
    PetscCall(CurlewQFunctionDefine(term->qfunction, "COMPONENTS", copies * space->components));
  }
  term->qfunction->references += !term->built_in;
  PetscCall(CurlewQFunctionSetLinear(term->qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Field FindCoefficient(const CurlewTerm *given, const char name[]) {
  for (int i = 0; i < CURLEW_MAX_COEFFICIENTS; i++)
    if (given->coefficients[i].name && !strcmp(given->coefficients[i].name, name)) return given->coefficients[i].values;
  return NULL;
}

static PetscErrorCode BindParameter(Space space, const CurlewTerm *given, CurlewParameter parameter, FormTerm *term) {
  static const CurlewEvaluation evaluations[NUM_ROLES + 1] = {
      [ROLE_DU] = CURLEW_DERIVATIVE, [ROLE_X] = CURLEW_POSITION, [ROLE_DV] = CURLEW_DERIVATIVE};
  const CurlewFamilyInfo *family = CurlewFamilyGetInfo(space->family);
  Field field = parameter.output ? NULL : FindCoefficient(given, parameter.name);
  char du[NAME_LENGTH], dv[NAME_LENGTH];
  const char *const names[NUM_ROLES] = {"u", du, "x", "alpha", "beta", "v", dv};
  Role role = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(du, sizeof du, "%s_u", family->derivative_name));
  PetscCall(PetscSNPrintf(dv, sizeof dv, "%s_v", family->derivative_name));
  while (role < NUM_ROLES && strcmp(parameter.name, names[role]) != 0) role++;
  const bool of_space = parameter.output ? role == ROLE_V || role == ROLE_DV : role <= ROLE_X;
  PetscCheck(field || of_space, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "%s: a form on %s has no %s named %s; its inputs (const) are u, %s, x and its coefficients, such as alpha "
             "and beta, and its outputs v and %s",
             term->qfunction->path, family->name, parameter.output ? "output" : "input", parameter.name, du, dv);
  PetscCheck(term->count < MAX_BINDINGS, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Too many bindings");
  if (!of_space && field->components > 1) role = NUM_ROLES;
  if (field) field->references++;
  term->roles[term->count] = role;
  term->bindings[term->count++] = (Binding){parameter.name, evaluations[role], field};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormTermCreate(Discretization discretization, const CurlewTerm *given, FormTerm *term) {
  const CurlewParameter *parameters;
  int count;

  PetscFunctionBeginUser;
  PetscCall(TakeQFunction(discretization, given, term));
  PetscCall(CurlewQFunctionGetParameters(term->qfunction, &count, &parameters));
  for (int i = 0; i < count; i++) PetscCall(BindParameter(discretization->space, given, parameters[i], term));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormTermHold(FormTerm *term) {
  PetscFunctionBeginUser;
  term->qfunction->references++;
  for (int i = 0; i < term->count; i++)
    if (term->bindings[i].field) term->bindings[i].field->references++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormTermDestroy(FormTerm *term) {
  PetscFunctionBeginUser;
  for (int i = 0; i < term->count; i++) PetscCall(CurlewCoefficientDestroy(&term->bindings[i].field));
  PetscCall(CurlewQFunctionDestroy(&term->qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int FindRole(const FormTerm *term, Role role) {
  int i = 0;
  while (i < term->count && term->roles[i] != role) i++;
  return i;
}

bool FormTermUses(const FormTerm *term, Role role) {
  return FindRole(term, role) < term->count;
}

Field FormTermGetField(const FormTerm *term, Role role) {
  return FormTermUses(term, role) ? term->bindings[FindRole(term, role)].field : NULL;
}

FormTerm FormTermRebind(const FormTerm *term, Field const fields[NUM_ROLES]) {
  FormTerm copy = *term;
  for (int i = 0; i < copy.count; i++)
    if (copy.roles[i] < NUM_ROLES && fields[copy.roles[i]]) copy.bindings[i].field = fields[copy.roles[i]];
  return copy;
}

PetscErrorCode FormTermCreateOperator(Discretization discretization, const FormTerm *term, CurlewOperator *op) {
  return BindOperator(discretization, term->qfunction, term->count, term->bindings, op);
}
