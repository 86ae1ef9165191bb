// The part of the report that depends on what the user asked for, as JSON keys and as lines for people.
#pragma once

#include <jansson.h>

#include "operators/runtime/text.h"

typedef struct {
  json_t *json;
  Text lines;  // each rank's own
} Findings;

PetscErrorCode FindingsCreate(Findings *findings);
PetscErrorCode FindingsDestroy(Findings *findings);

// Both take over the value. The second appends it to the array under the key.
PetscErrorCode FindingsSet(Findings *findings, const char key[], json_t *value);
PetscErrorCode FindingsAppend(Findings *findings, const char key[], json_t *value);
// A value that is not finite becomes null.
json_t *JsonNumber(double value);
json_t *JsonNumbers(int count, const double values[]);

#define FindingsWrite(findings, ...) TextPrint(&(findings)->lines, __VA_ARGS__)
// One number bare, and more as [a, b, c].
PetscErrorCode FindingsWriteNumbers(Findings *findings, const char before[], int count, const double values[]);
