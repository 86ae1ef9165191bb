"""PETSc's solver options, singular problems, scales and the benchmark."""

from harness import ProgramTest

POISSON = {"problem": "poisson", "box": "4,4,4", "jitter": 0.2}


class Solvers(ProgramTest):
    def test_any_method_gives_the_same_energy(self):
        expected = self.report(**POISSON)["energy"]
        methods = [("cg", "none", 1), ("gmres", "jacobi", 1), ("minres", "jacobi", 1), ("preonly", "lu", 1)]
        for ksp, pc, ranks in [*methods, ("curlewcg", "gamg", 2), ("bicg", "bjacobi", 2)]:
            with self.subTest(ksp=ksp, pc=pc):
                report = self.report(**POISSON, ranks=ranks, ksp_type=ksp, pc_type=pc)
                self.assertEqual((report["ksp"], report["pc"]), (ksp, pc))
                self.assert_close(report["energy"], expected, 1e-7)

    def test_default_stop_is_on_the_true_residual(self):
        self.assertTrue(1e-9 < self.report(**POISSON)["residual"] <= 1e-8)

    def test_failure_to_converge_is_reported(self):
        report = self.report(**POISSON, status=1, ksp_max_it=3)
        self.assertEqual((report["converged"], report["iterations"]), (False, 3))

    def test_a_method_that_claims_too_much_is_caught(self):
        self.assertEqual(self.report(**POISSON, status=1, ksp_type="preonly")["reason"], "DIVERGED_TRUE_RESIDUAL")

    def test_tiny_and_zero_data(self):
        unit = self.report(**POISSON, source=1)
        self.assert_close(self.report(**POISSON, source=1e-60)["energy"], 1e-120 * unit["energy"], 1e-9)
        self.assertEqual(self.report(**POISSON, source=0)["energy"], 0)

    def test_magnetostatics_needs_a_compatible_source(self):
        options = {"problem": "maxwell", "box": "3,3,3", "beta": 0}
        self.assert_refused("is incompatible", **options, **self.solver, source="[x,0,0]")
        report = self.report(**options, exact="[y*(1-y),0,0]", ksp_rtol=1e-10)
        self.assertTrue(report["singular"])
        self.assertLess(report["energy_error"], 1e-8)
        self.assertNotIn("l2_error", report)
        self.assertLess(self.report(**options)["energy_error"], 0.1)


class Benchmark(ProgramTest):
    def test_rates_and_sizes(self):
        for problem, cell, ranks in [("bp3", "hex", 2), ("maxwell", "hex", 1), ("maxwell", "tet", 1)]:
            with self.subTest(problem=problem, cell=cell):
                report = self.report(problem=problem, cell=cell, ranks=ranks, dofs_per_rank=2e4, benchmark=True)
                self.assert_close(report["dofs"], 2e4 * ranks, 0.06)
                self.assert_close(report["operator_gdofs"] * report["operator_seconds"], 1e-9 * report["dofs"], 1e-12)
                self.assert_close(report["cg_gdofs"] * report["cg_seconds"], 1e-9 * report["dofs"], 1e-12)
                self.assertEqual(report["pc"], "none")
                self.assertNotIn("energy", report)
