"""Rates and parallel efficiencies, from rows of results."""

import math
from itertools import pairwise
from statistics import median

from results import Row, group

GOOD_EFFICIENCY = 0.8
TIMES = ("cg_seconds", "operator_seconds", "solve_seconds", "setup_seconds")


def add_rates(row: Row) -> None:
    """A benchmark's step is one iteration; a solve's is the whole solve, so that more iterations cost efficiency."""
    row["dofs_per_rank"] = row["dofs"] / row["ranks"]
    row["step_seconds"] = row.get("cg_seconds") or row["solve_seconds"]
    row["iteration_seconds"] = row["step_seconds"] / max(row.get("iterations", 1), 1)
    row["gdofs_per_rank"] = 1e-9 * row["dofs_per_rank"] / row["step_seconds"]


def merge_repeats(rows: list[Row]) -> Row:
    """The launches of one point, with their median times. Its range is that of all their solves, or batches."""
    for row in rows:
        add_rates(row)
    times = [key for key in TIMES if all(key in row for row in rows)]
    point: Row = rows[0] | {key: median(row[key] for row in rows) for key in times} | {"launches": rows}
    add_rates(point)
    point["least_seconds"] = min(row["step_seconds"] for row in rows)
    point["most_seconds"] = max(row.get("cg_timing_most_seconds") or row["step_seconds"] for row in rows)
    point["spread"] = (point["most_seconds"] - point["least_seconds"]) / point["step_seconds"]
    return point


def find_points(rows: list[Row]) -> list[Row]:
    return [merge_repeats(repeats) for repeats in group(rows, "series", "degree", "ranks", "dofs")]


def find_curves(kind: str, rows: list[Row]) -> list[list[Row]]:
    """Adds rates and efficiencies: against a curve's fewest ranks, or in a throughput study against its peak."""
    points, sweep = find_points(rows), kind == "throughput"
    curves = group(points, "series", "degree", "ranks") if sweep else group(points, "series")
    for curve in curves:
        curve.sort(key=lambda row: row["dofs" if sweep else "ranks"])
        base = max(row["gdofs_per_rank"] for row in curve) if sweep else curve[0]["gdofs_per_rank"]
        for point in curve:
            for row in point, *point["launches"]:
                row["efficiency"] = row["gdofs_per_rank"] / base
            for row in point["launches"]:
                row |= {"median_step_seconds": point["step_seconds"], "spread": point["spread"]}
    return curves


def find_limit(curve: list[Row]) -> float | None:
    """The unknowns a rank at which, as they shrink, the efficiency first falls below 80%; None if it never does."""
    for large, small in pairwise(sorted(curve, key=lambda row: -row["dofs_per_rank"])):
        if large["efficiency"] >= GOOD_EFFICIENCY > small["efficiency"]:
            share = (GOOD_EFFICIENCY - small["efficiency"]) / (large["efficiency"] - small["efficiency"])
            return float(small["dofs_per_rank"] * math.pow(large["dofs_per_rank"] / small["dofs_per_rank"], share))
    return None


def name_curve(kind: str, curve: list[Row]) -> str:
    row = curve[0]
    if kind != "throughput":
        return str(row["series"])
    case = "" if row["series"] == kind else f"{row['series']}, "
    return f"{case}degree {row['degree']:g}" + (f", {row['ranks']:g} ranks" if row["ranks"] > 1 else "")


def describe_point(point: Row) -> str:
    step = f"a solve to {point['accuracy']:g}" if "accuracy" in point else "a solve"
    return (
        f"{point['series']}, {point['ranks']:g} rank{'s' * (point['ranks'] > 1)}: "
        f"{point['gdofs_per_rank'] * point['ranks']:.4g} GDoF/s, {point['step_seconds']:.4g} s "
        f"{'an iteration' if 'cg_seconds' in point else step}, spread {point['spread']:.1%}"
        + (f", work {point['work_id']}" if "work_id" in point else "")
    )


def summarize(kind: str, curve: list[Row]) -> str:
    name, last = name_curve(kind, curve), curve[-1]
    if kind == "fixed":
        return "\n  ".join(map(describe_point, curve))
    if kind == "throughput":
        text = f"{name}: at most {max(row['gdofs_per_rank'] for row in curve):.3g} GDoF/s a rank"
    else:
        text = f"{name}: {last['efficiency']:.0%} on {last['ranks']:g} ranks, against {curve[0]['ranks']:g}"
    limit = find_limit(curve) if kind != "weak" else None
    text += f"; 80% at {limit:.3g} unknowns a rank" if limit else ""
    spread = max(point["spread"] for point in curve)
    return text + (f"; repeats spread by up to {spread:.1%}" if spread else "")
