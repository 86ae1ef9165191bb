"""Sweeps, refinement studies, and what the report says of the ranks and the launch."""

import math
import re

from harness import ProgramTest, run

QUICK = {"problem": "bp3", "benchmark": True, "benchmark_seconds": 0}
SQUARE = {"problem": "poisson", "cell": "quad", "verify": True}
SINES = {"exact": "sin(pi*x)*sin(pi*y)", "source": "2*pi^2*sin(pi*x)*sin(pi*y)"}
LAPLACE = """QFUNCTION Laplace(const real grad_u[DIM], real grad_v[DIM]) {{
  for (int d = 0; d < DIM; d++) grad_v[d] = (d ? {factor} : 1) * grad_u[d];
}}
"""


class Verify(ProgramTest):
    def test_orders_come_from_the_last_two_levels(self):
        report = self.report(**SQUARE, verify_levels=4)
        *_, coarse, fine = report["levels"]
        self.assertEqual([level["cells"] for level in report["levels"]], [9, 36, 144, 576])
        self.assertEqual((report["verified"], report["dofs"], report["h"]), (True, fine["dofs"], 1 / 24))
        for norm, order in ("l2", 3), ("energy", 2):
            self.assert_close(
                report[f"{norm}_order"], math.log2(coarse[f"{norm}_error"] / fine[f"{norm}_error"]), 1e-12
            )
            self.assert_close(report[f"{norm}_order"], order, 0.01)
            self.assertEqual(report[f"expected_{norm}_order"], order)

    def test_a_size_is_that_of_the_first_level(self):
        report = self.report(**SQUARE, dofs_per_rank=81, verify_levels=2)
        self.assertEqual([level["dofs"] for level in report["levels"]], [81, 289])

    def test_an_operator_that_is_wrong_by_a_thousandth_fails(self):
        right, wrong = (self.write(f"{i}.h", LAPLACE.format(factor=f)) for i, f in enumerate((1, 1.001)))
        self.assertTrue(self.report(**SQUARE, **SINES, qfunction=right)["verified"])
        self.assertFalse(self.report(1, **SQUARE, **SINES, qfunction=wrong)["verified"])

    def test_a_rough_solution_fails(self):
        report = self.report(1, **SQUARE, exact="hypot(x,y)^0.5*x", verify_levels=3)
        self.assert_close(report["energy_order"], 1.5, 0.1)

    def test_no_order_is_claimed_from_rounding(self):
        report = self.report(1, **SQUARE, exact="x*y")
        self.assertEqual((report["l2_order"], report["energy_order"]), (None, None))

    def test_a_solve_that_does_not_converge_fails(self):
        self.assertFalse(self.report(1, **SQUARE, ksp_max_it=2)["verified"])

    def test_refusals(self):
        self.assert_refused("needs a known solution", **SQUARE, source=1)
        self.assert_refused("give one of them", **SQUARE, benchmark=True)


class Sweep(ProgramTest):
    def test_every_point_runs_and_the_fastest_is_the_report(self):
        report = self.report(**QUICK, sweep_degrees="1,2", sweep_dofs_per_rank="125,729")
        points = [(point["degree"], point["dofs"]) for point in report["sweep"]]
        self.assertEqual(points, [(1, 125), (1, 729), (2, 125), (2, 729)])
        self.assertEqual(report["cg_gdofs"], max(point["cg_gdofs"] for point in report["sweep"]))

    def test_a_point_that_fails_leaves_the_earlier_ones(self):
        report = self.report(2, **QUICK, cell="tet", sweep_degrees="2,7", dofs_per_rank=125)
        self.assertEqual([point["dofs"] for point in report["sweep"]], [125])

    def test_one_figure_of_merit(self):
        output = run(**QUICK, backend="cpu", sweep_dofs_per_rank="125,729").stdout
        pattern = r"^FOM \S+ GDoF/s problem=bp3 degree=2 dofs=\d+ ranks=1 backend=cpu$"
        self.assertEqual(len(re.findall(pattern, output, re.MULTILINE)), 1, output)

    def test_refusals(self):
        self.assert_refused("from 1 to 8, not '9'", sweep_degrees="2,9")
        self.assert_refused("leave out -mesh and -box", sweep_dofs_per_rank="100", box="2,2")


class Ranks(ProgramTest):
    def test_two_cubes_share_one_face(self):
        report = self.report(ranks=2, **(QUICK | {"problem": "bp1"}), box="2,1,1", petscpartitioner_type="simple")
        spread = {name: [f["min"], f["mean"], f["max"]] for name, f in report["per_rank"].items()}
        self.assertEqual((spread["cells"], spread["neighbors"]), ([1] * 3, [1] * 3))
        self.assertEqual((spread["owned"][1], spread["ghosts"][1], spread["halo_bytes"]), (45 / 2, 9 / 2, [72] * 3))
        for name in "in_kernels_seconds", "halo_wait_seconds", "reduction_seconds", "peak_memory_bytes":
            self.assertGreater(spread[name][0], 0, name)
        self.assertEqual((len(report["placement"]), report["ranks_share_gpu"]), (2, False))
        self.assertIn("-box 2,1,1", report["options"])
        self.assertIn("PETSc", report["versions"]["petsc"])

    def test_the_log_counts_flops(self):
        output = run(**QUICK, backend="cpu", box="2,2,2", log_view=True).stdout
        event = re.search(r"^CurlewOperator .*", output, re.MULTILINE).group().split()
        interpolation, gradient = 27 * 4 + 9 * 16 + 3 * 64, 3 * 4 * 64
        self.assert_close(float(event[5]) / int(event[1]), 8 * 2 * 2 * (interpolation + gradient), 0.01)
