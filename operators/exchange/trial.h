// The trial of a communicator's transports.
#pragma once

#include "exchange/pattern.h"

// Collective. Each usable kind must deliver the right numbers on this pattern, and the fastest is then kept.
PetscErrorCode TryTransports(Transport transport, const Pattern *pattern);
