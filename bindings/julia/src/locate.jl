# Finding the library. deps/build.jl includes this too.

const REQUIRED_VERSION = v"1.1.0"
const CHECKOUT = normpath(@__DIR__, "..", "..", "..")
const BUILT = normpath(@__DIR__, "..", "deps", "usr")

function library_places()
    haskey(ENV, "UNNORM_LIBRARY") && return [ENV["UNNORM_LIBRARY"]]
    major = REQUIRED_VERSION.major
    plain, name = Sys.iswindows() ? ("libunnorm.dll", "libunnorm.dll") :
                  Sys.isapple() ? ("libunnorm.dylib", "libunnorm.$major.dylib") :
                  ("libunnorm.so", "libunnorm.so.$major")
    folders = ["/usr/local/lib", "/usr/local/lib64", joinpath(CHECKOUT, "build", "lib")]
    return [name; joinpath.(folders, name); joinpath.(BUILT, ["lib", "bin", "unnorm"], plain)]
end

function open_library(places, required)
    reasons = String[]
    for place in places
        try
            library = dlopen(place)
            text = unsafe_string(ccall(dlsym(library, :unnorm_version), Cstring, ()))
            found = VersionNumber(text)
            found.major == required.major && found >= required && return library
            push!(reasons, "$place is version $found")
        catch failure
            failure isa ErrorException || rethrow()
            push!(reasons, last(split(failure.msg, '\n')))
        end
    end
    error("Unnorm needs libunnorm $required or a later $(required.major).x. Run " *
          "Pkg.build(\"Unnorm\"), or set UNNORM_LIBRARY to its file. It tried:\n  " * join(reasons, "\n  "))
end
