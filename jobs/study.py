"""From a study file to the launches that make it up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import settings
from settings import BadInput, Section

COMMON_KEYS = ("kind", "options", "ranks", "degrees", "minutes")
KIND_KEYS = {
    "weak": ("dofs_per_rank", "repeats"),
    "strong": ("dofs", "repeats"),
    "throughput": ("dofs_per_rank", "repeats"),
    "fixed": ("repeats",),
    "verification": (),
}


@dataclass(frozen=True)
class Point:
    series: str  # points of one series lie on one curve
    ranks: int
    options: list[str]
    repeat: int  # from 1


@dataclass(frozen=True)
class Study:
    path: Path
    kind: str
    minutes: int
    points: list[Point]


def vary(section: Section, kind: str, ranks: int) -> Iterator[tuple[list[str], list[str]]]:
    """The parts of each series' name, and the options that set its degree and size."""
    degrees = section.counts("degrees", "")
    if kind == "throughput":
        sizes = ",".join(f"{size:.12g}" for size in section.numbers("dofs_per_rank", least=1))
        sweep = ["-sweep_degrees", ",".join(map(str, degrees))] if degrees else []
        yield [], ["-benchmark", "-sweep_dofs_per_rank", sizes, *sweep]
        return
    totals = section.numbers("dofs_per_rank", least=1) if kind == "weak" else section.numbers("dofs", "", least=1)
    by_degree = [([f"p{degree}"], ["-degree", str(degree)]) for degree in degrees]
    by_size = [([f"n{n:.12g}"], ["-dofs_per_rank", f"{n if kind == 'weak' else n / ranks:.15g}"]) for n in totals]
    for degree_name, degree in by_degree or [([], [])]:
        for size_name, size in by_size or [([], [])]:
            yield degree_name + size_name, degree + size + ["-verify"] * (kind == "verification")


def load_study(name: str, overrides: dict[str, str]) -> Study:
    path = settings.find(name, "studies")
    section, cases = settings.read(path, "study", "cases")
    section.values |= overrides
    kind = section.choice("kind", KIND_KEYS)
    section.allow(COMMON_KEYS + KIND_KEYS[kind])
    for case in cases.values:
        if not re.fullmatch(r"\w[\w.-]*", case):
            raise BadInput(f"{path}: name the case '{case}' with letters, digits, dots and dashes only")
    common = section.words("options")
    points = [
        Point("-".join(filter(None, [case, *parts])) or kind, ranks, common + cases.words(case) + own, repeat)
        for repeat in range(1, section.counts("repeats", "1")[0] + 1)  # outermost, so that a slow spell hits all alike
        for ranks in sorted(section.counts("ranks", "1"))
        for case in cases.values or [""]
        for parts, own in vary(section, kind, ranks)
    ]
    return Study(path, kind, section.counts("minutes", "10")[0], points)
