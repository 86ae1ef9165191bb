// A cycle's transfers take each function of the coarser space to the same function in the finer one.
#include "solvers/multigrid/multigrid.h"
#include "support.h"
#include "tests/support/meshes.h"

// The affine cells of a shuffled mesh hold the first at degree 1, and the second at degree 2.
typedef enum { LOWEST_POTENTIAL, NEXT_POTENTIAL, LOWEST_GRADIENT, NEXT_GRADIENT, ROTATION } Polynomial;

static PetscErrorCode Evaluate(void *context, PetscInt count, const double points[], double values[]) {
  const Polynomial which = *(Polynomial *)context;
  const int size = which >= LOWEST_GRADIENT ? 2 : 1;

  for (PetscInt i = 0; i < count; i++) {
    const double x = points[2 * i], y = points[2 * i + 1];
    const double all[][2] = {{1 + 2 * x - 3 * y}, {x * x + 3 * x * y}, {2, -3}, {2 * x + 3 * y, 3 * x}, {1 - y, 2 + x}};
    for (int d = 0; d < size; d++) values[i * size + d] = all[which][d];
  }
  return PETSC_SUCCESS;
}

static Vec Interpolate(Mesh mesh, int degree, Polynomial which) {
  CurlewSpace space;

  OK(CurlewSpaceCreate(mesh, which >= LOWEST_GRADIENT ? CURLEW_HCURL : CURLEW_H1, degree, 1, 0, NULL, &space));
  Vec vector = CreateInterpolant(space, (CurlewFunction){Evaluate, &which});
  OK(CurlewSpaceDestroy(&space));
  return vector;
}

// Takes over the vectors.
static void CheckTransfer(const char what[], Mat transfer, Vec from, Vec expected) {
  double forward, backward;
  Vec image, back;

  OK(MatCreateVecs(transfer, &back, &image));
  OK(MatMult(transfer, from, image));
  Expect(Distance(image, expected) < 1e-13, what);
  OK(VecDot(image, expected, &forward));
  OK(MatMultTranspose(transfer, expected, back));
  OK(VecDot(back, from, &backward));
  Expect(fabs(forward - backward) < 1e-12 * forward, "its transpose");
  for (Vec *vector = (Vec[]){from, expected, image, back, NULL}; *vector; vector++) OK(VecDestroy(vector));
}

static void CheckLevels(CurlewShape shape, CurlewFamily family, bool hanging) {
  const CurlewMultigridSettings settings = {.geometric = PETSC_TRUE, .direct_size = 1};
  const Polynomial lowest = family == CURLEW_H1 ? LOWEST_POTENTIAL : ROTATION;
  CurlewCycle cycle;
  Mesh mesh;

  OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, 3, 0, 1, &mesh));
  OK(CurlewMeshRefine(1, &mesh));
  OK(hanging ? TestMeshRefineAtRandom(1, 3, &mesh) : CurlewMeshRefine(1, &mesh));
  TestDomain domain = TestDomainCreate(mesh, family, false);
  AddBuiltIn(domain.form, FullTermOf(family), 1, 1);
  assert_non_null(MatrixOf(domain.form));
  OK(MultigridCreateCycle(domain.form, &settings, NULL, &cycle));
  assert_true(cycle.num_levels >= 3);
  for (int l = 0; l < 3; l++) {
    const CurlewLevel *level = &cycle.levels[l];
    const int degree = l ? 1 : DEGREE;
    Mesh coarser = l ? mesh->coarser : mesh;
    Describe("shape %d, family %d, hanging %d, level %d", shape, family, hanging, l);
    CheckTransfer("prolongation", level->prolongation, Interpolate(coarser, 1, lowest),
                  Interpolate(mesh, degree, lowest));
    if (family == CURLEW_HCURL)
      CheckTransfer("gradient", level->gradient, Interpolate(mesh, degree, l ? LOWEST_POTENTIAL : NEXT_POTENTIAL),
                    Interpolate(mesh, degree, l ? LOWEST_GRADIENT : NEXT_GRADIENT));
    mesh = coarser;
  }
  OK(MultigridDestroyCycle(&cycle));
  TestDomainDestroy(&domain);
}

static void InH1(PETSC_UNUSED void **state) {
  CheckLevels(CURLEW_QUAD, CURLEW_H1, false);
}

static void InHcurl(PETSC_UNUSED void **state) {
  CheckLevels(CURLEW_QUAD, CURLEW_HCURL, false);
  CheckLevels(CURLEW_TRIANGLE, CURLEW_HCURL, false);
}

static void WithHangingNodes(PETSC_UNUSED void **state) {
  CheckLevels(CURLEW_QUAD, CURLEW_HCURL, true);
}

SOLVER_TEST_MAIN(TEST(InH1), TEST(InHcurl), TEST(WithHangingNodes))
