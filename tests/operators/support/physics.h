// The QFunctions in physics/, both as text for the library and compiled for the reference.
#pragma once

typedef enum { GENERAL, SINGLE, COUPLED } Physics;

const char *PhysicsFile(Physics physics);
const char *PhysicsSource(Physics physics);

// Runs it at one point. Fields come in the order of the parameters.
void RunPhysics(Physics physics, double context, const int sizes[], double *const fields[]);
