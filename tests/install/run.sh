#!/usr/bin/env bash
# run.sh BUILD: installs a build, then uses it from C and C++ by each supported route.
set -euo pipefail
build=$1 here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT
cp "$here"/{CMakeLists.txt,consumer.c} .

works() {
    for program in "$@"; do
        [[ $("$program") == "2.000 0.500" ]] || { echo "$program gave the wrong result" && exit 1; }
    done
}

DESTDIR=$PWD/stage cmake --install "$build" --prefix /opt/unnorm >/dev/null
libdir=$(dirname "$(find "$PWD/stage" -name libunnorm.so.1)")
[[ $(readelf -d "$libdir/libunnorm.so") == *'soname: [libunnorm.so.1]'* ]]
diff <(nm -D --defined-only "$libdir/libunnorm.so" | awk '$2 != "A" { sub("@.*", "", $3); print $3 }' | sort) \
    <(echo '#include <unnorm/unnorm.h>' | cc -E -Istage/opt/unnorm/include - | grep -oE '\bunnorm_[a-z0-9_]+\(' | tr -d '(' | sort -u)

read -ra flags < <(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs unnorm)
cc -std=c99 -Wall -Wextra -Wpedantic -Werror consumer.c "${flags[@]}" -o by_pkg_config_c
c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -x c++ consumer.c "${flags[@]}" -o by_pkg_config_cxx
LD_LIBRARY_PATH=$libdir works ./by_pkg_config_*

cmake -B found -DCMAKE_PREFIX_PATH="$PWD/stage/opt/unnorm" >/dev/null
cmake --build found >/dev/null
works found/from_*

cmake -B nested -DUNNORM_SIMD=OFF -DUNNORM_SOURCE="$here/../.." >/dev/null
cmake --build nested --parallel 2 >/dev/null
works nested/from_*

# A stand-in for an OpenBLAS that has LAPACKE inside: no other LAPACKE may then be linked.
echo 'char LAPACKE_dsyevd_work(void) { return 0; }' | cc -shared -fPIC -x c - -o libopenblas.so
cmake -S "$here/../.." -B inside -DUNNORM_OPENBLAS_LIBRARY="$PWD/libopenblas.so" -DUNNORM_SLEEF=ON \
    -D{BUILD_TESTING,UNNORM_EXAMPLES,UNNORM_BENCHMARKS,UNNORM_SIMD}=OFF >/dev/null
[[ $(<inside/unnorm.pc) == *"$PWD/libopenblas.so"* && $(<inside/unnorm.pc) != *lapacke* ]]
