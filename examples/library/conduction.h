#include "material.h"

// The integrand k grad u . grad v, with a conductivity k that rises along x.
QFUNCTION Conduction(const Material *context, const real x[3], const real grad_u[3], real grad_v[3]) {
  const real k = context->conductivity + context->slope * x[0];
  for (int i = 0; i < 3; i++) grad_v[i] = k * grad_u[i];
}
