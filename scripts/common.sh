# What the project's commands share. Source it from the repository's root.

build_packages=(build-essential cmake ninja-build pkg-config libopenblas-dev liblapacke-dev
    libstb-dev libcmocka-dev)
test_packages=(python3-venv libopenmpi-dev openmpi-bin)

# On Debian and Ubuntu, installs those of the named packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's versions of these Debian packages: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Builds the named targets, or all, in build/, and points Python at the result.
build_library() {
    if [[ ! -f build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        export CMAKE_GENERATOR=Ninja
    fi
    cmake --preset default --log-level=WARNING
    cmake --build build --parallel "$(getconf _NPROCESSORS_ONLN)" ${1:+--target "$@"}
    export UNNORM_LIBRARY=$PWD/build/lib/libunnorm.so PYTHONPATH=$PWD/bindings/python/src
}

# make_venv FOLDER GROUP...: a virtual environment with those dependency groups of pyproject.toml.
make_venv() {
    local folder=$1 groups=("${@:2}")
    [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet 'pip>=25.1'
    "$folder/bin/pip" install --quiet "${groups[@]/#/--group=}"
}

# fetch_openblas PLATFORM FOLDER: unpacks there the pinned scipy-openblas32 for another platform.
fetch_openblas() {
    [[ ! -d $2/scipy_openblas32 ]] || return 0
    [[ -x build/tools/bin/pip ]] || python3 -m venv build/tools
    build/tools/bin/pip install --quiet --no-deps --no-compile --platform "$1" --target "$2" \
        "$(grep -o 'scipy-openblas32==[0-9.]*' pyproject.toml)"
}

public_functions() {
    sed -nE 's/^ +(unnorm_.*);/\1/p' cmake/unnorm.map | sort
}
