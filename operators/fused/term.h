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
  APPLY_SINGLE,       // the active vectors hold floats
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
  double *tables[2];    // dense kernels: of the basis, kept by the first port that has it
} Port;

typedef struct {
  Kernel kernel;
  int threads, cells_a_block;
  size_t shared_bytes;
  int registers;  // the most that a thread may use
  PetscBool sums_in_blocks;
  double cell_flops;  // for PETSc's log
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
  PetscBool needs_position, needs_weight, needs_jacobian;  // the last, beyond its determinant

  int num_ports, num_ranges;
  Port ports[PORT_COUNT];
  SlotRange ranges[MAX_PARAMETERS];  // by parameter
  int parameter_slots, input_slots, output_slots;

  // Dense kernels. If `num_modes` is not 0, the points give way to these combinations of them, as [mode][point].
  int num_modes, derivative_modes;
  double *modes, *point_table;
  Port *coordinates;  // of curved cells; the term owns its restriction and basis

  Launch launches[VARIANTS];
  BlockSums block_sums;
} * Term;

// A term specialised for a variant and a device, while its source is written.
typedef struct {
  Term term;
  Variant variant;
  DeviceLimits limits;
  PortShape shapes[PORT_COUNT];
  int geometry_size;  // numbers that the kernel loads for each cell
  Launch launch;
  int registers;   // an estimate of what a thread needs
  Text constants;  // what the kernel's family adds to the glue
} Plan;

PetscErrorCode TermCreate(CurlewQFunction qfunction, CurlewGeometry geometry, int count, const CurlewField fields[],
                          Term *term);
PetscErrorCode TermDestroy(Term *term);

// Whether each active output is tested against an active input, so that a kernel can sum x . A x at the points.
PetscBool TermHasEnergy(Term term);
// Whether the outputs are linear in active inputs, and all of both go through bases and the geometry.
PetscBool TermIsLinearForm(Term term);
// The one active port of that side, or NULL.
Port *TermGetActivePort(Term term, PetscBool output);

// A thread gets at least `registers`.
PetscErrorCode TermWriteSource(Term term, Variant variant, DeviceLimits limits, int registers, Text *source,
                               Launch *launch);
PetscErrorCode PlanTensorKernel(Plan *plan);
PetscErrorCode PlanDenseKernel(Plan *plan);
PetscErrorCode FindModes(Term term);
PetscErrorCode UploadDenseTables(Term term);
Port *FirstPortWithBasis(Term term, const Port *port);
PetscErrorCode BlockSumsCreate(CurlewRestriction restriction, int cells_a_block, BlockSums *sums);
PetscErrorCode BlockSumsDestroy(CurlewBackend backend, BlockSums *sums);

// Options that tune a launch shape for another card; each leaves `value` alone unless it is given.
PetscErrorCode ReadTuningOption(const char name[], int *value);

// Runs cells first to end - 1, with a vector for each port that does not use its cell vector. A bound within the term
// is rounded down to a whole block.
PetscErrorCode TermRun(Term term, Variant variant, PetscInt first, PetscInt end, const SplitVector vectors[],
                       double *energy);
PetscBool UsesCellVector(const Port *port, Variant variant);
PetscErrorCode PortGetCellVector(Port *port, double **cell_vector);

static inline PetscBool IsTensor(Term term) {
  return term->rule && term->rule->tensor;
}

// The size of `real`. Dense kernels gain nothing from floats, as tensor cores are as fast in double precision.
static inline size_t RealBytes(Term term, Variant variant) {
  return variant == APPLY_SINGLE && IsTensor(term) && term->qfunction->any_precision ? sizeof(float) : sizeof(double);
}
