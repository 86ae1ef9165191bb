// From a parent's unknowns to a child's, one axis after another.
#include <curlew/hanging.h>

enum { LINE = CURLEW_MAX_DEGREE + 1 };

PetscErrorCode CurlewLineHalve(CurlewRule rule, int size, double matrix[]) {
  CurlewQuadrature line;

  PetscFunctionBeginUser;
  PetscCall(CurlewQuadratureCreate(CURLEW_SEGMENT, rule, size, &line));
  for (int i = 0; i < size; i++) {
    const double point = (line.points[i] - 1) / 2;
    PetscCall(CurlewLagrangeTabulate(size, line.points, 1, &point, &matrix[(size_t)i * size], NULL));
  }
  for (int i = 0; rule == CURLEW_GAUSS && i < size * size; i++) matrix[i] /= 2;
  PetscCall(CurlewQuadratureDestroy(&line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewElementGetHalving(CurlewElement element, CurlewHalving *halving) {
  const CurlewElementInfo *info = CurlewElementGetInfo(element);

  PetscFunctionBeginUser;
  PetscCheck(CurlewShapeGetCell(info->shape)->tensor, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Only quads and hexes have hanging nodes");
  halving->info = *info;
  PetscCall(CurlewLineHalve(CURLEW_LOBATTO, info->degree + 1, halving->matrices[CURLEW_LOBATTO]));
  PetscCall(CurlewLineHalve(CURLEW_GAUSS, info->degree, halving->matrices[CURLEW_GAUSS]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The functions that point along one axis, or all of them in H1.
typedef struct {
  int sizes[3], open_axis;  // or -1
  ptrdiff_t strides[3];
} AxisFunctions;

static AxisFunctions GetPart(const CurlewElementInfo *info, int number, size_t stride) {
  AxisFunctions part = {.open_axis = CurlewFamilyGetInfo(info->family)->oriented ? number : -1};

  for (int d = 0; d < 3; stride *= part.sizes[d++]) {
    part.sizes[d] = d < info->dim ? info->degree + (d != part.open_axis) : 1;
    part.strides[d] = (ptrdiff_t)stride;
  }
  return part;
}

static bool LineHangs(const AxisFunctions *part, unsigned mask, int axis, const int at[3]) {
  bool on_side = false, on_edge = mask >> (CURLEW_MASK_EDGES + axis) & 1;

  for (int d = 0; d < 3; d++) {
    if (d == axis) continue;
    const bool outermost = d != part->open_axis && at[d] == (mask >> d & 1 ? part->sizes[d] - 1 : 0);
    on_side |= outermost && mask >> (CURLEW_MASK_SIDES + d) & 1;
    on_edge &= outermost;
  }
  return on_side || on_edge || mask & CURLEW_WHOLE_CELL;
}

// A negative stride walks the line from its end, which mirrors the matrix.
static void MultiplyLine(int size, const double matrix[], bool transpose, ptrdiff_t stride, double line[]) {
  double sums[LINE] = {0};

  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++) sums[i] += matrix[transpose ? j * size + i : i * size + j] * line[j * stride];
  for (int i = 0; i < size; i++) line[i * stride] = sums[i];
}

static void HalveAlong(const CurlewHalving *halving, const AxisFunctions *part, unsigned mask, int axis, bool transpose,
                       double unknowns[]) {
  const double *matrix = halving->matrices[axis == part->open_axis ? CURLEW_GAUSS : CURLEW_LOBATTO];
  const int a = (axis + 1) % 3, b = (axis + 2) % 3, upper = mask >> axis & 1;
  int at[3];

  at[axis] = upper ? part->sizes[axis] - 1 : 0;
  for (at[a] = 0; at[a] < part->sizes[a]; at[a]++)
    for (at[b] = 0; at[b] < part->sizes[b]; at[b]++) {
      if (!LineHangs(part, mask, axis, at)) continue;
      MultiplyLine(part->sizes[axis], matrix, transpose, upper ? -part->strides[axis] : part->strides[axis],
                   &unknowns[at[0] * part->strides[0] + at[1] * part->strides[1] + at[2] * part->strides[2]]);
    }
}

void CurlewHalvingConstrain(const CurlewHalving *halving, unsigned mask, bool transpose, size_t stride,
                            double unknowns[]) {
  const CurlewElementInfo *info = &halving->info;

  for (int number = 0; number < info->value_size; number++, unknowns += info->size / info->value_size * stride) {
    const AxisFunctions part = GetPart(info, number, stride);
    for (int d = 0; d < info->dim; d++)
      HalveAlong(halving, &part, mask, transpose ? info->dim - 1 - d : d, transpose, unknowns);
  }
}
