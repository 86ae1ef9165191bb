// Functions on prisms: a triangle's, times Lagrange polynomials of z. Their unknowns are products too, so the quad
// faces have those of a hex and the triangles those of a tet.
#include "internal.h"

// The functions of one triangle element, a layer of them at each of some heights.
typedef struct {
  CurlewElement triangle;
  int size;  // of a layer
  int layers, first;
  const double *heights;
} Stack;

// Stack 1, which only H(curl) has, points along z.
static Stack GetStack(CurlewElement element, int upright) {
  const int degree = element->info.degree;
  CurlewElement triangle = element->triangles[upright];

  if (!upright) return (Stack){triangle, triangle->info.size, degree + 1, 0, element->lobatto};
  return (Stack){triangle, triangle->info.size, degree, (degree + 1) * element->triangles[0]->info.size,
                 element->gauss};
}

static int CountStacks(CurlewElement element) {
  return element->family->oriented ? 2 : 1;
}

static const CurlewUnknowns *InsideTriangle(const Stack *stack) {
  return &stack->triangle->unknowns[CURLEW_TRIANGLE];
}

static void Lift(int count, const double flat[], double height, double points[]) {
  for (int i = 0; i < 3 * count; i++) points[i] = i % 3 < 2 ? flat[i / 3 * 2 + i % 3] : height;
}

// Appends a triangle's inner unknowns at one height. `all_points` is the final count.
static void AddLayer(const CurlewUnknowns *layer, double height, int upright, size_t all_points,
                     CurlewUnknowns *unknowns) {
  const size_t first = unknowns->size, first_point = unknowns->count;

  Lift(layer->size, layer->nodes, height, &unknowns->nodes[3 * first]);
  Lift(layer->count, layer->points, height, &unknowns->points[3 * first_point]);
  for (int i = 0; i < layer->size; i++) {
    unknowns->axes[first + i] = upright ? 2 : layer->axes[i];
    for (int q = 0; unknowns->weights && q < layer->count; q++)
      unknowns->weights[(first + i) * all_points + first_point + q] =
          layer->weights ? layer->weights[i * layer->count + q] : i == q;
  }
  unknowns->size += layer->size;
  unknowns->count += layer->count;
}

PetscErrorCode PrismSetUp(CurlewElement element) {
  const CurlewElementInfo *info = &element->info;
  CurlewUnknowns *inside = &element->unknowns[CURLEW_PRISM];
  size_t size = 0, count = 0;

  PetscFunctionBeginUser;
  *inside = (CurlewUnknowns){.dim = 3, .samples = info->value_size};
  for (int s = 0; s < CountStacks(element); s++) {
    PetscCall(CurlewElementCreate(CURLEW_TRIANGLE, s ? CURLEW_H1 : info->family, info->degree, &element->triangles[s]));
    const Stack stack = GetStack(element, s);
    size += (size_t)(info->degree - !s) * InsideTriangle(&stack)->size;
    count += (size_t)(info->degree - !s) * InsideTriangle(&stack)->count;
  }
  PetscCall(PetscCalloc1(3 * size + 1, &inside->nodes));
  PetscCall(PetscCalloc1(size, &inside->axes));
  inside->points = inside->nodes;
  if (element->family->oriented && size > 0) {
    PetscCall(PetscCalloc1(3 * count, &inside->points));
    PetscCall(PetscCalloc1(size * count, &inside->weights));
  }
  for (int s = 0; s < CountStacks(element); s++) {
    const Stack stack = GetStack(element, s);
    for (int k = !s; k < info->degree; k++) AddLayer(InsideTriangle(&stack), stack.heights[k], s, count, inside);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int PrismFindFunction(CurlewElement element, const CurlewFrame *frame, const double node[], int axis) {
  const bool oriented = element->family->oriented, upright = oriented && frame->axes[axis][2] != 0;
  // Two functions share a node inside the triangle, where the frame's first axes are x and y.
  const bool second = oriented && !upright && axis == 1;
  const Stack stack = GetStack(element, upright);
  int layer = 0, function = 0;

  while (!SamePoint(1, &stack.heights[layer], &node[2])) layer++;
  while (!SamePoint(2, &stack.triangle->nodes[(size_t)2 * function], node)) function++;
  return stack.first + layer * stack.size + function + second;
}

// A value and then a gradient or curl, with each of their components in turn.
typedef struct {
  double value[3], derivative[3];
} Jet;

static Jet Multiply(const CurlewElementInfo *info, int upright, Jet flat, double factor, double slope) {
  const double *v = flat.value, *d = flat.derivative;

  if (info->value_size == 1) return (Jet){{v[0] * factor}, {d[0] * factor, d[1] * factor, v[0] * slope}};
  if (upright) return (Jet){{0, 0, v[0] * factor}, {d[1] * factor, -d[0] * factor, 0}};
  return (Jet){{v[0] * factor, v[1] * factor, 0}, {-v[1] * slope, v[0] * slope, d[0] * factor}};
}

static PetscErrorCode TabulateStack(CurlewElement element, int upright, size_t count, const double points[],
                                    double values[], double derivatives[]) {
  const CurlewElementInfo *info = &element->info;
  const Stack stack = GetStack(element, upright);
  const size_t flat_stride = count * stack.size, stride = count * info->size;
  double *flat_points, *flat_values, *flat_derivatives;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc3(2 * count, &flat_points, 2 * flat_stride, &flat_values, 2 * flat_stride, &flat_derivatives));
  for (size_t i = 0; i < 2 * count; i++) flat_points[i] = points[i / 2 * 3 + i % 2];
  PetscCall(CurlewElementTabulate(stack.triangle, (int)count, flat_points, flat_values, flat_derivatives));
  for (size_t q = 0; q < count; q++) {
    double factors[CURLEW_MAX_DEGREE + 1], slopes[CURLEW_MAX_DEGREE + 1];

    PetscCall(CurlewLagrangeTabulate(stack.layers, stack.heights, 1, &points[3 * q + 2], factors, slopes));
    for (int i = 0; i < stack.layers * stack.size; i++) {
      const size_t from = q * stack.size + i % stack.size, to = q * info->size + stack.first + i;
      const Jet flat = {{flat_values[from], flat_values[flat_stride + from]},
                        {flat_derivatives[from], flat_derivatives[flat_stride + from]}};
      const Jet jet = Multiply(info, upright, flat, factors[i / stack.size], slopes[i / stack.size]);

      for (int c = 0; values && c < info->value_size; c++) values[c * stride + to] = jet.value[c];
      for (int k = 0; derivatives && k < 3; k++) derivatives[k * stride + to] = jet.derivative[k];
    }
  }
  PetscCall(PetscFree3(flat_points, flat_values, flat_derivatives));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PrismTabulate(CurlewElement element, int count, const double points[], double values[],
                             double derivatives[]) {
  PetscFunctionBeginUser;
  for (int s = 0; s < CountStacks(element); s++)
    PetscCall(TabulateStack(element, s, count, points, values, derivatives));
  PetscFunctionReturn(PETSC_SUCCESS);
}
