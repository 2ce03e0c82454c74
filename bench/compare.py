"""Time workloads beside their peers, and print a Markdown table."""

import argparse
import importlib
import json
import warnings
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

import unnorm
from harness import OURS, WORKLOADS, Workload, measure, parse_names, product_rate
from report import Comparison, draw

HEADER = (
    "| Workload | Contender | Seconds | Our lead | Objective | Of gemm | Peak MB |\n"
    "|---|---|---|---|---|---|---|"
)


def compare(workload: Workload, n_rounds: int) -> Comparison:
    timings = measure(workload.prepare(), n_rounds)
    rate = workload.flops and workload.flops / timings[OURS].seconds
    return Comparison(
        workload.name,
        workload.title,
        seconds={name: timing.seconds for name, timing in timings.items()},
        objectives={name: timing.objective for name, timing in timings.items()},
        megabytes={name: timing.megabytes for name, timing in timings.items()},
        share=rate and rate / product_rate(workload.dtype),
    )


def table_rows(found: Comparison) -> Iterator[str]:
    share = f"{found.share:.0%}" if found.share else ""
    yield (
        f"| `{found.name}`: {found.title} | {OURS} | {found.seconds[OURS]:.3g} | "
        f"| {found.objectives[OURS]:.7g} | {share} | {found.megabytes[OURS]:.0f} |"
    )
    for peer in found.peers:
        yield (
            f"| | {peer} | {found.seconds[peer]:.3g} | {found.lead(peer):.1f}× "
            f"| {found.objectives[peer]:.7g} | | {found.megabytes[peer]:.0f} |"
        )


def main() -> None:
    for path in sorted(Path(__file__).with_name("workloads").glob("*.py")):
        importlib.import_module(f"workloads.{path.stem}")
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of (3)")
    parser.add_argument("--chart", type=Path, help="a picture to draw the leads in")
    parser.add_argument("--record", type=Path, help="a file to add the figures to, for report.py")
    options = parse_names(parser, sorted(WORKLOADS))

    warnings.simplefilter("ignore", ConvergenceWarning)
    unnorm.show_config()
    print(f"\n{HEADER}", flush=True)
    run = {}
    for name in options.names:
        run[name] = compare(WORKLOADS[name], options.rounds)
        print("\n".join(table_rows(run[name])), flush=True)
        if options.record:
            with options.record.open("a") as record:
                print(json.dumps(asdict(run[name])), file=record)
        if options.chart:
            draw({"": run}, options.chart)


if __name__ == "__main__":
    main()
