"""Living in a Python process: threads, signals, forks, and NumPy's own BLAS."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import unnorm
from support import mixed_sources

X, _ = mixed_sources(20_000, n_sources=48)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def components(_=None):
    return unnorm.ICA(max_iter=3, random_state=0).fit(X).components_


def run_python(code, **environment):
    command, environment = [sys.executable, "-c", code], os.environ | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_children_and_threads_give_the_same_bits():
    expected = components()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = pool.map_async(components, range(2)).get(timeout=120)
    with ThreadPoolExecutor(8) as threads:
        results += threads.map(components, range(8))
    for result in results:
        assert_array_equal(result, expected)


def test_threadpoolctl_sets_the_threads(capsys):
    expected = components()
    for limit in 1, 5:
        with threadpool_limits(limit):
            unnorm.show_config()
            assert capsys.readouterr().out.split()[-2:] == ["threads", str(limit)]
            assert_array_equal(components(), expected)


@pytest.mark.parametrize("imports", ["numpy, unnorm", "unnorm, numpy"])
def test_the_hosts_thread_counts_are_left_alone(imports):
    finished = run_python(
        f"""
import {imports}, threadpoolctl
x = numpy.random.default_rng(0).laplace(size=(9000, 64))
with threadpoolctl.threadpool_limits(2):
    before, product = threadpoolctl.threadpool_info(), x.T @ x
    unnorm.ICA(max_iter=2).fit(x)
    assert threadpoolctl.threadpool_info() == before
    assert (x.T @ x == product).all()
"""
    )
    assert finished.returncode == 0, finished.stderr


def test_ctrl_c_stops_a_fit_and_keeps_its_progress(monkeypatch):
    """The signal comes from another thread, which can run only if the fit releases the GIL."""
    started = threading.Event()
    monkeypatch.setattr("tqdm.auto.tqdm.update", lambda _bar: started.set())
    threading.Thread(
        target=lambda: started.wait(60) and os.kill(os.getpid(), signal.SIGINT)
    ).start()
    model = unnorm.OvercompleteICA(400, tol=0, max_iter=5000, verbose=True)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert 1 <= model.n_iter_ < 50
    assert np.isclose(model.objective(X), model.objective_trace_[-1])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGALRM", "SIGTERM", "SIGXCPU"])
@pytest.mark.parametrize("on_ctrl_c", [signal.default_int_handler, signal.SIG_IGN])
def test_what_another_signals_handler_raises_stops_a_fit(name, on_ctrl_c):
    def give_up(*_):
        raise TimeoutError("mine")

    number, hook = getattr(signal, name), sys.unraisablehook
    model = unnorm.OvercompleteICA(400, tol=0, max_iter=100_000)
    before = {number: signal.signal(number, give_up)}
    before[signal.SIGINT] = signal.signal(signal.SIGINT, on_ctrl_c)
    timer = threading.Timer(0.3, os.kill, [os.getpid(), number])
    timer.start()
    try:
        with pytest.raises(TimeoutError, match="mine"):
            model.fit(X)
        assert signal.getsignal(signal.SIGINT) is on_ctrl_c
        assert sys.unraisablehook is hook
    finally:
        timer.cancel()
        for item in before.items():
            signal.signal(*item)


def test_the_instruction_set_can_be_chosen():
    printed = run_python("import unnorm; unnorm.show_config()", UNNORM_ISA="portable").stdout
    assert "instruction set  portable" in printed


def test_a_missing_system_library_names_its_package(tmp_path):
    needed, library = tmp_path / "liblapacke.so.99", tmp_path / "library.so"
    shared = ["cc", "-shared", "-x", "c", os.devnull, "-x", "none", "-o"]
    subprocess.run([*shared, needed, f"-Wl,-soname,{needed.name}"], check=True)
    subprocess.run([*shared, library, "-Wl,--no-as-needed", needed], check=True)
    assert (
        "apt install liblapacke" in run_python("import unnorm", UNNORM_LIBRARY=str(library)).stderr
    )
