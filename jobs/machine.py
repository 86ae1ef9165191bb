"""A machine's profile, and what each scheduler needs to be told."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import settings
from settings import BadInput, Section


@dataclass(frozen=True)
class Scheduler:
    submit: tuple[str, ...]
    prefix: str = ""
    directives: tuple[str, ...] = ()
    account: str = ""


SCHEDULERS = {
    "none": Scheduler(("bash",)),
    "slurm": Scheduler(
        ("sbatch",),
        "#SBATCH",
        ("--job-name={job}", "--nodes={nodes}", "--time={time}", "--output={job}.out"),
        "--account={account}",
    ),
    "pbs": Scheduler(("qsub",), "#PBS", ("-N {job}", "-l walltime={time}", "-j oe", "-o {job}.out"), "-A {account}"),
    "flux": Scheduler(
        ("flux", "batch"),
        "#flux:",
        ("--job-name={job}", "--nodes={nodes}", "--time-limit={minutes}m", "--output={job}.out"),
        "--bank={account}",
    ),
}
KEYS = (
    "scheduler",
    "ranks_per_node",
    "cpus_per_rank",
    "account",
    "queue",
    "queues",
    "shell",
    "directives",
    "setup",
    "launcher",
    "options",
)


def find_mpiexec(program: Path) -> str:
    """That of the MPI which the program was built with, if it still lies in its build folder."""
    cache = program.parent / "CMakeCache.txt"
    found = re.search(r"^MPIEXEC_EXECUTABLE:\w*=(/.*)", cache.read_text() if cache.exists() else "", re.MULTILINE)
    return found[1] if found else "mpiexec"


@dataclass(frozen=True)
class Machine:
    profile: Section
    link: Section
    scheduler: Scheduler

    def count_nodes(self, ranks: int) -> int:
        return math.ceil(ranks / self.ranks_per_node(ranks))

    def ranks_per_node(self, ranks: int) -> int:
        return self.profile.counts("ranks_per_node", str(ranks))[0]

    def choose_queue(self, nodes: int) -> dict[str, str]:
        """The first of `queues` that takes so many nodes, unless the profile names one `queue` for all jobs."""
        if self.profile.text("queue", "") or not (queues := self.profile.text("queues", "").replace(",", " ").split()):
            return {}
        for queue in queues:
            if not (parts := re.fullmatch(r"(.+):(\d+)", queue)):
                raise BadInput(f"{self.profile.path}: 'queues' takes NAME:MOST_NODES, not '{queue}'")
            if nodes <= int(parts[2]):
                return {"queue": parts[1]}
        raise BadInput(f"{self.profile.path}: none of the 'queues' takes {nodes} nodes; use fewer, or --set queue=NAME")

    def fill(self, template: str, ranks: int, **more: object) -> str:
        nodes, cpus = self.count_nodes(ranks), self.profile.counts("cpus_per_rank", "1")[0]
        fields = self.profile.values | self.choose_queue(nodes) | more
        fields |= {"ranks": ranks, "nodes": nodes, "ranks_on_node": math.ceil(ranks / nodes)}
        fields |= {"cpus_per_rank": cpus, "cpus_per_node": cpus * self.ranks_per_node(ranks)}
        try:
            return template.format_map(fields)
        except (KeyError, ValueError, IndexError) as error:
            raise BadInput(f"{self.profile.path}: cannot fill in '{template}': {error}") from None

    def launcher(self, ranks: int, program: Path) -> list[str]:
        return [self.fill(word, ranks, mpiexec=find_mpiexec(program)) for word in self.profile.words("launcher")]

    def header(self, job: str, ranks: int, minutes: int) -> list[str]:
        scheduler, time = self.scheduler, f"{minutes // 60:02}:{minutes % 60:02}:00"
        directives = [*scheduler.directives, *self.profile.lines("directives")]
        if scheduler.account and self.profile.text("account", ""):
            directives.append(scheduler.account)
        return [f"{scheduler.prefix} {self.fill(d, ranks, job=job, minutes=minutes, time=time)}" for d in directives]


def load_machine(name: str, overrides: dict[str, str]) -> Machine:
    profile, link = settings.read(settings.find(name, "machines"), "machine", "link")
    profile.values |= overrides
    profile.allow(KEYS)
    profile.text("launcher")
    return Machine(profile, link, SCHEDULERS[profile.choice("scheduler", SCHEDULERS)])
