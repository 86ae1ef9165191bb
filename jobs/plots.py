"""The plots of a study. Only this file needs matplotlib."""

import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from results import Row
from scaling import GOOD_EFFICIENCY, find_limit, name_curve

LABELS = {
    "dofs_per_rank": "unknowns a rank",
    "iteration_seconds": "seconds an iteration",
    "gdofs_per_rank": "GDoF/s a rank",
    "efficiency": "parallel efficiency",
    "ranks": "ranks",
}
REFERENCE = {"color": "0.45", "linestyle": ":", "linewidth": 1}


def measure_bars(points: list[Row], key: str) -> list[list[float]]:
    """How far below and above each rate or efficiency its slowest and fastest repeats lie."""
    return [
        [abs(p[key] * (p["step_seconds"] / p[end] - 1)) for p in points] for end in ("most_seconds", "least_seconds")
    ]


def draw_curves(axes: Any, kind: str, curves: list[list[Row]], x: str, y: str) -> None:
    for curve in curves:
        label = name_curve(kind, curve)
        limit = find_limit(curve) if (x, y) == ("dofs_per_rank", "efficiency") else None
        label += f": 80% at {limit:.2g}" if limit else ""
        xs, ys = [row[x] for row in curve], [row[y] for row in curve]
        (line,) = axes.plot(xs, ys, "o-", markersize=4, label=label)
        if any(row["spread"] for row in curve):
            axes.errorbar(xs, ys, measure_bars(curve, y), fmt="none", color=line.get_color(), capsize=3, linewidth=1)
        if limit:
            axes.plot([limit, limit], [0, GOOD_EFFICIENCY], **(REFERENCE | {"color": line.get_color()}))
    axes.set(xscale="log", xlabel=LABELS[x], ylabel=LABELS[y])
    axes.set_ylim(
        0, 1.08 * max(row[y] * row["step_seconds"] / row["least_seconds"] for curve in curves for row in curve)
    )
    axes.grid(alpha=0.25)
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axes.xaxis.set_major_formatter("{x:.0e}")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    if x == "ranks":
        counts = sorted({int(row[x]) for curve in curves for row in curve})
        axes.set_xticks(counts, list(map(str, counts)), fontsize=7)
        axes.minorticks_off()
    if y == "efficiency":
        axes.axhline(GOOD_EFFICIENCY, **REFERENCE)
    axes.legend(fontsize=8)


def plot_pair(path: Path, title: str, kind: str, curves: list[list[Row]], *panels: tuple[str, str]) -> Path:
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, (x, y) in zip(figure.subplots(1, 2), panels, strict=True):
        draw_curves(axes, kind, curves, x, y)
    figure.savefig(path, dpi=100)
    return path


def plot_scaling(folder: Path, title: str, kind: str, curves: list[list[Row]]) -> list[Path]:
    rate, efficiency = "gdofs_per_rank", ("ranks", "efficiency")
    paths = []
    if kind != "weak":
        panels = ("dofs_per_rank", rate), ("iteration_seconds", rate)
        paths.append(plot_pair(folder / f"{kind}_rates.png", title, kind, curves, *panels))
    if kind != "throughput":
        second = ("ranks", rate) if kind == "weak" else ("dofs_per_rank", "efficiency")
        paths.append(plot_pair(folder / f"{kind}_efficiency.png", title, kind, curves, efficiency, second))
    return paths


def plot_fixed(folder: Path, title: str, curves: list[list[Row]]) -> list[Path]:
    """Iterations and whole solves each get a panel, since their rates are far apart."""
    points = [point for curve in curves for point in curve]
    iterations, solves = [p for p in points if "cg_seconds" in p], [p for p in points if "cg_seconds" not in p]
    panels = [(step, own) for step, own in (("an iteration", iterations), ("a solve", solves)) if own]
    figure = Figure(figsize=(10, 1.5 + 0.35 * max(len(iterations), len(solves))), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, (step, own) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        names = [f"{p['series']}, {p['ranks']:g} rank{'s' * (p['ranks'] > 1)}" for p in own]
        axes.barh(names, [p["gdofs_per_rank"] for p in own], xerr=measure_bars(own, "gdofs_per_rank"), capsize=3)
        axes.set(xlabel=f"{LABELS['gdofs_per_rank']}, of {step}")
        axes.invert_yaxis()
    figure.savefig(folder / "fixed_rates.png", dpi=100)
    return [folder / "fixed_rates.png"]


def draw_errors(axes: Any, levels: list[Row]) -> None:
    for norm, label, color in ("l2", "L2", "C0"), ("energy", "energy", "C1"):
        if not (known := [row for row in levels if row.get(f"{norm}_error")]):
            continue
        h, errors = [row["h"] for row in known], [row[f"{norm}_error"] for row in known]
        order = known[-1][f"expected_{norm}_order"]
        axes.loglog(h, errors, "o-", markersize=4, color=color, label=f"{label}, slope {order}")
        axes.loglog(h, [0.6 * errors[-1] * (width / h[-1]) ** order for width in h], ":", color=color, lw=1)
        axes.set_xticks(h, [f"{width:.2g}" for width in h])
        axes.legend(fontsize=8, loc="lower right")
    low, high = map(math.log10, axes.get_ylim()) if axes.lines else (0, 1)
    axes.set_ylim(10.0 ** math.floor(low), 10.0 ** math.ceil(high))
    axes.minorticks_off()
    axes.set_title(levels[0]["series"] + ("" if levels[0].get("verified") else " (FAILED)"), fontsize=10)


def plot_errors(folder: Path, cases: list[list[Row]]) -> list[Path]:
    columns = min(len(cases), 4)
    lines = math.ceil(len(cases) / columns)
    figure = Figure(figsize=(1 + 2.6 * columns, 0.5 + 2.2 * lines), layout="constrained")
    for index, levels in enumerate(cases):
        draw_errors(figure.add_subplot(lines, columns, index + 1), levels)
    figure.supxlabel("h (dotted: the theoretical slopes)")
    figure.supylabel("relative error")
    figure.savefig(folder / "convergence.png", dpi=90)
    return [folder / "convergence.png"]
