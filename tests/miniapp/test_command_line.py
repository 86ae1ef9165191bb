"""The options, the report, and the refusal of bad input."""

import os
from unittest import mock

from harness import MESHES, ProgramTest, run

SMALL = {"problem": "poisson", "box": "2,2,2", "backend": "cpu"}


class Usage(ProgramTest):
    def test_no_options_solve_and_check_a_problem(self):
        result = run(backend="cpu", malloc_dump=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"(?s)^Problem +maxwell.*L2 error.*Check +passed[^\n]*\n$")

    def test_the_check_can_fail(self):
        result = run(backend="cpu", ksp_rtol=0.1, pc_type="jacobi")
        self.assertEqual(result.returncode, 1)
        self.assertIn("FAILED", result.stdout)

    def test_help_is_one_screen_and_printed_once(self):
        result = run("-help", ranks=2)
        self.assertEqual((result.returncode, result.stdout.count("-dirichlet")), (0, 1))
        self.assertLess(len(result.stdout.splitlines()), 40)
        self.assertNotIn("WARNING", result.stdout)
        self.assertRegex(run("-version").stdout, r"^curlew \d+\.\d+")

    def test_petsc_options_work(self):
        case = self.write("case.yaml", "problem: poisson\nbox: 2,2,2\nsource: -x\nksp:\n  type: cg\n")
        result = run(options_file=case, backend="cpu", log_view=True, ksp_monitor=True, options_left=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        for words in ("125 unknowns", "cg with curlewmg", "KSP Residual norm", "KSPSolve", "no unused options"):
            self.assertIn(words, result.stdout)

    def test_auto_says_why_it_used_no_gpu(self):
        with mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES=""):
            report = self.report(**{**SMALL, "backend": "auto"}, ranks=2)
            self.assertEqual(report["backend"], "cpu")
            self.assert_refused(report["why_no_gpu"], backend="cuda", ranks=2)

    def test_other_numbers_compile_nothing_new(self):
        self.report(**SMALL, alpha=2, source="3*x")
        report = self.report(**SMALL, alpha=5, source="-0.25*x")
        self.assertEqual((report["format"], report["kernels_compiled"]), (1, 0))
        self.assertGreater(report["kernels_loaded"], 0)

    def test_a_refused_run_leaves_the_old_report(self):
        path = self.write("report.json", "old")
        self.assert_refused("-alpha", **SMALL, json=path, alpha=-1)
        self.assertEqual((list(self.folder.iterdir()), path.read_text()), ([path], "old"))


class BadInput(ProgramTest):
    def check(self, cases, ranks=1):
        for message, options in cases:
            with self.subTest(**options):
                self.assert_refused(message, ranks=ranks, **{**SMALL, **options})

    def test_options(self):
        self.check(
            [
                ("-degre; the nearest is -degree", {"degre": 2}),
                ("the nearest is -ksp_rtol", {"ksp_rtl": 1e-3}),
                ("Unknown option -robin", {"robin": "xmin=1"}),
                ("-degree must be a whole number", {"degree": 1.5}),
                ("-degree must be from 1 to 6", {"degree": 7, "cell": "tet"}),
                ("-degree needs a value", {"degree": True}),
                ("-cell must be one of", {"cell": "pyramid"}),
                ("-box takes", {"box": "2,0,2"}),
                ("needs a -box of 2 counts", {"cell": "tri"}),
                ("unknowns a rank", {"box": "9999,9999,9999"}),
                ("give one of them", {"dofs_per_rank": 100}),
                ("leave them out", {"mesh": MESHES / "insert_tet.msh"}),
                ("Lobatto", {"problem": "bp5", "cell": "tet"}),
                ("are fixed", {"problem": "bp3", "alpha": 2}),
                ("-benchmark", {"benchmark": "perhaps"}),
                ("nonesuch", {"ksp_type": "nonesuch"}),
                ("Cannot write", {"json": self.folder / "absent" / "report.json"}),
                ("Cannot write", {"json": self.folder}),
            ]
        )
        self.assert_refused("'+' follows no option", "-source", "1", "+", "x")

    def test_data(self):
        self.check(
            [
                ("-dirichlet, column 15: expected a number", {"dirichlet": "xmin=1;xmax=2*"}),
                ("expected NAME=EXPR", {"dirichlet": "xmin=1;2"}),
                ("xmax", {"dirichlet": "top=1"}),
                ("expected a scalar", {"source": "[1,2,3]"}),
                ("expected a vector", {"problem": "maxwell", "source": "1"}),
                ("-alpha must be positive", {"alpha": 0}),
                ("-alpha is not finite", {"alpha": "0/0"}),
                ("-beta must not be negative", {"beta": "-1e-9"}),
                ("-source are not finite", {"source": "1/0"}),
                ("change the units", {"source": "1e-200"}),
            ]
        )

    def test_faults_that_one_rank_sees_end_all(self):
        self.check(
            [
                ("-alpha must be positive", {"alpha": "3/2-x-y-z+1"}),
                ("-dirichlet are not finite", {"dirichlet": "log(x+y+z)"}),
                ("absent.yaml", {"options_file": self.folder / "absent.yaml"}),
                ("Unknown option -coarsen", {"coarsen": 1}),
            ],
            ranks=3,
        )
        self.assert_refused("absent.msh", mesh=self.folder / "absent.msh", ranks=3)
