// Benchmarks of several degrees and sizes in one launch.
#pragma once

#include "miniapp/study/run.h"

// The report is that of the fastest point, with all of them under "sweep".
PetscErrorCode Sweep(const Launch *launch, const Options *options);
