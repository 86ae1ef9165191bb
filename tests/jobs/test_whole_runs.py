"""benchmarks/whole_runs.py, on a small mesh."""

import subprocess
import sys

from harness import TESTS, ProgramTest, command_for

SCRIPT = TESTS.parent / "benchmarks" / "whole_runs.py"


class WholeRuns(ProgramTest):
    def start(self, *words):
        launcher = command_for(backend="cpu", pc_type="none")
        return subprocess.run([sys.executable, SCRIPT, *words, "--", *launcher], capture_output=True, text=True)

    def test_a_row_on_a_given_cube_with_its_phases(self):
        (self.folder / "cube_9.msh").symlink_to(TESTS / "meshes" / "cube_tet6.msh")
        result = self.start("--only", "poisson-file2", "--sizes", "9", "--meshes", self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        header, _, row = (line.split("|")[1:-1] for line in result.stdout.splitlines()[:3])
        cells = {name.strip(): value.strip() for name, value in zip(header, row, strict=True)}
        self.assertEqual(cells["Case"], "poisson-file2, h = 9")
        self.assertEqual((cells["Cells"], cells["Unknowns"]), ("6", "27"))
        self.assertGreater(float(cells["Host, GB"]), 0)
        for phase in ("loading the program", "launching and leaving"):
            self.assertIn(f"\n  {phase} ", result.stdout)

    def test_an_unknown_row_is_refused(self):
        result = self.start("--only", "maxwell")
        self.assertEqual(result.returncode, 2)
        self.assertIn("maxwell-file2", result.stderr)
