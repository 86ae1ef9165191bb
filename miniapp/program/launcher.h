// What a process can tell of its place before MPI starts, from what launchers leave in the environment.
#pragma once

#include <stdbool.h>

// Whether this is sure to be the only rank.
bool LauncherStartedOneRank(void);
// The rank within the node, or -1 if the launcher does not say.
int LauncherGetLocalRank(void);
