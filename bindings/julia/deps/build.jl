# Pkg runs this on installing the package. Unless a libunnorm is found elsewhere, it builds one in
# deps/usr.

using LibGit2: LibGit2
using Libdl: dlopen, dlsym
using TOML: TOML

include(joinpath(@__DIR__, "..", "src", "locate.jl"))

function is_found()
    try
        open_library(filter(!startswith(BUILT), library_places()), REQUIRED_VERSION)
        return true
    catch failure
        failure isa ErrorException && !haskey(ENV, "UNNORM_LIBRARY") || rethrow()
        return false
    end
end

"The latest commit up to `tip` that has the manifest's Julia package, since a branch may move on."
function matching_commit(repository, tip, entry)
    path = get(entry, "repo-subdir", "")
    LibGit2.with(LibGit2.GitRevWalker(repository)) do walker
        LibGit2.push!(walker, tip)
        for commit in walker
            tree = LibGit2.revparseid(repository, "$commit:$path")
            string(tree) == entry["git-tree-sha1"] && return commit
        end
        return tip
    end
end

"Pkg installs only the package's own folder, so the C sources come from where its manifest says."
function sources(scratch)
    isfile(joinpath(CHECKOUT, "include", "unnorm", "unnorm.h")) && return CHECKOUT
    manifest = TOML.parsefile(joinpath(dirname(Base.active_project()), "Manifest.toml"))
    entry = only(manifest["deps"]["Unnorm"])
    haskey(entry, "repo-url") || error("Unnorm was not added from a git URL, so it cannot build " *
                                       "libunnorm. Install that, or set UNNORM_LIBRARY to its file.")
    folder, revision = joinpath(scratch, "source"), get(entry, "repo-rev", "HEAD")
    LibGit2.with(LibGit2.clone(entry["repo-url"], folder)) do repository
        is_branch = LibGit2.lookup_branch(repository, "origin/$revision", true) !== nothing
        tip = LibGit2.revparseid(repository, "$(is_branch ? "origin/" : "")$revision^{commit}")
        LibGit2.checkout!(repository, string(matching_commit(repository, tip, entry)))
    end
    return folder
end

"With CMake and the system's BLAS. Returns false if either is missing."
function build_by_cmake(source, scratch)
    Sys.which("cmake") === nothing && return false
    build = joinpath(scratch, "build")
    off = ["BUILD_TESTING", "UNNORM_EXAMPLES", "UNNORM_BENCHMARKS"]
    configure = `cmake -S $source -B $build -D$off=OFF -DUNNORM_OPENMP=auto
                 -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON`
    success(run(ignorestatus(configure))) || return false
    run(`cmake --build $build --parallel $(Sys.CPU_THREADS)`)
    run(`cmake --install $build --prefix $BUILT`)
    return true
end

"With pip, which fetches CMake and OpenBLAS. Returns false if there is no Python."
function build_by_pip(source, scratch)
    python = Sys.which(Sys.iswindows() ? "python" : "python3")
    python === nothing && return false
    environment = joinpath(scratch, "venv")
    run(`$python -m venv $environment`)
    pip = joinpath(environment, Sys.iswindows() ? "Scripts" : "bin", "pip")
    run(`$pip install --no-deps --target $BUILT $source`)
    return true
end

is_found() || mktempdir() do scratch
    source = sources(scratch)
    rm(BUILT; recursive = true, force = true)
    build_by_cmake(source, scratch) || build_by_pip(source, scratch) ||
        error("Building libunnorm needs GCC or Clang, and either Python 3.10 or else CMake, " *
              "CBLAS and LAPACKE. Install them, and run Pkg.build(\"Unnorm\").")
    open_library(library_places(), REQUIRED_VERSION)
end
