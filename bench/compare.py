"""Time workloads beside their peers, and print a Markdown table."""

import argparse
import importlib
import warnings
from collections.abc import Iterator
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

import unnorm
from harness import OURS, WORKLOADS, Timing, Workload, measure

HEADER = (
    "| Workload | Contender | Seconds | Our lead | Target | Objective | Peak MB |\n"
    "|---|---|---|---|---|---|---|"
)


def table_rows(workload: Workload, timings: dict[str, Timing]) -> Iterator[str]:
    peers = [name for name in timings if name != OURS]
    targets = workload.target
    if not isinstance(targets, dict):
        targets = {min(peers, key=lambda name: timings[name].seconds): targets}
    for name in [OURS, *peers]:
        timing, lead, target = timings[name], "", ""
        if name != OURS:
            ratio = timing.seconds / timings[OURS].seconds
            lead = f"{ratio:.1f}×"
            if name in targets:
                target = f"{targets[name]:g}×, {'met' if ratio >= targets[name] else 'missed'}"
        title = f"{workload.name}: {workload.title}" if name == OURS else ""
        yield (
            f"| {title} | {name} | {timing.seconds:.3g} | {lead} | {target} "
            f"| {timing.objective:.7g} | {timing.megabytes:.0f} |"
        )


def main() -> None:
    for path in sorted(Path(__file__).with_name("workloads").glob("*.py")):
        importlib.import_module(f"workloads.{path.stem}")
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"any of {', '.join(sorted(WORKLOADS))}; default all"
    )
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of (3)")
    options = parser.parse_args()
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")

    warnings.simplefilter("ignore", ConvergenceWarning)
    unnorm.show_config()
    print(f"\n{HEADER}", flush=True)
    for name in options.names or sorted(WORKLOADS):
        timings = measure(WORKLOADS[name].prepare(), options.rounds)
        print("\n".join(table_rows(WORKLOADS[name], timings)), flush=True)


if __name__ == "__main__":
    main()
