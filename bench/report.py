"""Turn the records of two runs, with AVX-512 and with AVX2, into the manual's table and chart.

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


def table(run: Run, with_avx2: Run) -> Iterator[str]:
    yield (
        "| Workload | Seconds | Fastest peer | Our lead | With AVX2 | Of gemm "
        "| Objective, ours and the peer's | Peak MB |"
    )
    yield "|---" * 8 + "|"
    for name, found in run.items():
        peer, other = found.peers[0], with_avx2[name]
        cells = [
            f"`{name}`: {found.title}",
            f"{found.seconds[OURS]:.3g}",
            peer,
            times(found.lead()),
            times(other.lead()) + ("" if other.peers[0] == peer else f" ({other.peers[0]})"),
            f"{found.share:.0%}, {other.share:.0%}" if found.share else "",
            f"{found.objectives[OURS]:.7g}, {found.objectives[peer]:.7g}",
            f"{found.megabytes[OURS]:.0f}",
        ]
        yield f"| {' | '.join(cells)} |"


def draw(runs: dict[str, Run], path: Path) -> None:
    """A bar for each workload of each run, starting from 1, where the times are equal."""
    first = next(iter(runs.values()))
    size = (8, 1.2 + 0.14 * (len(runs) + 0.5) * len(first))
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
    parser.add_argument("avx512", type=Path, help="the record of `bench/run`")
    parser.add_argument("avx2", type=Path, help="the record of `bench/run --avx2`")
    parser.add_argument("--chart", type=Path, help="a picture to draw the leads in")
    options = parser.parse_args()
    runs = {"AVX-512": read(options.avx512), "AVX2": read(options.avx2)}
    print("\n".join(table(*runs.values())))
    if options.chart:
        draw(runs, options.chart)


if __name__ == "__main__":
    main()
