"""Checks the installed Python package, from a folder outside the checkout."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path

# These are large enough for OpenBLAS to use threads, if it is allowed to.
FITS = """
import hashlib, numpy, unnorm
x = numpy.random.default_rng(0).laplace(size=(6000, 300)).cumsum(axis=1)
results = [
    unnorm.PCA().fit(x).components_,
    unnorm.ICA(max_iter=2, random_state=0).fit(x).components_,
    unnorm.GaussianMixture(2, max_iter=2, random_state=0).fit(x).covariances_,
]
print(hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest())
"""

NEIGHBOURS = """
import {imports}, threadpoolctl
x = numpy.random.default_rng(0).laplace(size=(3000, 200))
pools, product = threadpoolctl.threadpool_info(), x.T @ x
ours = unnorm.PCA().fit(x).explained_variance_
assert numpy.allclose(ours, scipy.linalg.eigvalsh(numpy.cov(x.T))[::-1])
assert threadpoolctl.threadpool_info() == pools and (x.T @ x == product).all()
"""

LOADED = """
import os, threadpoolctl, unnorm
for pool in threadpoolctl.threadpool_info():
    print(pool["filepath"])
if os.path.exists("/proc/self/maps"):
    for line in open("/proc/self/maps"):
        print(line.strip().split(maxsplit=5)[-1])
"""


def run(code, threads=2):
    overrides = {"PYTHONPATH", "UNNORM_LIBRARY"}
    environment = {name: value for name, value in os.environ.items() if name not in overrides}
    environment |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", code]
        result = subprocess.run(
            command, env=environment, cwd=folder, capture_output=True, text=True
        )
    assert result.returncode == 0, result.stderr
    return result


def check_build(portable):
    result = run("import unnorm; unnorm.show_config()")
    print(result.stdout)
    assert re.search(r"^BLAS threading +pthreads$", result.stdout, re.M)
    assert re.search(r"^threads +2$", result.stdout, re.M)
    assert ("UNNORM_SIMD" in result.stderr) == portable and "OpenMP" not in result.stderr
    carried = [file.as_posix() for file in files("unnorm")]
    assert any(name.endswith("licenses/scipy-openblas32/LICENSE.txt") for name in carried)


def check_libraries(own_openmp):
    pattern = "blas|lapack|sleef|libunnorm" + ("|libg?omp" if own_openmp else "")
    loaded = map(Path, set(run(LOADED).stdout.splitlines()))
    paths = [path.resolve() for path in loaded if re.search(pattern, path.name)]
    assert any("blas" in path.name and path.parent.name == "unnorm" for path in paths), paths
    assert all(path.is_relative_to(Path(sys.prefix).resolve()) for path in paths), paths


def check_threads():
    assert run(FITS, threads=1).stdout == run(FITS, threads=2).stdout


def check_import_orders():
    for imports in "numpy, scipy.linalg, unnorm", "unnorm, scipy.linalg, numpy":
        run(NEIGHBOURS.format(imports=imports))


def check_examples(readme):
    examples = re.findall(r"^```python\n(.*?)^```", readme.read_text("utf-8"), re.S | re.M)
    assert examples
    for example in examples:
        result = run(example)
        assert "Warning" not in result.stderr, result.stderr
        print(result.stdout, end="")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--portable", action="store_true", help="it was built with UNNORM_SIMD off")
parser.add_argument("--own-openmp", action="store_true", help="it must carry its own OpenMP")
parser.add_argument("--readme", type=Path, help="run this page's examples too")
arguments = parser.parse_args()
check_build(arguments.portable)
check_libraries(arguments.own_openmp)
check_threads()
check_import_orders()
if arguments.readme:
    check_examples(arguments.readme)
print("The installed package works.")
