#!/usr/bin/env bash
# Builds an sdist, a wheel from that, and a repaired wheel; then uses the package from outside the
# checkout, both self-contained and over a separately built library. Run scripts/test first.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
unset PYTHONPATH UNNORM_LIBRARY
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

python3 -m venv venv
PATH=$PWD/venv/bin:$PATH
pip install --quiet build auditwheel patchelf

# fits_using FOLDER: a fit works, and the library and its BLAS come from these folders.
fits_using() {
    python - "$@" <<'PYTHON'
import sys, numpy, unnorm
x = numpy.random.default_rng(0).laplace(size=(2000, 3))
assert unnorm.ICA(random_state=0).fit(x).converged_
loaded = {line.split()[-1] for line in open("/proc/self/maps")}
for name, folder in zip(["libunnorm", "blas"], sys.argv[1:]):
    paths = [path for path in loaded if name in path]
    assert paths and all(path.startswith(folder) for path in paths), paths
PYTHON
}

python -m build -C cmake.define.UNNORM_SIMD=OFF --outdir dist "$root" >build.log 2>&1 ||
    { cat build.log && exit 1; }
auditwheel repair --wheel-dir repaired dist/*.whl >repair.log 2>&1 || { cat repair.log && exit 1; }
pip install --quiet repaired/*.whl
fits_using "$(realpath venv)" "$(realpath venv)"

pip install --quiet --force-reinstall --no-deps --config-settings wheel.cmake=false dist/*.tar.gz
LD_LIBRARY_PATH=$root/build/lib fits_using "$root/build/lib"
echo "The packages work."
