"""Local refinement. The argument `cuda` runs it all on a GPU, and exits with 77 where there is none."""

import sys
import unittest

from harness import MESHES, ProgramTest, run

BACKEND = "cuda" if "cuda" in sys.argv else "cpu"

# Cuts cells all over the mesh, which gives most masks.
SCATTERED = "sin(91*x+57*y*y+33*z*(1+x))>0.4"
POISSON = {"problem": "poisson", "degree": 2, "exact": "x^2+y*z-x*y+z"}
MAXWELL = {"problem": "maxwell", "degree": 2, "exact": "[y*z+x,x*z-z*z,x*y+y*y]"}


class Hanging(ProgramTest):
    solver = {"pc_type": "jacobi", "backend": BACKEND}

    def check_exact(self, **options):
        report = self.report(**{"refine": 2, "refine_where": SCATTERED, "ksp_rtol": 1e-13, **options})
        self.assertGreater(report["hanging_cells"], 0)
        self.assertLess(max(report["l2_error"], report["energy_error"]), 1e-9)
        return report

    def test_polynomials_are_reproduced_on_one_and_three_ranks(self):
        for case in (POISSON, MAXWELL):
            with self.subTest(**case):
                one, three = (self.check_exact(**case, box="3,3,2", ranks=ranks) for ranks in (1, 3))
                for key in ("cells", "hanging_cells", "dofs"):
                    self.assertEqual(one[key], three[key])

    def test_unstructured_quads(self):
        self.check_exact(problem="maxwell", degree=2, exact="[x+2*y,3*x-y]", mesh=MESHES / "lshape_quad.msh")

    def test_curved_hexes(self):
        self.check_exact(problem="poisson", degree=2, exact="x+2*y-z", mesh=MESHES / "pipe_hex2.msh", refine=1)

    def test_energy_lies_between_the_coarse_and_the_fine(self):
        for problem, source in (("poisson", "1"), ("maxwell", "[1,x,0]")):
            options = {"problem": problem, "source": source, "box": "3,3,2", "ksp_rtol": 1e-12}
            coarse, local, fine = (
                self.report(**options, **more)["energy"]
                for more in ({}, {"refine": 1, "refine_where": SCATTERED}, {"refine": 1})
            )
            self.assertLess(coarse * (1 + 1e-6), local)
            self.assertLess(local * (1 + 1e-6), fine)

    def test_results_see_the_constraints(self):
        """A sheet of charge on an inner surface with finer cells on one side gives u = min(x, 2 - x)."""
        report = self.report(
            problem="poisson",
            mesh=MESHES / "groups.msh",
            refine=2,
            refine_where="(x<1)*(y+z<1.2)",
            dirichlet="ends=0",
            neumann="middle=2",
            probe="0.97,0.3,0.1",
            flux="ends",
            ksp_rtol=1e-13,
        )
        self.assert_close(report["energy"], 2, 1e-10)
        self.assert_close(report["regions"][0]["energy"], 1, 1e-10)
        self.assert_close(report["probes"][0]["u"], 0.97, 1e-10)
        self.assert_close(report["fluxes"][0]["flux"], -2, 1e-10)

    def test_multigrid_takes_few_more_iterations(self):
        """Maxwell's cycle has levels in both spaces, so the CPU, which compiles slowly, runs only that."""
        on_gpu = [("poisson", "6,6,6"), ("maxwell", "6,6,6")] if BACKEND == "cuda" else []
        for problem, box in [("maxwell", "16,16"), *on_gpu]:
            options = {"problem": problem, "box": box, "pc_type": "curlewmg", "multigrid_direct_size": 100}
            conforming = self.report(**options, refine=1, multigrid_geometric=0)
            hanging = self.report(**options, refine=2, refine_where="x^2+y^2+z^2<0.4")
            self.assertLessEqual(hanging["iterations"], 1.5 * conforming["iterations"])
            self.assertLess(hanging["l2_error"], 10 * conforming["l2_error"])

    def test_deterministic_solves_repeat(self):
        options = {**MAXWELL, "box": "3,3,2", "refine": 1, "deterministic": True}
        first, second = (self.check_exact(**options) for _ in range(2))
        self.assertEqual((first["energy"], first["residual"]), (second["energy"], second["residual"]))

    def test_refusals(self):
        self.assert_refused("quads or hexes", cell="tet", refine=1, refine_where="x<0.5")
        self.assert_refused("needs -refine", refine_where="x<0.5")
        self.assert_refused("not a number", refine=1, refine_where="sqrt(x-1)")


if __name__ == "__main__":
    if BACKEND == "cuda":
        probe = run(backend="cuda", problem="bp1", box="1,1,1", benchmark=True)
        if "-backend cuda cannot run" in probe.stderr:
            print(f"Skipped. {probe.stderr}")
            sys.exit(77)
    unittest.main(argv=[word for word in sys.argv if word != "cuda"])
