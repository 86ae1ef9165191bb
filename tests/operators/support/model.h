// A fused operator described on the host. The library builds it, and reference.h works it out independently.
#pragma once

#include <curlew/operator.h>

#include "indexing.h"
#include "physics.h"

enum { MAX_FIELDS = 10 };

// Each cell has its own random map, and every third is mirrored. DISGUISED is affine, but given at degree 2.
typedef enum { AFFINE, MULTILINEAR, CURVED, DISGUISED, NO_GEOMETRY } Map;

typedef struct {
  CurlewFamily family;
  int degree;  // 0 for no basis
} Space;

typedef struct {
  const char *name;
  bool output;
  CurlewEvaluation evaluation;
  Space space;
  const Indexing *indexing;
  double *passive;  // on the host
} Field;

typedef struct {
  CurlewShape shape;
  CurlewRule rule;
  int order;
  PetscInt cells;
  int map_degree;
  const double *map_nodes;  // NULL for no geometry
  Physics physics;
  double context;
  bool linear;
  bool unshared;             // each field gets a restriction and a basis of its own
  Field fields[MAX_FIELDS];  // in the order of the parameters, up to the first without a name
} Model;

// Where the physics gets its coefficient.
typedef enum { POSITION, PER_CELL, PER_POINT, WEIGHT } Data;

typedef enum { BOTH, VALUES, DERIVATIVES } Terms;

// A square operator on one space. Members left at zero take a default.
typedef struct {
  CurlewShape shape;
  CurlewFamily family;
  int degree;
  Map map;
  Kind kind;
  Terms terms;
  Data data;    // must be a scalar unless the terms are BOTH
  int q_extra;  // beyond degree + 1 points
  bool lobatto, linear, interleaved, symmetric;
  int components;
  PetscInt cells, unknowns;
} Case;

// Both name the case by Describe, and use scratch memory. The first has no physics or fields yet.
Model CellsOf(Case c);
Model ModelOf(Case c);

// The restriction that a mesh would give this space.
Kind NaturalKind(CurlewShape shape, CurlewFamily family, int degree);

CurlewElementInfo InfoOf(CurlewShape shape, Space space);
int CountPoints(const Model *model);
int CountFields(const Model *model);
int FieldSize(const Model *model, const Field *field);
// The length of x or y.
PetscCount VectorSize(const Model *model, bool output);

typedef struct {
  CurlewOperator op;
  CurlewQFunction qfunction;
  double *passive[MAX_FIELDS];  // in the backend's memory
} Built;

// All other handles are destroyed before it returns. If the library refuses the model, the QFunction is too.
PetscErrorCode TryBuild(CurlewBackend on, const Model *model, Built *built);
CurlewOperator Build(CurlewBackend on, const Model *model);

// One small symmetric case for each kernel family. Programs that share them also share their cached kernels.
extern const Case families[4];
