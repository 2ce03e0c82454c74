"""Time workloads beside their peers, and print a Markdown table."""

import argparse
import importlib
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.exceptions import ConvergenceWarning

import unnorm
from harness import OURS, WORKLOADS, Timing, Workload, measure, product_rate

HEADER = (
    "| Workload | Contender | Seconds | Our lead | Target | Objective | Of gemm | Peak MB |\n"
    "|---|---|---|---|---|---|---|---|"
)

#: By label, our lead and its target.
Leads = dict[str, tuple[float, float]]


def leads_of(workload: Workload, timings: dict[str, Timing]) -> Leads:
    """For each peer that has a target."""
    targets = workload.target
    if not isinstance(targets, dict):
        targets = {min(timings.keys() - {OURS}, key=lambda name: timings[name].seconds): targets}
    ours = timings[OURS].seconds
    return {name: (timings[name].seconds / ours, target) for name, target in targets.items()}


def table_rows(workload: Workload, timings: dict[str, Timing]) -> Iterator[str]:
    ours, share, leads = timings[OURS], "", leads_of(workload, timings)
    if workload.flops:
        rate = product_rate(np.float32 if workload.name.endswith("f") else np.float64)
        share = f"{workload.flops / ours.seconds / rate:.0%}"
    yield (
        f"| **{workload.name}**: {workload.title} | {OURS} | {ours.seconds:.3g} | | "
        f"| {ours.objective:.7g} | {share} | {ours.megabytes:.0f} |"
    )
    for name, peer in timings.items():
        if name == OURS:
            continue
        lead, target = leads.get(name, (peer.seconds / ours.seconds, None))
        verdict = f"{target:g}×, {'met' if lead >= target else '**missed**'}" if target else ""
        yield (
            f"| | {name} | {peer.seconds:.3g} | {lead:.1f}× | {verdict} "
            f"| {peer.objective:.7g} | | {peer.megabytes:.0f} |"
        )


def draw(leads: Leads, path: Path) -> None:
    labels, (found, targets) = list(leads), np.transpose(list(leads.values()))
    figure, axes = plt.subplots(figsize=(7, 1 + 0.25 * len(labels)), layout="constrained")
    axes.barh(labels, found - 1, left=1, color=np.where(found >= targets, "C0", "C1"))
    axes.plot(targets, labels, "k|", markersize=12, label="target")
    axes.set(xscale="log", xlim=(1, None), xlabel="times as fast as the peer (orange: missed)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.legend()
    figure.savefig(path, dpi=90)
    plt.close(figure)


def in_order(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(3), name))


def main() -> None:
    for path in sorted(Path(__file__).with_name("workloads").glob("*.py")):
        importlib.import_module(f"workloads.{path.stem}")
    everything = in_order(list(WORKLOADS))
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(everything)}; default all")
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of (3)")
    parser.add_argument("--chart", type=Path, help="a picture to draw the leads in")
    options = parser.parse_args()
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")

    warnings.simplefilter("ignore", ConvergenceWarning)
    unnorm.show_config()
    print(f"\n{HEADER}", flush=True)
    leads: Leads = {}
    for name in options.names or everything:
        workload = WORKLOADS[name]
        timings = measure(workload.prepare(), options.rounds)
        print("\n".join(table_rows(workload, timings)), flush=True)
        leads |= {f"{name}, {peer}": lead for peer, lead in leads_of(workload, timings).items()}
        if options.chart:
            draw(leads, options.chart)


if __name__ == "__main__":
    main()
