"""Batch scripts: one for each count of nodes, which runs its points in turn."""

import hashlib
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from machine import Machine
from results import Launch
from study import Point, Study

RUN_POINT = """\
# point NAME COMMAND... keeps the report, the output and the exit status, and skips a point that has finished.
point() {
  local name=$1 path=$results/$1 status=0
  shift
  if [[ -f $path.json && -f $path.status && $(<"$path.status") == 0 ]]; then return; fi
  rm -f "$path.json" "$path.status"
  "$@" -json "$path.json" </dev/null >"$path.log" 2>&1 || status=$?
  echo $status >"$path.status"
  echo "$name: exit status $status"
  if ((status)); then failed=1; fi
}
failed=0
"""


@dataclass(frozen=True)
class Job:
    name: str
    script: str
    launches: list[Launch]


def plan_launch(point: Point, machine: Machine, program: Path) -> Launch:
    """Its name holds a digest of the command, so that an edited study never takes an old result for its own."""
    command = [*machine.launcher(point.ranks, program), str(program), *machine.profile.words("options"), *point.options]
    digest = hashlib.sha256(shlex.join(command).encode()).hexdigest()[:6]
    name = f"{point.series}-r{point.ranks}-{digest}" + (f"-{point.repeat}" if point.repeat > 1 else "")
    return Launch(name, point.series, point.ranks, command)


def write_script(name: str, study: Study, machine: Machine, launches: list[Launch], folder: Path) -> str:
    lines = [
        f"#!{machine.profile.text('shell', '/bin/bash')}",
        *machine.header(name, max(launch.ranks for launch in launches), study.minutes),
        f"# To start it by hand, from its folder: {shlex.join(machine.scheduler.submit)} {name}.sh",
        "",
        *machine.profile.lines("setup"),
        f"results={shlex.quote(str(folder))}",
        f"cd {shlex.quote(str(study.path.parent))} || exit  # paths in the options are relative to the study file",
        "",
        RUN_POINT,
        *(shlex.join(["point", launch.name, *launch.command]) for launch in launches),
        "exit $failed",
    ]
    return "\n".join(lines) + "\n"


def plan_jobs(study: Study, machine: Machine, program: Path, folder: Path) -> list[Job]:
    by_nodes: dict[int, list[Launch]] = {}
    for point in study.points:
        by_nodes.setdefault(machine.count_nodes(point.ranks), []).append(plan_launch(point, machine, program))
    stem = re.sub(r"[^\w-]", "_", study.path.stem)
    names = {nodes: f"{stem}-nodes{nodes}" for nodes in by_nodes}
    return [Job(names[n], write_script(names[n], study, machine, own, folder), own) for n, own in by_nodes.items()]
