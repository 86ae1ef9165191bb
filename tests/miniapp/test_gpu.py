"""The CUDA backend against the CPU's. Exits with 77 where there is no GPU."""

import sys
import unittest

from harness import ANISOTROPIC, MESHES, ProgramTest, run

CASES = [
    {"problem": "poisson", "degree": 4, "box": "4,3,3", "jitter": 0.3, "exact": "exp(x)*sin(y+z)"},
    {"problem": "poisson", "degree": 3, "box": "3,3,3", "cell": "tet", "qfunction": ANISOTROPIC},
    {"problem": "maxwell", "degree": 2, "box": "3,3,3", "warp": 0.05, "alpha": "1+x*y"},
    {"problem": "maxwell", "degree": 3, "box": "2,2,2", "cell": "tet", "jitter": 0.3},
    {"problem": "bp6", "degree": 3, "box": "4,3,3", "jitter": 0.3},
    {
        "problem": "poisson",
        "mesh": MESHES / "insert_tet.msh",
        "alpha": "core=9",
        "exact": "sin(x+y)",
        "pc_type": "gamg",
    },
]
MEASURES = ("iterations", "residual", "energy", "l2_error", "energy_error")


class Gpu(ProgramTest):
    solver = {}

    def test_cuda_agrees_with_the_cpu(self):
        for case in CASES:
            cpu = self.report(**case, ksp_rtol=1e-14)
            for ranks in (1, 2):
                with self.subTest(**case, ranks=ranks):
                    cuda = self.report(**case, ksp_rtol=1e-14, backend="cuda", ranks=ranks)
                    self.assertEqual((cuda["backend"], cuda["dofs"]), ("cuda", cpu["dofs"]))
                    self.assert_close(cuda["energy"], cpu["energy"], 1e-12)
                    self.assertAlmostEqual(cuda["l2_error"], cpu["l2_error"], delta=1e-12)

    def test_deterministic_solves_repeat_bit_for_bit(self):
        for case, ranks in [(CASES[0], 1), (CASES[0], 2), (CASES[3], 1)]:
            with self.subTest(**case, ranks=ranks):
                options = {**case, "box": "7,6,5", "backend": "cuda", "deterministic": True, "ranks": ranks}
                reports = [self.report(**options) for _ in range(3)]
                self.assertEqual(len({tuple(report[key] for key in MEASURES) for report in reports}), 1)


if __name__ == "__main__":
    probe = run(backend="cuda", problem="bp1", box="1,1,1", benchmark=True)
    if "-backend cuda cannot run" in probe.stderr:
        print(f"Skipped. {probe.stderr}")
        sys.exit(77)
    unittest.main()
