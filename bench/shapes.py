"""Time each model that has a peer beside that peer, over shapes of every kind.

Prints a Markdown table of the fastest peer's time over ours, and fails if any ratio is below 1.
`shape_cases.py` defines the cases. Where the two sides stop by different rules, `fit` is timed to
the peer's objective, and the last column, which cannot fail, has our defaults in its place.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from shape_cases import CASES, Case, InR

METHODS = ("fit", "score_samples", "predict", "predict_proba", "transform", "inverse_transform")

#: Objectives that differ by less than this share are the same.
SAME_OBJECTIVE = 1e-6

#: A lead below this is timed in several rounds, since a noisy machine can make or hide it.
CLOSE_LEAD, N_CLOSE_ROUNDS = 2, 5

Clock = Callable[[], float]


def wait_until_idle() -> None:
    """The other side's threads may spin for a while after their work."""
    for _ in range(10):
        start = time.process_time()
        time.sleep(0.02)
        if time.process_time() - start < 0.002:
            return


def seconds(model: Any, method: str, X: Any, clock: Clock) -> float:
    """The median of three calls or more, or of as many as begin within half a second."""
    if clock is time.perf_counter:
        wait_until_idle()
    if isinstance(model, InR):
        return model.seconds(X, cpu=clock is time.process_time)
    runs: list[float] = []
    while sum(runs) < (0.5 if len(runs) < 3 else 0.02):
        start = clock()
        getattr(model, method)(X)
        runs.append(clock() - start)
    return float(np.median(runs))


def stopping_at(goal: float, case: Case, X: Any) -> Any:
    """Our model, with about as few iterations as reach the goal; or None if none do."""
    for limit in np.unique(np.geomspace(1, case.ours.max_iter, 20).astype(int)):
        model = clone(case.ours).set_params(max_iter=int(limit)).fit(X)
        if case.objective(model, X) <= goal + SAME_OBJECTIVE * abs(goal):
            return model
        if model.converged_:
            break
    return None


def lead(timed: Callable[[Any], float], ours: Any, peer: Any, peers_seconds: float) -> float:
    """A close one is the median over new rounds, in which the two sides run in turn."""
    first = peers_seconds / timed(ours)
    if first >= CLOSE_LEAD:
        return first
    return float(np.median([timed(peer) / timed(ours) for _ in range(N_CLOSE_ROUNDS)]))


def leads(case: Case, X: Any, clock: Clock) -> dict[str, float]:
    """By column. The lead on `fit` is 0 if ours ends above the peer's objective."""
    found = {}
    for method in METHODS:
        peers = [peer for peer in case.peers if hasattr(peer, method)]
        if not peers or method in case.left_out:
            continue
        rows = case.ours.transform(X) if method == "inverse_transform" else X
        timed = partial(seconds, method=method, X=rows, clock=clock)
        times = [timed(peer) for peer in peers]
        fastest = peers[np.argmin(times)], min(times)
        found[method] = lead(timed, case.ours, *fastest)
        if method == "fit" and case.objective:
            found["defaults"] = found["fit"]
            limited = stopping_at(min(case.objective(peer, X) for peer in peers), case, X)
            found["fit"] = lead(timed, limited, *fastest) if limited else 0
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--most-rows", type=int, default=10_000_000, help="leave out larger cases")
    parser.add_argument("--float32", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter

    warnings.simplefilter("ignore")
    print("| Model | Shape | " + " | ".join(f"`{m}`" for m in METHODS) + " | `fit`, by default |")
    print("|---" * (len(METHODS) + 3) + "|")
    n_slower = 0
    for name in options.models:
        shapes, make_case = CASES[name]
        for shape in (shape for shape in shapes if shape[0] <= options.most_rows):
            case = make_case(np.random.default_rng(0), *shape)
            if options.float32:
                case.narrow()
            found = leads(case, case.X, clock)
            n_slower += sum(found.get(method, 1) < 1 for method in METHODS)
            title = ", ".join(["{:,} × {:,}".format(*case.X.shape), *map(str, shape[2:])])
            cells = (f"{found[key]:.1f}×" if key in found else "" for key in (*METHODS, "defaults"))
            print(f"| `{name}` | {title} | {' | '.join(cells)} |", flush=True)
    return int(n_slower > 0)


if __name__ == "__main__":
    sys.exit(main())
