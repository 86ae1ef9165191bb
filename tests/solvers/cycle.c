// The V-cycle is a symmetric, positive map that reduces every error, as conjugate gradients need.
#include "support.h"

static double Product(Mat matrix, Vec x, Vec work) {
  double product;
  OK(MatMult(matrix, x, work));
  OK(VecDot(x, work, &product));
  return product;
}

// The power method on I - M A finds the error that a cycle reduces least. If even that falls, M is positive.
static void CheckCycle(KSP ksp, Mat matrix, double rounding) {
  Vec x = CreateRandomVector(matrix), y = CreateRandomVector(matrix), mx, my;
  double xmx, xmy, ymx, ymy;
  PC pc;

  OK(KSPGetPC(ksp, &pc));
  OK(MatCreateVecs(matrix, &mx, &my));
  OK(PCApply(pc, x, mx));
  OK(PCApply(pc, y, my));
  OK(VecDot(x, mx, &xmx));
  OK(VecDot(x, my, &xmy));
  OK(VecDot(y, mx, &ymx));
  OK(VecDot(y, my, &ymy));
  Expect(xmx > 0 && ymy > 0, "positive");
  Expect(fabs(xmy - ymx) < rounding * sqrt(xmx * ymy), "symmetric");
  for (int i = 0; i < 15; i++) {
    OK(VecScale(x, 1 / sqrt(Product(matrix, x, y))));
    OK(MatMult(matrix, x, y));
    OK(PCApply(pc, y, my));
    OK(VecAXPY(x, -1, my));
  }
  Expect(sqrt(Product(matrix, x, y)) < 0.7, "the worst error falls");
  for (Vec *vector = (Vec[]){x, y, mx, my, NULL}; *vector; vector++) OK(VecDestroy(vector));
}

static void CheckFamily(CurlewFamily family) {
  const struct {
    const char *options, *shown;
    bool single, refined;
  } cases[] = {
      {"", "unknowns, stored", false, false},
      {"", "unknowns, stored", false, true},
      {"-multigrid_geometric 0", "unknowns, stored", false, false},
      {"-multigrid_probe", family == CURLEW_H1 ? " 121 unknowns, matrix-free" : " 264 unknowns, matrix-free", false,
       false},
      {"-multigrid_single 1", "first 1 levels are in single", true, false},
      {"-coarse_pc_type redundant", "type: redundant", false, false},
  };
  PetscMPIInt ranks;
  char options[256];

  OK(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  for (int c = 0; c < COUNT(cases); c++) {
    CurlewMesh mesh = CreateSquare(cases[c].refined ? 3 : 12);
    if (cases[c].refined) OK(CurlewMeshRefine(2, &mesh));
    TestDomain domain = TestDomainCreate(mesh, family, true);
    AddBuiltIn(domain.form, FullTermOf(family), 2, 3);
    OK(PetscSNPrintf(options, sizeof options, "-multigrid_direct_size 30 -multigrid_single 0 %s", cases[c].options));
    Describe("case %d, %s", c, options);
    KSP ksp = CreateSolver(domain.form, domain.form, NULL, options);
    CheckCycle(ksp, MatrixOf(domain.form), cases[c].single ? 1e-4 : 1e-11);
    const char *view = ViewOf(ksp);
    Expect(strstr(view, cases[c].shown), cases[c].shown);
    Expect(!strstr(view, "first 0 levels are in single") == cases[c].single, "the precision");
    // NCCL has one more cycle, at set-up.
    const bool replayed =
        strstr(view, "CUDA graph in 16 of 17 cycles") || (ranks > 1 && strstr(view, "in 17 of 18 cycles"));
    Expect(OnCuda() && !strstr(options, "-coarse_pc_type") ? replayed : !strstr(view, "graph"), "the graph");
    OK(KSPDestroy(&ksp));
    TestDomainDestroy(&domain);
  }
}

static void InH1(PETSC_UNUSED void **state) {
  CheckFamily(CURLEW_H1);
}

static void InHcurl(PETSC_UNUSED void **state) {
  CheckFamily(CURLEW_HCURL);
}

SOLVER_TEST_MAIN(TEST(InH1), TEST(InHcurl))
