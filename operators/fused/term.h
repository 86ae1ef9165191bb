// A term is one QFunction on one block of cells: what a single fused kernel computes. An operator is a sum of terms.
#pragma once

#include <curlew/operator.h>

#include "kernels/ports.h"
#include "objects/basis.h"
#include "objects/geometry.h"
#include "objects/qfunction.h"
#include "objects/restriction.h"

typedef enum {
  APPLY,
  APPLY_WITH_ENERGY,  // also sums x . A x
  APPLY_TO_CELLS,     // every output goes to its port's cell vector
  CELL_MATRIX,        // every active port uses its cell vector, and one input serves all cells
  CELL_DIAGONAL,      // the diagonal, into the active output's cell vector
  VARIANTS
} Variant;

typedef struct {
  CurlewRestriction restriction;
  CurlewBasis basis;
  double *passive;
  PortShape shape;      // as far as it is the same for all variants and devices
  double *cell_vector;  // made when a variant needs it
  double *tables[2];    // dense kernels: see PortData
} Port;

typedef struct {
  Kernel kernel;
  int threads, cells_a_block;
  size_t shared_bytes;
} Launch;

// It only borrows the objects that it is made from.
typedef struct Term {
  int references;  // by operators
  CurlewBackend backend;
  CurlewQFunction qfunction;
  CurlewGeometry geometry;
  CurlewBasis rule;  // any of the bases, for its points; NULL if there is none
  PetscInt cells;
  int points;
  PetscBool needs_position, needs_weight;

  int num_ports, num_ranges;
  Port ports[PORT_COUNT];
  SlotRange ranges[MAX_PARAMETERS];  // by parameter
  int parameter_slots, input_slots, output_slots;

  // Dense kernels. If `num_modes` is not 0, the points give way to these combinations of them, as [mode][point].
  int num_modes, derivative_modes;
  double *modes, *point_table;
  Port *coordinates;  // of curved cells; the term owns its restriction and basis

  Launch launches[VARIANTS];
} * Term;

// A term specialised for a variant and a device, while its source is written.
typedef struct {
  Term term;
  Variant variant;
  DeviceLimits limits;
  PortShape shapes[PORT_COUNT];
  int geometry_size;  // numbers that the kernel loads for each cell
  Launch launch;
  Text constants;  // what the kernel's family adds to the glue
} Plan;

PetscErrorCode TermCreate(CurlewQFunction qfunction, CurlewGeometry geometry, int count, const CurlewField fields[],
                          Term *term);
PetscErrorCode TermDestroy(Term *term);

// Whether each active output is tested against an active input, so that a kernel can sum x . A x at the points.
PetscBool TermHasEnergy(Term term);
// The one active port of that side, or NULL.
Port *TermGetActivePort(Term term, PetscBool output);

PetscErrorCode TermWriteSource(Term term, Variant variant, DeviceLimits limits, Text *source, Launch *launch);
PetscErrorCode PlanTensorKernel(Plan *plan);
PetscErrorCode PlanDenseKernel(Plan *plan);
PetscErrorCode FindModes(Term term);
PetscErrorCode UploadDenseTables(Term term);

// Options that tune a launch shape for another card; each leaves `value` alone unless it is given.
PetscErrorCode ReadTuningOption(const char name[], int *value);

// Runs cells first to end - 1, with a vector for each port that does not use its cell vector.
PetscErrorCode TermRun(Term term, Variant variant, PetscInt first, PetscInt end, const SplitVector vectors[],
                       double *energy);
PetscBool UsesCellVector(const Port *port, Variant variant);
PetscErrorCode PortGetCellVector(Port *port, double **cell_vector);

static inline PetscBool IsTensor(Term term) {
  return term->rule && term->rule->tensor;
}
