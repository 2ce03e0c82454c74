"""Time workloads beside their peers, and print a Markdown table."""

import argparse
import importlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.exceptions import ConvergenceWarning

import unnorm
from harness import OURS, WORKLOADS, Timing, Workload, measure, parse_names, product_rate

HEADER = (
    "| Workload | Contender | Seconds | Our lead | Objective | Of gemm | Peak MB |\n"
    "|---|---|---|---|---|---|---|"
)


def leads_of(timings: dict[str, Timing]) -> dict[str, float]:
    """Each peer's time, divided by ours."""
    ours = timings[OURS].seconds
    return {name: peer.seconds / ours for name, peer in timings.items() if name != OURS}


def table_rows(workload: Workload, timings: dict[str, Timing]) -> Iterator[str]:
    ours, share = timings[OURS], ""
    if workload.flops:
        share = f"{workload.flops / ours.seconds / product_rate(workload.dtype):.0%}"
    yield (
        f"| `{workload.name}`: {workload.title} | {OURS} | {ours.seconds:.3g} | "
        f"| {ours.objective:.7g} | {share} | {ours.megabytes:.0f} |"
    )
    for name, lead in leads_of(timings).items():
        peer = timings[name]
        yield (
            f"| | {name} | {peer.seconds:.3g} | {lead:.1f}× "
            f"| {peer.objective:.7g} | | {peer.megabytes:.0f} |"
        )


def draw(leads: dict[str, dict[str, float]], path: Path) -> None:
    """A bar for each peer of each workload, starting from 1, where the times are equal."""
    bars = [(name, peer, lead) for name, peers in leads.items() for peer, lead in peers.items()]
    figure, axes = plt.subplots(figsize=(8, 1 + 0.22 * len(bars)), layout="constrained")
    for place, (_, peer, lead) in enumerate(bars):
        axes.barh(place, lead - 1, left=1, color="C0")
        axes.text(1.05 * max(lead, 1), place, f"{lead:.1f}× {peer}", va="center", fontsize=9)
    names, found = [bar[0] for bar in bars], [bar[2] for bar in bars]
    axes.set_yticks([names.index(name) for name in leads], list(leads))
    axes.set(xscale="log", xlim=(min(1, *found), 20 * max(1, *found)), ylim=(len(bars), -1))
    axes.set_xlabel("the peer's time, divided by ours")
    axes.xaxis.set_major_formatter("{x:g}")
    figure.savefig(path, dpi=90)
    plt.close(figure)


def main() -> None:
    for path in sorted(Path(__file__).with_name("workloads").glob("*.py")):
        importlib.import_module(f"workloads.{path.stem}")
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of (3)")
    parser.add_argument("--chart", type=Path, help="a picture to draw the leads in")
    options = parse_names(parser, sorted(WORKLOADS))

    warnings.simplefilter("ignore", ConvergenceWarning)
    unnorm.show_config()
    print(f"\n{HEADER}", flush=True)
    leads = {}
    for name in options.names:
        workload = WORKLOADS[name]
        timings = measure(workload.prepare(), options.rounds)
        print("\n".join(table_rows(workload, timings)), flush=True)
        leads[name] = leads_of(timings)
        if options.chart:
            draw(leads, options.chart)


if __name__ == "__main__":
    main()
