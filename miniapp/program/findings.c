#include "miniapp/program/findings.h"

#include <math.h>

PetscErrorCode FindingsCreate(Findings *findings) {
  PetscFunctionBeginUser;
  *findings = (Findings){.json = json_object()};
  PetscCheck(findings->json, PETSC_COMM_SELF, PETSC_ERR_MEM, "No room for the report");
  PetscCall(TextAppend(&findings->lines, "", 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FindingsDestroy(Findings *findings) {
  json_decref(findings->json);
  return TextDestroy(&findings->lines);
}

PetscErrorCode FindingsSet(Findings *findings, const char key[], json_t *value) {
  PetscFunctionBeginUser;
  PetscCheck(!json_object_set_new(findings->json, key, value), PETSC_COMM_SELF, PETSC_ERR_LIB,
             "Jansson could not add %s to the report", key);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FindingsAppend(Findings *findings, const char key[], json_t *value) {
  PetscFunctionBeginUser;
  if (!json_object_get(findings->json, key)) PetscCall(FindingsSet(findings, key, json_array()));
  PetscCheck(!json_array_append_new(json_object_get(findings->json, key), value), PETSC_COMM_SELF, PETSC_ERR_LIB,
             "Jansson could not extend %s in the report", key);
  PetscFunctionReturn(PETSC_SUCCESS);
}

json_t *JsonNumber(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

json_t *JsonNumbers(int count, const double values[]) {
  json_t *array = json_array();
  for (int i = 0; i < count; i++) {
    if (!json_array_append_new(array, JsonNumber(values[i]))) continue;
    json_decref(array);
    return NULL;
  }
  return array;
}

PetscErrorCode FindingsWriteNumbers(Findings *findings, const char before[], int count, const double values[]) {
  PetscFunctionBeginUser;
  PetscCall(FindingsWrite(findings, "%s%s", before, count > 1 ? "[" : ""));
  for (int i = 0; i < count; i++) PetscCall(FindingsWrite(findings, "%s%.8g", i ? ", " : "", values[i]));
  if (count > 1) PetscCall(FindingsWrite(findings, "]"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
