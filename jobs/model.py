"""Predicts the time of a CG iteration or of a solve on many ranks. docs/clusters.md states the formula."""

import math
from dataclasses import dataclass, fields
from itertools import pairwise

from results import Row
from scaling import find_points
from settings import BadInput, Section

PLAIN_EXCHANGES, PLAIN_REDUCTIONS = 2, 2  # in an iteration without a preconditioner


@dataclass(frozen=True)
class Link:
    latency_us: float  # of a message, and of each level of a reduction
    message_us: float  # for each neighbour
    gigabytes_per_second: float  # a rank, one way
    overlap: float  # the share of the operator's time that can hide an exchange
    overhead_us: float | None  # an iteration; assumed in place of the loopback runs' cost

    @staticmethod
    def read(section: Section) -> "Link":
        *keys, optional = (field.name for field in fields(Link))
        section.allow([*keys, optional])
        section.numbers("gigabytes_per_second", least=1e-6)
        figures = {key: section.numbers(key)[0] for key in keys}
        return Link(**figures, overhead_us=next(iter(section.numbers(optional, "")), None))


def is_loopback(row: Row) -> bool:
    return bool(row.get("transport_loopback"))


def sort_by_size(rows: list[Row], what: str) -> list[Row]:
    """One point for each size, from runs of one case on one rank."""
    points = sorted(find_points([row for row in rows if row["ranks"] == 1]), key=lambda point: point["dofs"])
    if len({p["dofs"] for p in points}) < len(points) or len({(p["problem"], p.get("pc")) for p in points}) > 1:
        raise BadInput(f"The {what} mix several cases; give those of one")
    return points


def interpolate(points: list[Row], key: str, dofs: float, growth: float = 0) -> float:
    """A power law between measured sizes; below them the first value, and above them this power of the size."""
    for small, large in pairwise(points):
        if small["dofs"] <= dofs <= large["dofs"]:
            share = math.log(dofs / small["dofs"]) / math.log(large["dofs"] / small["dofs"])
            return float(small[key] ** (1 - share) * large[key] ** share)
    first, last = points[0], points[-1]
    return float(first[key] if dofs <= first["dofs"] else last[key] * (dofs / last["dofs"]) ** growth)


class Model:
    def __init__(self, rates: list[Row], partitions: list[Row], loopback: list[Row] | None, link: Link, degree: int):
        """From benchmarks or solves on one rank, and any runs on several, whose times are not used."""
        self.link = link
        rates = [row for row in rates if row["degree"] == degree and not is_loopback(row)]
        self.solves = not any("cg_seconds" in row for row in rates)
        self.rates = sort_by_size([row for row in rates if ("cg_seconds" not in row) == self.solves], "rates")
        self.partitions = [row for row in partitions if row["ranks"] > 1]
        if not self.rates:
            raise BadInput(f"The rates hold no finished run of degree {degree} on one rank")
        if not self.partitions:
            raise BadInput("The partitions hold no finished run on several ranks")
        self.multigrid = self.rates[0].get("pc") == "curlewmg"
        if self.solves and not self.multigrid:
            raise BadInput("The model covers solves only with multigrid, whose iterations do not grow with the ranks")
        if self.multigrid and loopback is None:
            raise BadInput("Multigrid needs --loopback, whose runs count its exchanges; see the study loopback-solve")
        self.loops = [] if loopback is None else self.pair([row for row in loopback if self.covers(row)])

    def covers(self, row: Row) -> bool:
        alike = all(row.get(key) == self.rates[0].get(key) for key in ("problem", "degree", "pc"))
        return alike and ("cg_seconds" not in row) == self.solves

    @staticmethod
    def pair(rows: list[Row]) -> list[Row]:
        """The loopback points, each with what its iteration takes more than the plain one of its size."""
        plain = {p["dofs"]: p for p in sort_by_size([row for row in rows if not is_loopback(row)], "plain runs")}
        loops = [p for p in sort_by_size(list(filter(is_loopback, rows)), "loopback runs") if p["dofs"] in plain]
        if not loops:
            raise BadInput("--loopback needs the rates' problem, degree and solver at one size with and without it")
        for loop in loops:
            loop["path_seconds"] = max(0, loop["iteration_seconds"] - plain[loop["dofs"]]["iteration_seconds"])
        return loops

    def describe_path(self) -> str:
        if self.loops:
            costs = sorted(1e6 * loop["path_seconds"] for loop in self.loops)
            return f"the parallel path costs {costs[0]:.0f} to {costs[-1]:.0f} us an iteration, measured by loopback"
        if self.link.overhead_us is None:
            return "the parallel path's own cost is LEFT OUT; give --loopback"
        return f"the parallel path is assumed to cost {self.link.overhead_us:g} us an iteration"

    def estimate_halo(self, ranks: float, dofs: float) -> tuple[float, float]:
        """The busiest rank's neighbours and bytes, from the next partition up, scaled as a surface."""
        wanted = min(ranks, max(row["ranks"] for row in self.partitions))
        real = min((r for r in self.partitions if r["ranks"] >= wanted), key=lambda r: (r["ranks"], -r["dofs"]))
        scale = (dofs * real["ranks"] / real["dofs"]) ** (1 - 1 / real["dim"])
        return real["per_rank_neighbors_max"], real["per_rank_halo_bytes_max"] * scale

    def predict_communication(self, ranks: int, dofs: float) -> float:
        """What several ranks add to the seconds of an iteration."""
        link, surface = self.link, 1 - 1 / self.rates[0]["dim"]
        neighbors, halo_bytes = self.estimate_halo(ranks, dofs)
        exchanges, reductions, path = float(PLAIN_EXCHANGES), float(PLAIN_REDUCTIONS), 1e-6 * (link.overhead_us or 0)
        if self.loops:
            exchanges = interpolate(self.loops, "transport_exchanges", dofs)
            reductions = interpolate(self.loops, "transport_reductions", dofs)
            path = interpolate(self.loops, "path_seconds", dofs, surface)
        if self.multigrid:
            # A loopback has neighbours on all sides. Most levels are too small to hide an exchange, and the last is
            # gathered from all ranks.
            share = halo_bytes / self.estimate_halo(math.inf, dofs)[1]
            halo_bytes = share * interpolate(self.loops, "transport_bytes", dofs, surface) / exchanges
            reductions, hidden = reductions + 1, 0.0
        else:
            hidden = link.overlap * interpolate(self.rates, "operator_seconds", dofs, 1) / exchanges
        transfer = 1e-6 * link.latency_us + 1e-9 * halo_bytes / link.gigabytes_per_second
        exchange = 1e-6 * link.message_us * neighbors + max(0, transfer - hidden)
        reduction = 1e-6 * link.latency_us * math.ceil(math.log2(ranks))
        return path + exchanges * exchange + reductions * reduction

    def count_iterations(self, dofs: float) -> float:
        return interpolate(self.rates, "iterations", dofs) if self.solves else 1

    def predict(self, ranks: int, dofs: float) -> float:
        """Seconds a benchmark's iteration or a whole solve, with `dofs` unknowns a rank."""
        alone = interpolate(self.rates, "step_seconds", dofs, 1)
        return alone + (self.count_iterations(dofs) * self.predict_communication(ranks, dofs) if ranks > 1 else 0)

    def predict_study(self, kind: str, sizes: list[float], most_ranks: int) -> list[Row]:
        rows = []
        for size in sizes:
            series = f"{size:.3g} unknowns" + (" a rank" if kind == "weak" else "")
            for ranks in (2**k for k in range(most_ranks.bit_length())):
                dofs = size * ranks if kind == "weak" else size
                row: Row = {"status": "predicted", "kind": kind, "series": series, "ranks": ranks, "dofs": dofs}
                row["solve_seconds" if self.solves else "cg_seconds"] = self.predict(ranks, dofs / ranks)
                rows.append(row | ({"iterations": self.count_iterations(dofs / ranks)} if self.solves else {}))
        return rows
