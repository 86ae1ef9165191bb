"""What a run does before it computes: it sets up its process, and compiles kernels side by side."""

import itertools
import os
import re
from unittest import mock

from harness import ANISOTROPIC, MESHES, ProgramTest, run

SMALL = {"problem": "poisson", "box": "2,2", "degree": 1}

# A compiler that logs when it starts and ends a kernel. It holds each until so many have started, or a minute is over.
COUNTING = """case "$*" in *kernel.c*) ;; *) exec cc "$@" ;; esac
echo + >>{log}
for _ in $(seq 600); do [ "$(grep -c + {log})" -ge {together} ] && break; sleep 0.1; done
cc "$@" && echo - >>{log}
"""


class Compiling(ProgramTest):
    def test_a_rank_compiles_on_all_its_threads_and_no_more(self):
        for threads in (1, 3):
            with self.subTest(threads=threads), mock.patch.dict(os.environ, OMP_NUM_THREADS=str(threads)):
                log = self.folder / f"log{threads}"
                compiler = self.write("cc.sh", COUNTING.format(log=log, together=threads))
                report = self.report(**SMALL, kernel_cc=f"sh {compiler}", kernel_cache=self.folder / str(threads))
                steps = [1 if sign == "+" else -1 for sign in log.read_text().split()]
                self.assertEqual(max(itertools.accumulate(steps)), threads)
                self.assertEqual(steps.count(1), report["kernels_compiled"])

    def test_a_solve_asks_for_just_its_kernels_before_it_waits_for_one(self):
        for options in ({}, {"problem": "poisson", "mesh": MESHES / "insert_tet.msh", "source": "x"}):
            with self.subTest(**options):
                result = run(backend="cpu", info=":sys", **options)
                self.assertEqual(result.returncode, 0, result.stderr)
                asking, waiting = result.stdout.split("Waited", 1)
                self.assertNotIn("Asked for kernel", waiting)
                asked = re.findall(r"Asked for kernel (\d+)", asking)
                self.assertCountEqual(re.findall(r"s for kernel (\d+)", waiting), asked)

    def test_ranks_compile_each_kernel_once_without_a_cache_to_lock(self):
        log = self.folder / "log"
        compiler = self.write("cc.sh", COUNTING.format(log=log, together=1))
        report = self.report(**SMALL, ranks=3, kernel_cc=f"sh {compiler}", kernel_cache=compiler / "no folder")
        self.assertEqual(log.read_text().count("+"), report["kernels_loaded"])
        self.assertLess(report["kernels_compiled"], report["kernels_loaded"])

    def test_no_rank_looks_for_a_kernel_by_itself(self):
        physics = {"problem": "poisson", "box": "3,3,3", "degree": 1, "qfunction": ANISOTROPIC, "pc_type": "jacobi"}
        for options in ({}, physics, {"problem": "bp1", "box": "3,3,3", "benchmark": True}):
            with self.subTest(**options):
                result = run(backend="cpu", ranks=2, info=":sys", **options)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertRegex(result.stdout, r"Shared \d+ kernels")
                self.assertNotIn("was not shared", result.stdout)


class Environment(ProgramTest):
    def seen_by_a_compiler(self, ranks, **given):
        seen = self.folder / "seen"
        compiler = self.write(
            "cc.sh", f'echo "$OPENBLAS_NUM_THREADS/$UCX_MODULES" >{seen}.$$; mv {seen}.$$ {seen}\ncc "$@"'
        )
        rest = {
            name: value for name, value in os.environ.items() if name not in ("OPENBLAS_NUM_THREADS", "UCX_MODULES")
        }
        with mock.patch.dict(os.environ, {**rest, **given}, clear=True):
            self.report(**SMALL, ranks=ranks, kernel_cc=f"sh {compiler}", kernel_cache=self.folder / "cache")
        return seen.read_text().strip()

    def test_only_a_lone_rank_goes_without_ucx_modules(self):
        self.assertEqual(self.seen_by_a_compiler(1), "1/^cuda,gda")
        self.assertEqual(self.seen_by_a_compiler(2), "1/")

    def test_the_users_variables_win(self):
        self.assertEqual(self.seen_by_a_compiler(1, OPENBLAS_NUM_THREADS="2", UCX_MODULES="all"), "2/all")
