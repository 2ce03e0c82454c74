#!/usr/bin/env bash
# Builds an sdist, a wheel from that, and a repaired wheel; then uses the package from outside the
# checkout: self-contained, as a distribution builds it, and over a separately built library. Run
# scripts/test first. To save time these builds have only the portable kernels.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
unset PYTHONPATH UNNORM_LIBRARY
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

python3 -m venv venv
PATH=$PWD/venv/bin:$PATH
pip install --quiet build auditwheel patchelf

logged() { "$@" >log 2>&1 || { cat log && exit 1; }; }

# fits_using LIBRARY [BLAS]: a fit works, the library comes from the first folder, and some BLAS
# from the second.
fits_using() {
    python - "$@" <<'PYTHON'
import sys, numpy, unnorm
x = numpy.random.default_rng(0).laplace(size=(2000, 3))
assert unnorm.ICA(random_state=0).fit(x).converged_
loaded = {line.split()[-1] for line in open("/proc/self/maps")}
for name, folder in zip(["libunnorm", "blas"], sys.argv[1:]):
    assert any(name in path and path.startswith(folder) for path in loaded), loaded
PYTHON
}

logged python -m build -C cmake.define.UNNORM_SIMD=OFF --outdir dist "$root"
pip install --quiet dist/*.whl
python "$root/tests/install/check_package.py" --portable

logged auditwheel repair --wheel-dir repaired dist/*.whl
pip install --quiet --force-reinstall --no-deps repaired/*.whl
python "$root/tests/install/check_package.py" --portable --own-openmp

# A packager's build, which also lacks threads and so must say so. It is not optimised, for speed.
pip install --quiet --force-reinstall --no-deps --config-settings=cmake.build-type=None \
    --config-settings=cmake.define.UNNORM_{BLAS=system,SIMD=OFF,OPENMP=OFF} dist/*.tar.gz
logged fits_using "$(realpath venv)" /usr
grep -q "without OpenMP" log
[[ -z $(find venv/lib/*/site-packages/unnorm -name '*blas*') ]]

pip install --quiet --force-reinstall --no-deps --config-settings wheel.cmake=false dist/*.tar.gz
LD_LIBRARY_PATH=$root/build/lib fits_using "$root/build/lib"
echo "The packages work."
