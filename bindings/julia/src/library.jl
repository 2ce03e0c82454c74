# Loading the library, calling it, and owning what it hands out.

include("locate.jl")

const LIBRARY = Ref(C_NULL)

"""
    UnnormError

A failed call, with the library's `message` and a `status` such as `:argument`, `:data` or `:io`.
"""
struct UnnormError <: Exception
    status::Symbol
    message::String
end

Base.showerror(io::IO, e::UnnormError) = print(io, "UnnormError: ", e.message)

const STATUSES = (:cancelled, :argument, :data, :state, :unsupported, :memory, :io, :format,
                  :numeric, :callback, :peer)

function __init__()
    LIBRARY[] = open_library(library_places(), REQUIRED_VERSION)
    ccall(:jl_generating_output, Cint, ()) == 1 || warn_of_a_slow_build()
end

function warn_of_a_slow_build()
    query_string(:vector_math) == "portable" &&
        @warn "libunnorm was built without its AVX2, AVX-512 or NEON kernels, so fits are " *
              "several times slower. On x86-64 or aarch64, build it again with UNNORM_SIMD on."
    set_threads(2)
    query(Int, :threads) == 2 ||
        @warn "libunnorm was built without OpenMP, so it runs on one thread. Build it again " *
              "with GCC, or with Clang and libomp, and with UNNORM_OPENMP on."
    set_threads(0)
end

"Owns a pointer from the library, and keeps alive whatever that borrows."
mutable struct Handle
    pointer::Ptr{Cvoid}
    borrowed::Vector{Any}

    function Handle(pointer::Ptr{Cvoid}, kind::Symbol)
        free = entry(Symbol(kind, :_free))
        return finalizer(h -> ccall(free, Cvoid, (Ptr{Cvoid},), h.pointer), new(pointer, []))
    end
end

"A type with a `handle` field."
abstract type Wrapper end

handle(wrapper::Wrapper) = getfield(wrapper, :handle)
borrow!(wrapper::Wrapper, value) = (push!(handle(wrapper).borrowed, value); value)

# A second owner of the pointer would outlive it. Wrappers that can change define a true copy.
Base.deepcopy_internal(wrapper::Wrapper, ::IdDict) = wrapper

Serialization.serialize(::AbstractSerializer, wrapper::Wrapper) = throw(ArgumentError(
    "$(nameof(typeof(wrapper))) cannot be serialised; create it in the process that uses it"))

Base.cconvert(::Type{Ptr{Cvoid}}, wrapper::Wrapper) = handle(wrapper)
Base.unsafe_convert(::Type{Ptr{Cvoid}}, h::Handle) = h.pointer

entry(name::Symbol) = dlsym(LIBRARY[], Symbol(:unnorm_, name))

c_type(::Type{<:Union{Bool,Cint}}) = Cint
c_type(::Type{UInt64}) = UInt64
c_type(::Type{Int64}) = Int64
c_type(::Type{Float64}) = Float64
c_type(::Type{<:Union{AbstractString,Symbol}}) = Cstring
c_type(::Type{<:Union{Wrapper,Handle,Ptr,Ref,Array}}) = Ptr{Cvoid}

"Call `unnorm_name`, which returns an `R`. Each argument's C type follows from its Julia type."
@generated function query(::Type{R}, name::Symbol, arguments...) where {R}
    values = [:(arguments[$i]) for i in eachindex(arguments)]
    return :(ccall(entry(name), R, ($(c_type.(arguments)...),), $(values...)))
end

function query_string(name::Symbol, arguments...)
    text = query(Cstring, name, arguments...)
    return text == C_NULL ? nothing : GC.@preserve arguments unsafe_string(text)
end

"The strings that `unnorm_name(owners..., index)` gives before its first NULL."
function query_strings(name::Symbol, owners...)
    texts = (query_string(name, owners..., index) for index in Iterators.countfrom(0))
    return collect(String, Iterators.takewhile(!isnothing, texts))
end

"One of the lists of names by which the library describes itself; see `unnorm/describe.h`."
listed(name::Symbol, owners...) = Symbol.(query_strings(name, owners...))

"""
Call a function that returns a status, and throw what a callback threw or else the library's error.
The library's state belongs to a thread, so the task may not move while a callback yields.
"""
function call(name::Symbol, arguments...)
    task = current_task()
    was_sticky, task.sticky = task.sticky, true
    try
        status = disable_sigint(() -> query(Cint, name, arguments...))
        haskey(task_local_storage(), :unnorm_thrown) &&
            throw(pop!(task_local_storage(), :unnorm_thrown))
        status == 0 ||
            throw(UnnormError(get(STATUSES, status, :unknown), query_string(:last_error)))
    finally
        task.sticky = was_sticky
    end
    return nothing
end

"Call a function whose last argument receives a `T`."
function result(::Type{T}, name::Symbol, arguments...) where {T}
    output = Ref{T}()
    call(name, arguments..., output)
    return output[]
end

create(kind::Symbol, name::Symbol, arguments...) =
    Handle(result(Ptr{Cvoid}, name, arguments...), kind)

"Call a function whose last arguments are a buffer and its length."
filled(output::Array, name::Symbol, arguments...) =
    (interruptible(name, arguments..., output, length(output)); output)

"The C interface spells an automatic size as 0."
automatic(size::Integer) =
    size > 0 ? Int(size) : throw(ArgumentError("a size must be positive, not $size"))
automatic(::Nothing) = 0

doubles(values) = convert(Array{Float64}, values)

"""
    Unnorm.config()

The library's version, BLAS, instruction set and number of threads.
"""
config() = (version = VersionNumber(query_string(:version)), blas = query_string(:blas_name),
            instruction_set = query_string(:instruction_set), threads = query(Int, :threads))

"""
    Unnorm.set_threads(n)

Set how many threads later calls from this thread use, or with 0 follow OpenMP. No result changes.
"""
set_threads(n::Integer) = call(:set_threads, Int(n))
