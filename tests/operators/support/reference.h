// A model's operator from dense tables of CurlewElementTabulate, with none of the library's kernels.
// All arrays are on the host, and results are scratch memory.
#pragma once

#include "model.h"

typedef struct Reference Reference;

// It keeps a pointer to the model.
const Reference *ReferenceOf(const Model *model);

// y += A x; passive outputs are added to as well.
void ReferenceAdd(const Reference *reference, const double x[], double y[]);

// For models that are linear and have no passive output. The matrix is row-major.
double *ReferenceDiagonal(const Reference *reference);
double *ReferenceMatrix(const Reference *reference);

// Expects the library's y = A x and y += A x to agree with the reference. Returns A x.
const double *ExpectProducts(CurlewOperator op, const Reference *reference, const double x[]);
void ExpectDiagonal(CurlewOperator op, const Reference *reference);
