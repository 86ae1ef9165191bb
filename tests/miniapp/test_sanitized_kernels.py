"""A sample of the run-time kernels under the sanitizers. All other tests compile them as a user would."""

import os
import subprocess
import unittest
from pathlib import Path

from harness import MESHES, ProgramTest, run

COMPILER = os.environ.get("CURLEW_SANITIZED_CC")


@unittest.skipUnless(COMPILER, "the build has no sanitizers")
class Kernels(ProgramTest):
    def check(self, **options):
        """The counts of cells leave some vector lanes empty."""
        self.assertGreater(self.report(**options, kernel_cc=COMPILER)["energy"], 0)

    def test_a_stray_read_is_caught(self):
        body = "volatile int far = 5; v[0] = u * x[far];"
        path = self.write("stray.h", f"QFUNCTION Stray(real u, const real x[DIM], real v[1]) {{ {body} }}")
        result = run(problem="poisson", box="1,1", backend="cpu", qfunction=path, kernel_cc=COMPILER)
        self.assertEqual(result.returncode, 99, result.stderr)

    def test_every_kind_of_restriction(self):
        program = Path(os.environ["CURLEW"]).parent / "tests" / "operators" / "test_restriction"
        result = subprocess.run([program, "-kernel_cc", COMPILER], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_tensor_cells_with_hanging_nodes_and_ghosts(self):
        self.check(problem="maxwell", box="3,1,1", refine=1, refine_where="x<0.3", source="[1,0,0]", ranks=2)

    def test_curl_oriented_tets(self):
        self.check(problem="maxwell", cell="tet", box="3,1,1", source="[1,0,0]")

    def test_multigrid(self):
        self.check(problem="poisson", mesh=MESHES / "lshape_quad.msh", source=1, pc_type="curlewmg")
