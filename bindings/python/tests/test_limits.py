"""Short memory, and forks that came before the library was loaded."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = """
import os, resource, signal, warnings
import numpy as np
warnings.simplefilter("ignore")
X = np.random.default_rng(0).laplace(size=(20_000, 48))

def fit():
    import unnorm
    return unnorm.ICA(max_iter=2, random_state=0).fit(X).components_

def n_threads():
    from unnorm._library import Int, function
    return function("threads", returns=Int)()

def megabytes(field):
    return int(open("/proc/self/status").read().split(field + ":")[1].split()[0]) // 1024

def leave_room(room):
    limit = (megabytes("VmSize") + room) << 20
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
"""


def printed_by(code):
    command = ["env", "OMP_NUM_THREADS=4", sys.executable, "-c", PRELUDE + code]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


#: The parent's own parallel region, in the OpenMP that the library is linked with.
REGION = """
import ctypes
nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 4, 0)
"""


@pytest.mark.parametrize("parent", [REGION, ""], ids=["after OpenMP", "before OpenMP"])
def test_a_child_that_imports_after_a_fork_finishes(parent):
    child = """
if os.fork() == 0:
    signal.alarm(100)
    fit()
    print(n_threads(), flush=True)
    os._exit(0)
assert os.wait()[1] == 0
"""
    assert int(printed_by(parent + child)) in ((1, 4) if parent else (4,))


def test_a_fit_with_no_room_for_the_blas_fails_and_a_later_one_works():
    code = """
import unnorm
leave_room(60)
try:
    fit()
except MemoryError as error:
    assert "address space" in str(error)
leave_room(1000)
assert np.isfinite(fit()).all()
"""
    printed_by(code)


@pytest.mark.parametrize(
    "call",
    ["unnorm.vision.whiten_image(X[:500])", "unnorm.PCA().fit_covariance(np.eye(48) + 1, 99)"],
)
def test_a_call_that_reaches_the_blas_before_any_model_ends_too(call):
    code = f"""
import unnorm, unnorm.vision
leave_room(60)
try:
    {call}
except MemoryError as error:
    assert "address space" in str(error)
"""
    printed_by(code)


def test_short_memory_costs_threads_and_the_cache_but_changes_no_bits():
    code = """
import threadpoolctl, unnorm
with threadpoolctl.threadpool_limits(1):
    expected = fit()
leave_room(12)
assert (fit() == expected).all()
"""
    printed_by(code)


def test_a_fit_that_cannot_run_is_refused_before_it_fills_memory():
    code = """
import unnorm
before = megabytes("VmHWM")
for model in unnorm.OvercompleteICA(10**8), unnorm.EnergyNetwork(10**8):
    try:
        model.fit(X[:, :2])
    except MemoryError:
        print(megabytes("VmHWM") - before < 100)
"""
    assert printed_by(code).split() == ["True", "True"]
