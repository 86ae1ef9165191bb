#include "physics.h"

#include <math.h>
#include <string.h>

#define QFUNCTION static void
typedef double real;
static int data_size, u_size, du_size, v_size, dv_size;

#include "../physics/coupled.h"
#include "../physics/general.h"
#include "../physics/single.h"

extern const char *const physics_files[];

const char *PhysicsFile(Physics physics) {
  return (const char *[]){[GENERAL] = "general.h", [SINGLE] = "single.h", [COUPLED] = "coupled.h"}[physics];
}

const char *PhysicsSource(Physics physics) {
  const char *const *file = physics_files;
  while (strcmp(file[0], PhysicsFile(physics)) != 0) file += 2;
  return file[1];
}

void RunPhysics(Physics physics, double context, const int sizes[], double *const f[]) {
  if (physics == GENERAL) {
    data_size = sizes[0], u_size = sizes[1], du_size = sizes[2], v_size = sizes[3], dv_size = sizes[4];
    General(&context, f[0], f[1], f[2], f[3], f[4]);
  } else if (physics == SINGLE) {
    u_size = sizes[1], v_size = sizes[2];
    Single(*f[0], f[1], f[2]);
  } else {
    Coupled(f[0], *f[1], f[2], f[3], (const real(*)[3])f[4], f[5], f[6], f[7], f[8], f[9]);
  }
}
