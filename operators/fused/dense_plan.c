// Sizes and tables for kernels/dense_kernel.h.
#include "fused/term.h"

typedef struct {
  int team, span, tile;
  int points, tiles;
} Tiling;

static int DivideUp(int a, int b) {
  return (a + b - 1) / b;
}

// FP64 tensor cores came with compute capability 8.0; consumer cards only emulate them.
static PetscBool HasTensorCores(DeviceLimits limits) {
  return limits.capability == 80 || limits.capability == 90 || limits.capability == 100;
}

static PetscErrorCode ChooseTiling(Term term, DeviceLimits limits, Tiling *tiling) {
  int tensor_cores = HasTensorCores(limits);

  PetscFunctionBeginUser;
  if (limits.capability >= 80) PetscCall(ReadTuningOption("-kernel_tensor_cores", &tensor_cores));
  tiling->points = term->num_modes ? term->num_modes : term->points;
  tiling->team = tensor_cores && term->rule && term->rule->info.nodes > 6 ? 4 : 1;
  tiling->span = tiling->team > 1 ? 2 : PetscMin(tiling->points, limits.capability ? 2 : 4);
  tiling->tile = tiling->team * tiling->span;
  tiling->tiles = DivideUp(tiling->points, tiling->tile);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Measured to pay only for a scalar on a few nodes; with more, enough of them belong to few cells.
static PetscErrorCode PlanBlockSums(Plan *plan, Tiling tiling) {
  Term term = plan->term;
  const Port *port = TermGetActivePort(term, PETSC_TRUE);
  int outputs = 0;

  PetscFunctionBeginUser;
  for (int p = 0; p < term->num_ports; p++) outputs += plan->shapes[p].output;
  if (tiling.team == 1 || plan->variant > APPLY_WITH_ENERGY || outputs > 1 || !port || !port->basis)
    PetscFunctionReturn(PETSC_SUCCESS);
  const IndexForm form = port->shape.form;
  if (form.terms != 1 || form.has_signs || form.components > 1 || form.nodes > 10 ||
      CellVectorSize(port->restriction) > INT32_MAX)
    PetscFunctionReturn(PETSC_SUCCESS);
  plan->launch.sums_in_blocks = PETSC_TRUE;
  PetscCall(TextPrint(&plan->constants, "#define SUMMED_PORT %d\nenum { SUMMED_NODES = %d };\n",
                      (int)(port - term->ports), form.nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Strided outputs whose rows do not fill whole 32-byte sectors go through shared memory, as far as there is room.
static void PlanStaging(Plan *plan, Tiling tiling) {
  size_t *bytes = &plan->launch.shared_bytes;
  for (PortShape *shape = plan->shapes; shape < plan->shapes + plan->term->num_ports; shape++) {
    const IndexForm form = shape->form;
    const size_t more = sizeof(double) * plan->launch.cells_a_block * form.components * form.nodes;
    const PetscBool ragged = shape->output && !form.terms && form.nodes > 1 && (form.nodes % 4 || tiling.team == 1);
    shape->first_staged = UNUSED;
    if (!ragged || plan->variant == CELL_DIAGONAL || *bytes + more > plan->limits.shared_bytes / 3) continue;
    shape->first_staged = (int)(*bytes / sizeof(double));
    *bytes += more;
  }
}

PetscErrorCode PlanDenseKernel(Plan *plan) {
  Term term = plan->term;
  int held[2] = {0, 0}, threads = 128, unrolls;
  Tiling tiling;

  PetscFunctionBeginUser;
  PetscCall(ChooseTiling(term, plan->limits, &tiling));
  for (PortShape *shape = plan->shapes; shape < plan->shapes + term->num_ports; shape++) {
    if (!shape->has_basis) continue;
    shape->value_points = tiling.points;
    shape->derivative_points = term->num_modes ? term->derivative_modes : tiling.points;
    shape->first_held = held[shape->output];
    held[shape->output] += shape->form.components * DivideUp(shape->form.nodes, tiling.tile) * tiling.span;
  }
  unrolls = tiling.tiles <= (tiling.team > 1 ? 3 : 1);
  PetscCall(ReadTuningOption("-kernel_threads", &threads));
  PetscCall(ReadTuningOption("-kernel_unroll_tiles", &unrolls));
  plan->registers = tiling.team > 1 ? 2 * (held[0] + held[1]) + 8 * term->output_slots + 24 : 128;
  plan->launch = (Launch){.threads = threads, .cells_a_block = threads / tiling.team};
  PetscCall(PlanBlockSums(plan, tiling));
  PlanStaging(plan, tiling);
  PetscCall(TextPrint(&plan->constants,
                      "#define TEAM %d\n#define UNROLLS_TILES %d\n#define UNROLLS_NODES %d\n"
                      "enum { SPAN = %d, POINT_COUNT = %d, UNIT_WEIGHTS = %d, HELD_INPUTS = %d, HELD_OUTPUTS = %d };\n",
                      tiling.team, unrolls, tiling.team > 1 || held[0] + held[1] <= 24, tiling.span, tiling.points,
                      term->num_modes > 0, PetscMax(held[0], 1), PetscMax(held[1], 1)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Entry [row][point or mode][node] of a basis's table.
static double TableEntry(Term term, const double table[], int nodes, int row, int point, int node) {
  const double *column = table + (size_t)row * term->points * nodes + node;
  double sum = 0;

  if (!term->num_modes) return column[(size_t)point * nodes];
  for (size_t q = 0; q < (size_t)term->points; q++)
    sum += term->rule->quadrature.weights[q] * term->modes[(size_t)point * term->points + q] * column[q * nodes];
  return sum;
}

// A fragment is [column][member k] of one product, whose column (m, s) lands in sum s of member m. A product sums over
// nodes on the way in, and over points on the way out.
static PetscErrorCode UploadTable(Term term, Tiling tiling, const Port *port, int rows, const double table[],
                                  double **uploaded) {
  const int nodes = port->shape.form.nodes, team = tiling.team, span = tiling.span, fragment = tiling.tile * team;
  const PetscBool output = port->shape.output;
  const int steps = output ? DivideUp(nodes, tiling.tile) * span : DivideUp(nodes, team);
  const size_t count = (size_t)tiling.tiles * steps * rows * fragment;
  double *entries, *next;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(count, &entries));
  next = entries;
  for (int tile = 0; tile < tiling.tiles; tile++)
    for (int step = 0; step < steps; step++)
      for (int row = 0; row < rows; row++)
        for (int i = 0; i < fragment; i++) {
          const int k = i % team, column = i / team, landing = column / span + column % span * team;
          const int point = tile * tiling.tile + (output ? step % span * team + k : landing);
          const int node = output ? step / span * tiling.tile + landing : step * team + k;
          const PetscBool padding = node >= nodes || (output && point >= tiling.points);
          *next++ = padding ? 0 : TableEntry(term, table, nodes, row, PetscMin(point, tiling.points - 1), node);
        }
  PetscCall(MoveToBackend(term->backend, entries, count * sizeof *entries, uploaded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode UploadDenseTables(Term term) {
  Tiling tiling;
  double(*points)[4];

  PetscFunctionBeginUser;
  PetscCall(ChooseTiling(term, term->backend->limits, &tiling));
  for (Port *port = term->ports; port < term->ports + term->num_ports; port++) {
    if (port->basis && port->shape.value_slot != UNUSED)
      PetscCall(UploadTable(term, tiling, port, port->shape.value_size, port->basis->values, &port->tables[0]));
    if (port->basis && port->shape.derivative_slot != UNUSED)
      PetscCall(
          UploadTable(term, tiling, port, port->shape.derivative_size, port->basis->derivatives, &port->tables[1]));
  }
  const size_t padded = (size_t)tiling.tiles * tiling.tile;
  PetscCall(PetscCalloc1(padded, &points));
  for (size_t p = 0; term->rule && p < padded; p++) {
    const CurlewQuadrature *rule = &term->rule->quadrature;
    const size_t q = PetscMin(p, (size_t)rule->size - 1);
    points[p][0] = rule->weights[q];
    PetscCall(PetscArraycpy(points[p] + 1, rule->points + q * rule->dim, rule->dim));
  }
  PetscCall(MoveToBackend(term->backend, points, padded * sizeof *points, &term->point_table));
  PetscFunctionReturn(PETSC_SUCCESS);
}
