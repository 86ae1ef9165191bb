"""Status 0 means that the printed results are right, whatever the contrasts and offsets."""

from harness import MESHES, ProgramTest, run

DISKS = {"mesh": MESHES / "disks_9.msh", "dirichlet": "right=0", "capacitance": "left"}
# Three unit squares in a row, a, b and c, between the surfaces left and right.
LAYERS = {"problem": "poisson", "mesh": MESHES / "layers.msh"}


def fluxes(report):
    return [surface["flux"] for surface in report["fluxes"]]


class Convergence(ProgramTest):
    solver = {}

    def assert_beyond_double_precision(self, **options):
        result = run(**options, backend="cpu")
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        self.assertIn("double precision cannot give", result.stderr)

    def test_floating_metal(self):
        for contrast, options in [
            (1e9, {}),
            (1e9, {"ranks": 3}),
            (1e13, {}),
            (1e9, {"pc_type": "jacobi"}),
            (1e9, {"multigrid_gamg": 1, "coarse_pc_gamg_threshold": 0}),  # whose coarse levels miss the disks
            (1e9, {"ksp_rtol": 1e-9}),
        ]:
            with self.subTest(contrast=contrast, **options):
                report = self.report(**DISKS, alpha=f"electrodes={contrast};disks={contrast}", **options)
                self.assert_close(report["capacitance"][0][0], 1.9335417e-11, 1e-7)

    def test_leak_between_good_conductors(self):
        for leak, degree, ranks in [(1e-6, 2, 1), (1e-6, 1, 3), (1e-12, 2, 1)]:
            options = {"alpha": f"6e7;b={leak}", "dirichlet": "left=1;right=0", "degree": degree, "ranks": ranks}
            report = self.report(**LAYERS, **options, flux="left,right")
            for value, sign in zip([report["energy"], *fluxes(report)], (1, 1, -1), strict=True):
                self.assert_close(value, sign * leak, 1e-7)

    def test_offset_data(self):
        report = self.report(**LAYERS, dirichlet="left=1e5+0.01;right=1e5", flux="left", probe="1.5,0.5")
        self.assert_close(report["energy"], 1e-4 / 3, 1e-8)
        self.assert_close(fluxes(report)[0], 0.01 / 3, 1e-6)
        self.assert_close(report["probes"][0]["grad_u"][0], -0.01 / 3, 1e-5)

    def test_what_double_precision_cannot_give_fails(self):
        self.assert_beyond_double_precision(**LAYERS, alpha="6e7;b=1e-24", dirichlet="left=1;right=0")
        self.assert_beyond_double_precision(**LAYERS, dirichlet="left=1e13+0.01;right=1e13")
        self.assert_beyond_double_precision(**LAYERS, beta=1e-13, neumann=0, source="x")
        # The energy is right, but the gradient in the conductor is rounding.
        options = {"alpha": "6e7;b=1e-9", "dirichlet": "left=1;right=0"}
        self.assert_beyond_double_precision(**LAYERS, **options, flux="left=[-1,0]")

    def test_a_solution_with_no_energy_converges(self):
        self.assertLess(self.report(**LAYERS, dirichlet=1, flux="left")["energy"], 1e-24)
        self.assertLess(self.report(box="12,12", beta=0, dirichlet="[1,0]")["energy"], 1e-20)

    def test_a_loose_tolerance_is_obeyed(self):
        options = {**LAYERS, "dirichlet": "left=y;right=0"}
        loose, default = self.report(**options, ksp_rtol=1e-3), self.report(**options)
        self.assertTrue(1e-5 < loose["residual"] <= 1e-3)
        self.assertTrue(1e-10 < default["residual"] <= 1e-8)

    def test_the_energy_has_a_part_from_each_coefficient(self):
        report = self.report(problem="poisson", box="3,3", alpha=2, beta=3, exact="x*y")
        self.assert_close(report["alpha_energy"], 4 / 3, 1e-8)
        self.assert_close(report["beta_energy"], 1 / 3, 1e-8)
