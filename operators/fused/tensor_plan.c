// Tables, scratch and launch shape for kernels/tensor_kernel.h.
#include "fused/scratch_layout.h"
#include "fused/term.h"

#define INLINE static inline
#include "kernels/tensor_parts.h"

enum { WARP = 32 };

static PetscErrorCode PrintNumbers(Text *text, int count, const double numbers[]) {
  PetscFunctionBeginUser;
  for (int i = 0; i < count; i++) PetscCall(TextPrint(text, "%.17g,%s", numbers[i], i + 1 == count ? "\n" : " "));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintArray(Text *text, const char name[], int count, const double numbers[]) {
  PetscFunctionBeginUser;
  PetscCall(TextPrint(text, "static const real %s[] = {\n", name));
  PetscCall(PrintNumbers(text, count, numbers));
  PetscCall(TextPrint(text, "};\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Entry i of the line that folds to unit vector j; see kernels/lines.h.
static double Unfolded(int n, int i, int j) {
  const int half = (n + 1) / 2, pair = j < half ? j : j - half;
  return 0.5 * ((i == pair) + (j < half ? 1 : -1) * (i == n - 1 - pair));
}

// Appends a folded table, and says where it starts.
static PetscErrorCode PrintFolded(Text *text, int points, int nodes, const double matrix[], int *printed, int *start) {
  double row[MAX_LINE_POINTS];

  PetscFunctionBeginUser;
  for (int q = 0; q < points; q++) {
    for (int p = 0; p < nodes; p++) {
      row[p] = 0;
      for (int i = 0; i < points; i++)
        for (int j = 0; j < nodes; j++)
          row[p] += Unfolded(points, i, q) * matrix[i * nodes + j] * Unfolded(nodes, j, p);
    }
    PetscCall(PrintNumbers(text, nodes, row));
  }
  *start = *printed;
  *printed += points * nodes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintFoldedTables(Plan *plan) {
  const int points = plan->term->rule->quadrature.size;
  Text *text = &plan->constants;
  int printed = 0;

  PetscFunctionBeginUser;
  PetscCall(TextPrint(text, "static const real folded_tables[] = {\n"));
  for (int p = 0; p < plan->term->num_ports; p++) {
    CurlewBasis basis = plan->term->ports[p].basis;
    PortShape *shape = &plan->shapes[p];
    const int nodes = shape->line_nodes = basis ? basis->line_nodes : points;
    shape->closed_table = shape->open_table = shape->derivative_table = UNUSED;
    if (!basis) continue;
    if (!basis->collocated) PetscCall(PrintFolded(text, points, nodes, basis->values, &printed, &shape->closed_table));
    PetscCall(PrintFolded(text, points, nodes, basis->derivatives, &printed, &shape->derivative_table));
    if (shape->curl) PetscCall(PrintFolded(text, points, nodes - 1, basis->open_values, &printed, &shape->open_table));
  }
  PetscCall(TextPrint(text, "0};\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintPlainTables(CurlewBasis basis, Text *text) {
  const int nodes = basis->line_nodes, size = basis->quadrature.size * nodes;
  double tables[3 * MAX_LINE_POINTS * MAX_LINE_POINTS] = {0};

  PetscFunctionBeginUser;
  PetscCall(PetscArraycpy(tables, basis->values, size));
  PetscCall(PetscArraycpy(tables + size, basis->derivatives, size));
  for (int i = 0; basis->open_values && i < size - basis->quadrature.size; i++)
    tables[2 * size + i + i / (nodes - 1)] = basis->open_values[i];
  PetscCall(PrintArray(text, "plain_tables", 3 * size, tables));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Inputs and outputs each number their cubes from 0. The diagonal loads only passive inputs, and has one more cube.
static int AssignCubes(Plan *plan, CubeShape *cube, int *most_parts) {
  const int dim = plan->term->rule->info.dim, points = plan->term->rule->quadrature.size;
  int cubes[2] = {0, 0}, nodes = 1;

  *most_parts = 1;
  for (PortShape *shape = plan->shapes; shape < plan->shapes + plan->term->num_ports; shape++) {
    if (!UsesCubes(*shape)) continue;
    nodes = PetscMax(nodes, shape->line_nodes);
    if (plan->variant == CELL_DIAGONAL && shape->active) continue;
    shape->first_cube = cubes[shape->output];
    cubes[shape->output] = CubeNumber(*shape, dim, PartCount(*shape), 0);
    *most_parts = PetscMax(*most_parts, PartCount(*shape));
  }
  for (int axis = 0; axis < 3; axis++) {
    cube->nodes[axis] = axis < dim ? nodes : 1;
    cube->points[axis] = axis < dim ? points : 1;
  }
  return plan->variant == CELL_DIAGONAL ? cubes[0] + 1 : PetscMax(cubes[0], cubes[1]);
}

static int RoundUpToWarps(int threads) {
  return (threads + WARP - 1) / WARP * WARP;
}

// The batch that leaves the fewest threads idle, in a block of a few warps whose scratch lets several be resident.
static int ChooseBatch(int lines, size_t cell_bytes, DeviceLimits limits) {
  int best = 1;
  double best_use = 0;
  for (int cells = 1; cells * lines <= 160 && cells * cell_bytes <= limits.shared_bytes / 4; cells++) {
    const int threads = RoundUpToWarps(cells * lines);
    const double use = (double)cells * lines / threads * (threads < 96 ? 0.9 : 1);
    if (use > best_use) best_use = use, best = cells;
  }
  return best;
}

// Lets a block's threads share the lines of a few cells, through shared memory.
static PetscErrorCode ShareLines(Plan *plan, int cubes, CubeShape *cube, ScratchLayout *layout) {
  const int lines = cube->points[1] * cube->points[2] * (cube->points[1] == 1 ? 2 : 1);
  const size_t cell_bytes = (cubes * layout->cell_stride + plan->geometry_size + 1) * sizeof(double);

  PetscFunctionBeginUser;
  cube->cells = ChooseBatch(lines, cell_bytes, plan->limits);
  PetscCall(ReadTuningOption("-kernel_batch", &cube->cells));
  PetscCheck(cube->cells > 0 && cube->cells * cell_bytes <= plan->limits.shared_bytes, PETSC_COMM_SELF,
             PETSC_ERR_USER_INPUT,
             "The kernel needs %zu bytes of shared memory, and this GPU has %zu; lower the degree or the quadrature",
             cube->cells * cell_bytes, plan->limits.shared_bytes);
  const int room = (int)(plan->limits.shared_bytes / sizeof(double) / cube->cells) - plan->geometry_size - 1;
  *layout = SpreadOverBanks(*cube, room / cubes);
  plan->launch.threads = RoundUpToWarps(cube->cells * lines);
  plan->launch.cells_a_block = cube->cells;
  plan->launch.shared_bytes = (cube->cells * (cubes * layout->cell_stride + plan->geometry_size) + 1) * sizeof(double);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanTensorKernel(Plan *plan) {
  const CurlewQuadrature *line = &plan->term->rule->quadrature;
  Text *text = &plan->constants;
  CubeShape cube = {.cells = 1};
  int most_parts, resident = 1;

  PetscFunctionBeginUser;
  PetscCall(PrintFoldedTables(plan));
  PetscCall(PrintArray(text, "line_points", line->size, line->points));
  PetscCall(PrintArray(text, "line_weights", line->size, line->weights));
  if (plan->variant == CELL_DIAGONAL)
    PetscCall(PrintPlainTables(TermGetActivePort(plan->term, PETSC_TRUE)->basis, text));

  const int cubes = AssignCubes(plan, &cube, &most_parts);
  ScratchLayout layout = PackCubes(cube);
  // The lowest degree fits in one thread's registers.
  int shares_lines = cube.nodes[0] > 2 || cubes * layout.cell_stride > 64 || plan->variant == CELL_DIAGONAL;
  PetscCall(ReadTuningOption("-kernel_share_lines", &shares_lines));
  PetscCall(ReadTuningOption("-kernel_resident_blocks", &resident));
  shares_lines = shares_lines && plan->limits.capability;
  plan->launch = (Launch){.threads = 128, .cells_a_block = 128};
  if (shares_lines) PetscCall(ShareLines(plan, cubes, &cube, &layout));
  PetscCall(TextPrint(
      text,
      "#define SHARES_LINES %d\n"
      "enum { LINE_POINTS = %d, LINE_SIZE = %d, MAX_PARTS = %d, CUBE_COUNT = %d, BATCH_CELLS = %d };\n"
      "enum { Y_STRIDE = %d, Z_STRIDE = %d, CELL_STRIDE = %d, Y_PASS_Z_FIRST = %d, X_PASS_Z_FIRST = %d };\n"
      "enum { RESIDENT_BLOCKS = %d };\n",
      shares_lines, line->size, PetscMax(line->size, cube.nodes[0]), most_parts, cubes, cube.cells, layout.y_stride,
      layout.z_stride, layout.cell_stride, layout.y_pass_z_first, layout.x_pass_z_first, resident));
  PetscFunctionReturn(PETSC_SUCCESS);
}
