"""A study's folder: what was planned, what became of each launch, and all of it as one table."""

import csv
import io
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from settings import BadInput

Row = dict[str, Any]
FINISHED = "finished"
PLAN, TABLE = "plan.json", "results.csv"
MARKED_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")  # of text that a spreadsheet would not take as it is


@dataclass(frozen=True)
class Launch:
    name: str
    series: str
    ranks: int
    command: list[str]


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(text, encoding="utf-8", newline="")
    draft.replace(path)


def save_plan(folder: Path, kind: str, launches: list[Launch]) -> None:
    write_whole(folder / PLAN, json.dumps({"kind": kind, "launches": list(map(asdict, launches))}, indent=1))


def load_plan(folder: Path) -> tuple[str, list[Launch]]:
    if not (folder / PLAN).is_file():
        raise BadInput(f"{folder} holds no study; name the folder that 'run' made")
    plan = json.loads((folder / PLAN).read_text())
    return plan["kind"], [Launch(**launch) for launch in plan["launches"]]


def inspect(folder: Path, launch: Launch) -> tuple[str, Row]:
    """The launch's state, and its report if it left one."""
    status, log, path = (folder / f"{launch.name}.{suffix}" for suffix in ("status", "log", "json"))
    try:
        report: Row = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        report = {}
    if not status.exists():
        return "queued, running or killed" if log.exists() else "not started", report
    if (code := status.read_text().strip()) != "0":
        return f"failed with exit status {code}", report
    if not report:
        return "failed with no report", report
    # Another MPI's launcher starts that many separate runs of one rank, which all succeed.
    if report["ranks"] != launch.ranks:
        return f"failed: ran on {report['ranks']} ranks, so the launcher is not of the program's MPI", report
    return FINISHED, report


def flatten(value: Any, name: str = "") -> Row:
    if isinstance(value, dict):
        return {k: v for key, part in value.items() for k, v in flatten(part, f"{name}_{key}".lstrip("_")).items()}
    return {} if isinstance(value, list) else {name: value}


def gather(folder: Path) -> list[Row]:
    """A row for each run within each launch. A launch that left nothing still gets one."""
    rows = []
    for launch in load_plan(folder)[1]:
        state, report = inspect(folder, launch)
        planned = {"point": launch.name, "series": launch.series, "status": state, "ranks": launch.ranks}
        for run in report.get("sweep") or report.get("levels") or [{}]:
            rows.append(planned | flatten(report) | flatten(run) | planned)
    return rows


def write_table(path: Path, rows: list[Row]) -> None:
    """Text that would be taken for a formula gets an apostrophe before it."""

    def mark(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.startswith(MARKED_STARTS) else value

    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: mark(value) for key, value in row.items()} for row in rows)
    write_whole(path, text.getvalue())


def read_table(path: Path) -> list[Row]:
    """The finished rows of a table, or of the one in a study's folder."""

    def convert(text: str) -> Any:
        try:
            return float(text)
        except ValueError:
            return text.removeprefix("'")

    with (path / TABLE if path.is_dir() else path).open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.get("status") == FINISHED]
    return [{key: convert(text) for key, text in row.items() if text} for row in rows]


def group(rows: list[Row], *keys: str) -> list[list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row.get(key) for key in keys), []).append(row)
    return list(groups.values())
