// A problem with all its data, as expressions.
#pragma once

#include "mesh/joins.h"
#include "miniapp/model/data.h"
#include "miniapp/model/problems.h"
#include "miniapp/program/options.h"

// The data that go by region.
typedef enum { ALPHA, BETA, SOURCE, NUM_REGIONAL } Regional;

enum { MAX_VALUE_SIZE = 3, MAX_DERIVATIVE_SIZE = 9 };

// The first index of each kind of variable: the position, which piece of each regional datum holds in the cell, and
// the discrete solution with its gradient or curl.
enum {
  VARIABLE_X = 0,
  VARIABLE_PIECE = VARIABLE_X + 3,
  VARIABLE_VALUE = VARIABLE_PIECE + NUM_REGIONAL,
  VARIABLE_DERIVATIVE = VARIABLE_VALUE + MAX_VALUE_SIZE,
  NUM_VARIABLES = VARIABLE_DERIVATIVE + MAX_DERIVATIVE_SIZE
};

// The squared L2 and energy norms of the error, and of the exact solution.
enum { NORM_L2_ERROR, NORM_L2_EXACT, NORM_ENERGY_ERROR, NORM_ENERGY_EXACT, NUM_NORMS };

typedef struct Model {
  const Problem *problem;
  int dim, value_size, derivative_size;
  Graph graph;
  Data regional[NUM_REGIONAL];
  Expression alpha, beta, source[MAX_VALUE_SIZE];  // over the whole mesh
  Data dirichlet, neumann;                         // every piece has a surface
  Data flux;                                       // the surfaces to measure it through, each with a direction or zero
  int conductors;                                  // of -capacitance, which are the last Dirichlet pieces
  bool first_charged;  // no data were given, so the first conductor is at 1 and all else at 0
  Joins joins;         // NULL unless the mesh is periodic
  bool has_exact, derived_source;
  Expression exact[MAX_VALUE_SIZE], exact_derivative[MAX_DERIVATIVE_SIZE];
  Expression norms[NUM_NORMS];  // their integrands
} * Model;

// The model points at the mesh's groups.
PetscErrorCode ModelCreate(const Options *options, const Problem *problem, Mesh mesh, Model *created);
PetscErrorCode ModelDestroy(Model *model);

// Collective, for physics that reads beta. Refuses a default beta that the user cannot have meant.
PetscErrorCode ModelCheckBeta(Model model, Mesh mesh, const Options *options);
// Collective. Refuses boundary data, conductors and a given exact solution that differ between joined places.
PetscErrorCode ModelCheckPeriodic(Model model, Mesh mesh, const Options *options);

// The Neumann and Dirichlet pieces as one list, in which the later holds where they overlap.
typedef enum { NEUMANN, DIRICHLET, CONDUCTOR } ConditionKind;
typedef struct {
  ConditionKind kind;
  const Piece *piece;
} Condition;

enum { NO_CONDITION = -1 };

int ModelCountConditions(Model model);
Condition ModelGetCondition(Model model, int index);

// The sum of the squares of `size` variables.
Expression ModelSquareVariables(Model model, int first, int size);
// Adds the gradient or the curl of a field in x, y and z to `derivative`.
PetscErrorCode ModelDifferentiate(Model model, const Expression value[], Expression derivative[]);

// Such a field as a CurlewFunction's context, and its evaluation.
typedef struct {
  Model model;
  const Expression *value;
} ModelFunction;

PetscErrorCode ModelFunctionEvaluate(void *function, PetscInt count, const double points[], double values[]);
