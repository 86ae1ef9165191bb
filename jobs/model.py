"""Predicts the time of an unpreconditioned CG iteration on many ranks. docs/clusters.md states the formula."""

import math
from dataclasses import dataclass, fields
from itertools import pairwise

from results import Row
from settings import BadInput, Section

EXCHANGES, REDUCTIONS = 2, 2  # in an iteration


@dataclass(frozen=True)
class Link:
    latency_us: float  # of a message, and of each level of a reduction
    message_us: float  # for each neighbour
    gigabytes_per_second: float  # a rank, one way
    overhead_us: float  # an iteration: the launches and copies that only a parallel run makes
    overlap: float  # the share of the operator's time that can hide an exchange

    @staticmethod
    def read(section: Section) -> "Link":
        keys = [field.name for field in fields(Link)]
        section.allow(keys)
        section.numbers("gigabytes_per_second", least=1e-6)
        return Link(*(section.numbers(key)[0] for key in keys))


class Model:
    def __init__(self, rates: list[Row], partitions: list[Row], link: Link, degree: int) -> None:
        """From benchmarks on one rank, and any runs on several, whose times are not used."""
        rates = [row for row in rates if row["ranks"] == 1 and row["degree"] == degree and "cg_seconds" in row]
        by_size = {row["dofs"]: row for row in rates}
        if any((r["series"], r["problem"]) != (by_size[r["dofs"]]["series"], rates[0]["problem"]) for r in rates):
            raise BadInput("The rates mix several cases; give those of one")
        self.rates = [by_size[dofs] for dofs in sorted(by_size)]
        self.partitions = [row for row in partitions if row["ranks"] > 1]
        self.link = link
        if not self.rates:
            raise BadInput(f"The rates hold no finished benchmark of degree {degree} on one rank")
        if not self.partitions:
            raise BadInput("The partitions hold no finished run on several ranks")

    def interpolate(self, key: str, dofs: float) -> float:
        """A power law between measured sizes; below them the least time, and above them the last rate."""
        for small, large in pairwise(self.rates):
            if small["dofs"] <= dofs <= large["dofs"]:
                share = math.log(dofs / small["dofs"]) / math.log(large["dofs"] / small["dofs"])
                return float(small[key] * (large[key] / small[key]) ** share)
        first, last = self.rates[0], self.rates[-1]
        return float(first[key] if dofs <= first["dofs"] else last[key] * dofs / last["dofs"])

    def estimate_halo(self, ranks: int, dofs: float) -> tuple[float, float]:
        """The busiest rank's neighbours and bytes, from the next partition up, scaled as a surface."""
        wanted = min(ranks, max(row["ranks"] for row in self.partitions))
        real = min((r for r in self.partitions if r["ranks"] >= wanted), key=lambda r: (r["ranks"], -r["dofs"]))
        scale = (dofs * real["ranks"] / real["dofs"]) ** (1 - 1 / real["dim"])
        return real["per_rank_neighbors_max"], real["per_rank_halo_bytes_max"] * scale

    def predict(self, ranks: int, dofs: float) -> float:
        """Seconds an iteration, with `dofs` unknowns a rank."""
        link, seconds = self.link, self.interpolate("cg_seconds", dofs)
        if ranks == 1:
            return seconds
        neighbors, halo_bytes = self.estimate_halo(ranks, dofs)
        transfer = 1e-6 * link.latency_us + 1e-9 * halo_bytes / link.gigabytes_per_second
        hidden = link.overlap * self.interpolate("operator_seconds", dofs) / EXCHANGES
        exchange = 1e-6 * link.message_us * neighbors + max(0, transfer - hidden)
        reduction = 1e-6 * link.latency_us * math.ceil(math.log2(ranks))
        return seconds + 1e-6 * link.overhead_us + EXCHANGES * exchange + REDUCTIONS * reduction

    def predict_study(self, kind: str, sizes: list[float], most_ranks: int) -> list[Row]:
        rows = []
        for size in sizes:
            series = f"{size:.3g} unknowns" + (" a rank" if kind == "weak" else "")
            for ranks in (2**k for k in range(most_ranks.bit_length())):
                dofs = size * ranks if kind == "weak" else size
                seconds = self.predict(ranks, dofs / ranks)
                rows.append({"status": "predicted", "kind": kind, "series": series, "ranks": ranks, "dofs": dofs})
                rows[-1]["cg_seconds"] = seconds
        return rows
