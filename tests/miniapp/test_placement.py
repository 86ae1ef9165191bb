"""Which GPU a rank touches first, among four pretended ones. Exits with 77 unless the program was built for CUDA."""

import os
import sys
import unittest
from unittest import mock

from harness import ProgramTest, run

NONE = -1


class Placement(ProgramTest):
    def pretend(self, ranks, variables=None, **options):
        preloaded = {"LD_PRELOAD": sys.argv[1], "NOTES": str(self.folder)}
        preloaded["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        with mock.patch.dict(os.environ, {**preloaded, **(variables or {})}):
            return run(ranks=ranks, problem="bp1", box="2,2,2", benchmark=True, **options)

    def touched(self, ranks, variables=None, **options):
        """For each rank, sorted: the current GPU when MPI starts, and when PETSc first touches one."""
        result = self.pretend(ranks, variables, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        notes = [dict(line.split() for line in path.read_text().splitlines()) for path in self.folder.glob("*.gpus")]
        return sorted((int(note["mpi"]), int(note.get("petsc", NONE))) for note in notes)

    def test_each_rank_takes_its_own_before_mpi_starts(self):
        self.assertEqual(self.touched(5), [(0, 0), (0, 0), (1, 1), (2, 2), (3, 3)])

    def test_mpiexec_counts_for_more_than_the_scheduler_around_it(self):
        self.assertEqual(self.touched(2, {"SLURM_LOCALID": "0"}), [(0, 0), (1, 1)])

    def test_the_users_choice_is_the_only_one_touched(self):
        self.assertEqual(self.touched(2, device_select=3), [(NONE, 3), (NONE, 3)])

    def test_so_is_a_choice_in_the_environment(self):
        self.assertEqual(self.touched(2, {"PETSC_OPTIONS": "-device_select_cuda 2"}), [(NONE, 2), (NONE, 2)])

    def test_a_run_on_the_cpu_touches_none(self):
        self.assertEqual(self.touched(2, backend="cpu"), [(NONE, NONE), (NONE, NONE)])

    def test_a_gpu_that_is_not_there_is_refused(self):
        result = self.pretend(2, device_select=5)
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertIn("asks for GPU 5, but this rank sees 4", result.stderr)


if __name__ == "__main__":
    probe = run(backend="cuda", problem="bp1", box="1,1,1", benchmark=True)
    if "built without" in probe.stderr:
        print(f"Skipped. {probe.stderr}")
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
