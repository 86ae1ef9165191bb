"""Full disks, kills and crashes, and names from meshes that could break a file's format."""

import os
import resource
import signal
import subprocess
import time
from xml.etree import ElementTree

from harness import MESHES, ProgramTest, command_for, run

SMALL = {"problem": "poisson", "box": "2,2", "backend": "cpu", "pc_type": "jacobi"}
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


class Faults(ProgramTest):
    def contents(self, pattern="*"):
        return {path.name: path.read_bytes() for path in self.folder.glob(pattern) if path.is_file()}

    def run_out_of_room(self, most_bytes, action, **options):
        """MPI needs large files to start, so the limit comes while the program waits to read its physics."""
        physics = self.folder / "physics.h"
        os.mkfifo(physics)
        command = command_for(**SMALL, source=1, qfunction=physics, **options)
        process = subprocess.Popen(command, **PIPES, preexec_fn=lambda: signal.signal(signal.SIGXFSZ, action))
        with physics.open("w") as pipe:
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
            resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
            pipe.write("QFUNCTION Mass(real u, real v[1]) { v[0] = u; }")
        errors = process.communicate(timeout=600)[1]
        physics.unlink()
        return process.returncode, errors

    def test_a_full_disk_or_a_kill_leaves_the_earlier_report(self):
        # These make the report longer than a kernel, which must still load.
        options = {"json": self.write("report.json", "earlier"), "probe": ";".join(["0.3,0.3"] * 1000)}
        status, errors = self.run_out_of_room(100_000, signal.SIG_IGN, **options)
        self.assertEqual((status, self.contents()), (2, {"report.json": b"earlier"}), errors)
        self.assertIn("Cannot write", errors)
        status, errors = self.run_out_of_room(100_000, signal.SIG_DFL, **options)
        self.assertEqual((status, self.contents("*.json")), (-signal.SIGXFSZ, {"report.json": b"earlier"}), errors)

    def test_a_full_disk_on_one_rank_leaves_all_earlier_pieces(self):
        options = {**SMALL, "ksp_rtol": 0.9, "output": self.folder / "out.pvtu"}
        self.assertEqual(run(**options, ranks=2).returncode, 0)
        before = self.contents()
        command = command_for(**{**options, "box": "300,300"})
        limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 32768; exec "$@"', "sh", *command]  # in blocks of 512 bytes
        result = subprocess.run([os.environ["MPIEXEC"], "-n", "1", *command, ":", "-n", "1", *limited], **PIPES)
        self.assertEqual((result.returncode, result.stderr.count("Cannot write")), (2, 1), result.stderr)
        self.assertEqual(self.contents(), before)

    def test_a_kill_while_writing_leaves_the_earlier_fields(self):
        for name in ("out.vtu", "out.pvtu"):
            options = {**SMALL, "ksp_rtol": 0.9, "output": self.folder / name}
            self.assertEqual(run(**options).returncode, 0)
            before = self.contents("*vtu")
            process = subprocess.Popen(command_for(**{**options, "box": "300,300"}), **PIPES)
            while process.poll() is None and not self.is_writing(process):
                time.sleep(0.001)
            process.kill()
            process.communicate()
            self.assertEqual((process.returncode, self.contents("*vtu")), (-signal.SIGKILL, before))

    def is_writing(self, process):
        try:
            return any(path.stat().st_size > 1 for path in self.folder.glob(f"*.{process.pid}.part"))
        except FileNotFoundError:  # the trial of the path, at the start
            return False

    def test_a_cache_with_no_room_keeps_no_part_of_an_entry(self):
        # An entry holds the source and the binary, so it is longer than either.
        whole, short = self.folder / "whole", self.folder / "short"
        self.assertEqual(self.run_out_of_room(1 << 30, signal.SIG_IGN, kernel_cache=whole)[0], 0)
        entries = self.contents("whole/*")
        largest = max(entries, key=lambda name: len(entries[name]))
        status, errors = self.run_out_of_room(len(entries[largest]) - 1, signal.SIG_IGN, kernel_cache=short)
        self.assertEqual(status, 0, errors)
        self.assertEqual(set(self.contents("short/*")), set(entries) - {largest})

    def test_a_crash_on_one_rank_ends_all(self):
        body = "v[0] = u; if (x[0] > 0.9) __builtin_trap();"
        path = self.write("crash.h", f"QFUNCTION Crash(real u, const real x[DIM], real v[1]) {{ {body} }}")
        result = run(**{**SMALL, "box": "6,1"}, qfunction=path, source=1, json=self.folder / "report.json", ranks=3)
        self.assertNotIn(result.returncode, (0, 2))
        self.assertEqual(list(self.contents()), ["crash.h"])

    def test_a_closed_or_full_stdout_gives_no_trace(self):
        process = subprocess.Popen(command_for(**SMALL), **PIPES)
        process.stdout.close()
        self.assertNotIn("PETSC ERROR", process.communicate()[1])
        with open("/dev/full", "w") as full:
            result = subprocess.run(command_for(**SMALL), **{**PIPES, "stdout": full})
        self.assertEqual(result.returncode, 2)
        self.assertIn("curlew: Cannot write", result.stderr)


class Names(ProgramTest):
    def solve(self, name):
        """Gives a region's entry in the report, and the names in the XML of the fields."""
        mesh, index = self.folder / "named.msh", self.folder / "out.pvtu"
        mesh.write_bytes((MESHES / "groups.msh").read_bytes().replace(b"left half", name))
        report = self.report(problem="poisson", mesh=mesh, source=1, output=index)
        names = [array.get("Name") for array in ElementTree.parse(index).iterfind(".//FieldData/*")]
        return next(region for region in report["regions"] if region["number"] == 1), names

    def test_markup_stays_text(self):
        for name in ("=1+1, 'b' \\n <c d='e'/> &amp; ]]> $(f) `g` %s%n µ", 'pipe 2" "wide"'):
            region, names = self.solve(name.encode())
            self.assertEqual(region["name"], name)
            self.assertIn(name, names)

    def test_a_name_that_a_format_cannot_hold_is_left_out(self):
        plain = len(self.solve(b"plain")[1])
        for name, in_json in ((b"caf\xe9", None), (b"a\x01b", "a\x01b")):
            region, names = self.solve(name)
            self.assertEqual((region.get("name"), len(names)), (in_json, plain - 1))
