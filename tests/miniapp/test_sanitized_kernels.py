"""A sample of the run-time kernels under the sanitizers, which make each take four times as long to compile."""

import os
import unittest

from harness import MESHES, ProgramTest

COMPILER = os.environ.get("CURLEW_SANITIZED_CC")


@unittest.skipUnless(COMPILER, "the build has no sanitizers")
class Kernels(ProgramTest):
    def check(self, **options):
        """The counts of cells leave some vector lanes empty."""
        self.assert_close(self.report(**options, kernel_cc=COMPILER)["energy"], self.report(**options)["energy"], 1e-6)

    def test_tensor_cells_with_hanging_nodes_and_ghosts(self):
        self.check(problem="maxwell", box="3,1,1", refine=1, refine_where="x<0.3", source="[1,0,0]", ranks=2)

    def test_curl_oriented_tets(self):
        self.check(problem="maxwell", cell="tet", box="3,1,1", source="[1,0,0]")

    def test_multigrid(self):
        self.check(problem="poisson", mesh=MESHES / "lshape_quad.msh", source=1, pc_type="curlewmg")
