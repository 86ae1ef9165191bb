"""Rates and parallel efficiencies, from rows of results."""

import math
from itertools import pairwise

from results import Row, group

GOOD_EFFICIENCY = 0.8


def add_rates(row: Row) -> None:
    """A benchmark's step is one iteration; a solve's is the whole solve, so that more iterations cost efficiency."""
    row["dofs_per_rank"] = row["dofs"] / row["ranks"]
    row["step_seconds"] = row.get("cg_seconds") or row["solve_seconds"]
    row["iteration_seconds"] = row["step_seconds"] / max(row.get("iterations", 1), 1)
    row["gdofs_per_rank"] = 1e-9 * row["dofs_per_rank"] / row["step_seconds"]


def find_curves(kind: str, rows: list[Row]) -> list[list[Row]]:
    """Adds rates and efficiencies: against a curve's fewest ranks, or in a throughput study against its peak."""
    for row in rows:
        add_rates(row)
    sweep = kind == "throughput"
    curves = group(rows, "series", "degree", "ranks") if sweep else group(rows, "series")
    for curve in curves:
        curve.sort(key=lambda row: row["dofs" if sweep else "ranks"])
        base = max(row["gdofs_per_rank"] for row in curve) if sweep else curve[0]["gdofs_per_rank"]
        for row in curve:
            row["efficiency"] = row["gdofs_per_rank"] / base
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


def summarize(kind: str, curve: list[Row]) -> str:
    name, last = name_curve(kind, curve), curve[-1]
    if kind == "throughput":
        text = f"{name}: at most {max(row['gdofs_per_rank'] for row in curve):.3g} GDoF/s a rank"
    else:
        text = f"{name}: {last['efficiency']:.0%} on {last['ranks']:g} ranks, against {curve[0]['ranks']:g}"
    limit = find_limit(curve) if kind != "weak" else None
    return text + (f"; 80% at {limit:.3g} unknowns a rank" if limit else "")
