"""Manufactured solutions: orders of convergence, and polynomials that the spaces hold."""

from math import log2

from harness import MESHES, ProgramTest


class Orders(ProgramTest):
    def check(self, l2_order, energy_order, cubes=4, **options):
        coarse, fine = (self.report(box=f"{n},{n},{n}", **options) for n in (cubes, 2 * cubes))
        self.assertAlmostEqual(log2(coarse["l2_error"] / fine["l2_error"]), l2_order, delta=0.25)
        self.assertAlmostEqual(log2(coarse["energy_error"] / fine["energy_error"]), energy_order, delta=0.25)

    def test_h1_on_jittered_hexes(self):
        self.check(3, 2, problem="poisson", cell="hex", degree=2, jitter=0.2)

    def test_h1_on_tets_with_variable_coefficients(self):
        self.check(3, 2, problem="poisson", cell="tet", degree=2, alpha="1+x*y", beta="2+sin(z)")

    def test_h1_on_curved_hexes(self):
        self.check(3, 2, problem="poisson", cell="hex", degree=2, warp=0.05)

    def test_nedelec_on_hexes_with_variable_alpha(self):
        exact = "[sin(2*x+y),cos(2*y-z),exp(z+x)]"
        self.check(2, 2, problem="maxwell", cell="hex", degree=2, alpha="1+x*y", exact=exact)

    def test_nedelec_on_tets(self):
        self.check(2, 2, cubes=3, problem="maxwell", cell="tet", degree=2)


class Polynomials(ProgramTest):
    def check(self, energy=None, **options):
        report = self.report(ksp_rtol=1e-14, **options)
        self.assertLess(report["l2_error"], 1e-10)
        self.assertLess(report["energy_error"], 1e-10)
        if energy:
            self.assert_close(report["energy"], energy, 1e-12)

    def test_h1(self):
        for cell in ("hex", "tet"):
            with self.subTest(cell):
                self.check(4 / 3 + 8 / 3, problem="poisson", cell=cell, box="3,2,2", exact="-x^2+2*y*z+1")

    def test_nedelec(self):
        # The curl is (0, -1, -1), and the squares of the components integrate to 1/3, 1/3 and 7/3.
        for cell in ("hex", "tet"):
            with self.subTest(cell):
                self.check(2 + 3, problem="maxwell", cell=cell, box="2,3,2", exact="[y,-y,x+1]")

    def test_dirichlet_data_by_surface_leave_the_rest_natural(self):
        report = self.report(problem="poisson", box="3,2,2", dirichlet="xmin=-1; 2=2", ksp_rtol=1e-14)
        self.assert_close(report["energy"], 9, 1e-12)
        self.assertNotIn("l2_error", report)

    def test_alpha_that_jumps_between_regions(self):
        mesh = MESHES / "insert_tet.msh"
        self.check(problem="poisson", degree=1, mesh=mesh, alpha="core=1000;air=1+x/2", exact="x-2*y")


class Errors(ProgramTest):
    def test_norms_are_relative_to_the_exact_solution(self):
        # The solution is 2x, where 1 + x is claimed.
        report = self.report(problem="poisson", box="3,2,2", dirichlet="xmin=0;xmax=2", exact="1+x", ksp_rtol=1e-14)
        self.assert_close(report["l2_error"], (1 / 7) ** 0.5, 1e-12)
        self.assert_close(report["energy_error"], 1, 1e-12)


class BakeOff(ProgramTest):
    def test_each_problem_converges_on_its_space(self):
        for number in range(1, 7):
            with self.subTest(f"bp{number}"):
                coarse, fine = (self.report(problem=f"bp{number}", box=f"{n},{n},{n}") for n in (4, 8))
                self.assertEqual(coarse["dofs"], 9**3 * (1 if number % 2 else 3))
                self.assertEqual(coarse["q_extra"], 1 if number < 5 else 0)
                self.assertGreater(log2(coarse["l2_error"] / fine["l2_error"]), 2.7)
