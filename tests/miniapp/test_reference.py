"""Unknowns and energies from DOLFINx 0.10 on the same meshes, spaces and quadrature, in reference.json."""

import json

from harness import MESHES, TESTS, ProgramTest

CASES = {case["name"]: case for case in json.loads((TESTS / "miniapp" / "reference.json").read_text())}


class Reference(ProgramTest):
    def check(self, name, ranks):
        case = CASES[name]
        options = {**case["options"], "mesh": MESHES / case["options"]["mesh"]}
        with self.subTest(name, ranks=ranks):
            report = self.report(**options, ranks=ranks, ksp_rtol=1e-10)
            self.assertEqual(report["dofs"], case["dofs"])
            self.assert_close(report["energy"], case["energy"], case["rtol"])

    def test_one_rank(self):
        for name in CASES:
            self.check(name, 1)

    def test_two_ranks(self):
        for name in ("poisson-tet-p4", "maxwell-tet-p1", "maxwell-tri"):
            self.check(name, 2)
