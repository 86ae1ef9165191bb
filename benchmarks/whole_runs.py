#!/usr/bin/env python3
"""Times whole runs from launch to exit: the first with no cached kernel, and then the best of two more.

    benchmarks/whole_runs.py --only default,maxwell-file2 --phases 2 -- build/curlew
    benchmarks/whole_runs.py --only maxwell-file1 --sizes 0.044,0.022,0.0105 -- build/curlew

The rows are those of whole_runs.csv. Gmsh makes their cubes, once, from cube.geo.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
NOISE = "1+sin(9999*x*y+7777*z*x+5555*y*z)"  # so that every mode of the mesh is excited
SOURCES = {"poisson": NOISE, "maxwell": f"[{NOISE},sin(8888*x*z+6666*y),sin(7777*y*z+5555*x)]"}
HEADER = "| Case | Cells | Unknowns | Iterations | Solve, s | Run, s | First run, s | Peer, s | Host, GB | GPU, GB |"


@dataclass(frozen=True)
class Run:
    seconds: float
    report: dict[str, Any]


def call(command: list[str], **environment: str) -> None:
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")


def make_cube(size: str, folder: Path) -> Path:
    path = folder / f"cube_{size}.msh"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        options = ["-3", "-bin", "-format", "msh41", "-setnumber", "h", size]
        call(["gmsh", *options, str(HERE / "cube.geo"), "-o", str(draft)])
        draft.rename(path)
    return path


def time_run(command: list[str], folder: str) -> Run:
    """CUDA's own cache would hide the cost of a first run."""
    path, start = Path(folder) / "report.json", time.monotonic()
    call([*command, "-kernel_cache", folder, "-json", str(path)], CUDA_CACHE_DISABLE="1")
    return Run(time.monotonic() - start, json.loads(path.read_text()))


def list_phases(phases: list[dict[str, Any]], depth: int, indent: str = "") -> Iterator[tuple[str, float]]:
    for phase in phases if depth else []:
        yield indent + phase["name"], phase["seconds"]
        yield from list_phases(phase["phases"], depth - 1, indent + "  ")


def describe_phases(name: str, run: Run, depth: int) -> str:
    report = run.report
    rows = [
        *list_phases(report["phases"], depth),
        ("the rest", report["run_seconds"] - sum(phase["seconds"] for phase in report["phases"])),
        ("launching and leaving", run.seconds - report["run_seconds"]),
    ]
    return "\n".join(["", name, *(f"  {phase:50}{seconds:8.3f}" for phase, seconds in rows if seconds >= 5e-4)])


def describe(name: str, first: Run, warm: Run, peer: str) -> str:
    """A line of the table."""
    report = warm.report
    counts = (f"{report[key]:,}" for key in ("cells", "dofs", "iterations"))
    times = (f"{report['solve_seconds']:.3f}", f"{warm.seconds:.2f}", f"{first.seconds:.2f}", peer)
    memories = report["per_rank"]["peak_memory_bytes"]["max"], report.get("gpu_memory_bytes")
    gigabytes = (f"{1e-9 * memory:.2f}" if memory else "" for memory in memories)
    return f"| {' | '.join([name, *counts, *times, *gigabytes])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="names of rows, separated by commas")
    parser.add_argument("--sizes", default="", help="run each row that has a cube with these cell sizes instead")
    parser.add_argument("--phases", type=int, default=1, metavar="DEPTH", help="of the warm runs' tables (1)")
    parser.add_argument("--meshes", type=Path, default=HERE.parent / "build" / "cubes", help="where cubes are kept")
    parser.add_argument("launcher", nargs="+", help="the command that starts curlew")
    arguments = parser.parse_args()
    rows = {row["name"]: row for row in csv.DictReader((HERE / "whole_runs.csv").read_text().splitlines())}
    names = arguments.only.split(",") if arguments.only else list(rows)
    if not set(names) <= set(rows):
        parser.error(f"--only takes some of {','.join(rows)}")

    tables = []
    print(HEADER)
    print("|---" * (HEADER.count("|") - 1) + "|")
    for row in (rows[name] for name in names):
        command = [*arguments.launcher, *row["options"].split()]
        command += ["-problem", row["problem"], "-source", SOURCES[row["problem"]]] if row["problem"] else []
        for size in arguments.sizes.split(",") if arguments.sizes and row["cube"] else [row["cube"]]:
            mesh = ["-mesh", str(make_cube(size, arguments.meshes))] if size else []
            with tempfile.TemporaryDirectory() as folder:
                first, *later = (time_run(command + mesh, folder) for _ in range(3))
            warm = min(later, key=lambda run: run.seconds)
            name, peer = (row["name"], row["peer_run"]) if size == row["cube"] else (f"{row['name']}, h = {size}", "")
            print(describe(name, first, warm, peer), flush=True)
            tables += [describe_phases(name, warm, arguments.phases)] if arguments.phases else []
    print(*tables, sep="\n")


if __name__ == "__main__":
    main()
