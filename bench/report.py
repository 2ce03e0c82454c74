"""Turn the record of a run into the manual's table and chart.

`bench/run --record FILE` writes a record: a line of JSON for each workload. Where a workload
recurs, its last line counts.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt

from harness import OURS


@dataclass
class Comparison:
    """The dictionaries are by contender. `share` is our rate of arithmetic over gemm's."""

    name: str
    title: str
    seconds: dict[str, float]
    objectives: dict[str, float]
    megabytes: dict[str, float]
    share: float | None

    @property
    def peers(self) -> list[str]:
        """The fastest first."""
        return sorted(self.seconds.keys() - {OURS}, key=self.seconds.__getitem__)

    def lead(self, peer: str | None = None) -> float:
        return self.seconds[peer or self.peers[0]] / self.seconds[OURS]


Run = dict[str, Comparison]


def read(path: Path) -> Run:
    comparisons = (Comparison(**json.loads(line)) for line in path.read_text().splitlines())
    return {comparison.name: comparison for comparison in comparisons}


def times(lead: float) -> str:
    return f"{lead:.1f}×" if lead < 9.95 else f"{lead:.0f}×"


def cells(found: Comparison, with_avx2: Comparison | None) -> dict[str, str]:
    """By the columns' headings."""
    peer = found.peers[0]
    leads, shares = {"Our lead": times(found.lead())}, [found.share]
    if with_avx2:
        other = with_avx2.peers[0]
        leads["With AVX2"] = times(with_avx2.lead()) + ("" if other == peer else f" ({other})")
        shares.append(with_avx2.share)
    return {
        "Workload": f"`{found.name}`: {found.title}",
        "Seconds": f"{found.seconds[OURS]:.3g}",
        "Fastest peer": peer,
        **leads,
        "Of gemm": ", ".join(f"{share:.0%}" for share in shares if share),
        "Our objective": f"{found.objectives[OURS]:.7g}",
        "The peer's": f"{found.objectives[peer]:.7g}",
        "Peak MB": f"{found.megabytes[OURS]:.0f}",
    }


def table(run: Run, with_avx2: Run | None = None) -> Iterator[str]:
    rows = [cells(found, with_avx2 and with_avx2[name]) for name, found in run.items()]
    yield f"| {' | '.join(rows[0])} |"
    yield "|---" * len(rows[0]) + "|"
    for row in rows:
        yield f"| {' | '.join(row.values())} |"


def draw(runs: dict[str, Run], path: Path) -> None:
    """A bar for each workload of each run, starting from 1, where the times are equal."""
    first = next(iter(runs.values()))
    size = (8, 1.2 + 0.12 * (len(runs) + 0.7) * len(first))
    figure, axes = plt.subplots(figsize=size, layout="constrained")
    height = 0.85 / len(runs)
    for order, (label, run) in enumerate(runs.items()):
        leads = [run[name].lead() for name in first]
        places = [row + (order - (len(runs) - 1) / 2) * height for row in range(len(first))]
        bars = axes.barh(places, [lead - 1 for lead in leads], height, left=1, label=label)
        axes.bar_label(bars, list(map(times, leads)), padding=2, fontsize=8)
    labels = [f"{name} ({found.peers[0]})" for name, found in first.items()]
    axes.set_yticks(range(len(first)), labels, fontsize=9)
    axes.set(xscale="log", ylim=(len(first), -1), xlabel="the fastest peer's time, divided by ours")
    axes.set_xlim(min(1, axes.dataLim.x0), 2 * axes.dataLim.x1)
    axes.xaxis.set_major_formatter("{x:g}")
    if len(runs) > 1:
        axes.legend()
    figure.savefig(path, dpi=90)
    plt.close(figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, help="the record of `bench/run`")
    parser.add_argument("--avx2", type=Path, help="that of `bench/run --avx2`, to set beside it")
    parser.add_argument("--chart", type=Path, help="a picture to draw the leads in")
    options = parser.parse_args()
    runs = {"AVX-512": read(options.record)}
    if options.avx2:
        runs["AVX2"] = read(options.avx2)
    print("\n".join(table(*runs.values())))
    if options.chart:
        draw(runs, options.chart)


if __name__ == "__main__":
    main()
