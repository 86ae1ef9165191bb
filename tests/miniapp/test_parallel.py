"""The answer does not depend on the number of ranks."""

import os
from unittest import mock

from harness import MESHES, ProgramTest


class RankCounts(ProgramTest):
    def check(self, counts, **options):
        first, *others = (self.report(ranks=ranks, ksp_rtol=1e-12, **options) for ranks in counts)
        for ranks, report in zip(counts[1:], others, strict=True):
            self.assertEqual((report["ranks"], report["dofs"]), (ranks, first["dofs"]))
            self.assert_close(report["energy"], first["energy"], 1e-10)
            self.assert_close(report["l2_error"], first["l2_error"], 1e-7)

    def test_h1_on_jittered_hexes(self):
        self.check((1, 2, 3), problem="poisson", box="4,3,2", jitter=0.2)

    def test_nedelec_on_tets_with_boundary_data(self):
        self.check((1, 2, 3), problem="maxwell", cell="tet", box="2,2,1", exact="[sin(y),cos(z),x*y]")

    def test_three_components(self):
        self.check((1, 2), problem="bp4", box="3,2,2")

    def test_the_partition_repeats_where_scotch_could_use_threads(self):
        with mock.patch.dict(os.environ, SCOTCH_PTHREAD_NUMBER="8"):
            reports = [
                self.report(problem="poisson", mesh=MESHES / "insert_tet.msh", source=1, ranks=2) for _ in range(6)
            ]
        self.assertEqual(len({report["residual"] for report in reports}), 1)

    def test_more_ranks_than_cells(self):
        self.check((1, 3), problem="maxwell", box="2,1,1")
