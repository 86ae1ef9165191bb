// Gathers a kernel's files into one text, so that the text alone decides what is compiled.
#pragma once

#include "runtime/runtime.h"

// Appends a file of kernels/ with all that it includes. Each comes once, so no #if may skip a file that is needed
// later.
PetscErrorCode SourceAppendKernelFile(Text *source, const char name[]);
// Appends a user's text, with the files that it includes from beside `path`.
PetscErrorCode SourceAppendUserText(Text *source, const char path[], const char text[]);
// Turns the comments of C source into spaces, keeping its lines.
void BlankComments(char *code);
