# What every model has: named arrays, sizes and options, and a file.

"""
    Model

A model of any kind. Its arrays, sizes and options are properties, under the names that the C
headers give; `propertynames` lists the arrays that have values. An array's axes are the reverse of
C's, so each column of `means`, `filters`, `basis` or `atoms` belongs to one component.

Reading an array gives a read-only copy, so `model.means[1] = 0` is an error. Assigning a whole one
changes the model, or sets the next fit's start. An array with no axes is a number. Constructors
take the same names as keywords, and also each size that they take by position:

    GaussianMixture(2; n_components=3, covariance=:diag, means=start)
"""
mutable struct Model <: Wrapper
    handle::Handle
    report::Any
    method::Any
end

Model(made::Handle, report = nothing) = Model(made, report, nothing)

"The `Estimator` of the model's latest fit, or its default if it was loaded or never fitted."
fitting_method(model::Model) = @something getfield(model, :method) default_estimator(model)

function Model(constructor::Symbol, arguments...; settings...)
    model = Model(create(:model, constructor, arguments...))
    for (name, value) in sort!(collect(settings); by = setting -> is_array(model, first(setting)))
        setproperty!(model, name, value)
    end
    return model
end

"A model of any `kind`, with `d` features and other `sizes` by name; `nothing` is automatic."
function Model(kind::Symbol, d::Integer, sizes::NamedTuple; settings...)
    names = ["n_features", String.(keys(sizes))...]
    extents = Int[d, automatic.(values(sizes))...]
    return GC.@preserve names Model(:model_create, kind, pointer.(names), extents, length(names);
                                    settings...)
end

kind(model::Model) = Symbol(query_string(:model_kind, model))

Base.propertynames(model::Model) = listed(:model_array_name, model)

"Whether the model has an array of this name, with values or not."
is_array(model::Model, name::Symbol) = name in listed(:kind_array, kind(model))

function array_size(model::Model, name::Symbol)
    n_dims, shape = Ref{Int}(), zeros(Int, 8)
    call(:model_shape, model, name, n_dims, shape, length(shape))
    return Tuple(shape[n_dims[]:-1:1])
end

function Base.getproperty(model::Model, name::Symbol)
    size, number, choice = Ref{Int}(), Ref{Float64}(), Ref{Cstring}()
    query(Cint, :model_size, model, name, size) == OK && return size[]
    query(Cint, :model_number, model, name, number) == OK && return number[]
    query(Cint, :model_choice, model, name, choice) == OK && return Symbol(unsafe_string(choice[]))
    values = filled(Array{Float64}(undef, array_size(model, name)), :model_get, model, name)
    return ndims(values) == 0 ? values[] : ReadOnlyArray(values, name)
end

is_gap(model::Model, name::Symbol) = name == :gap && shares_labels(model)

Base.setproperty!(model::Model, name::Symbol, value) =
    is_gap(model, name) && value isa Char ? set_gap!(model, value) : throw(ArgumentError(
        "$name cannot be a $(typeof(value)); a model takes symbols, and real numbers or arrays"))

Base.setproperty!(model::Model, name::Symbol, choice::Union{Symbol,AbstractString}) =
    is_gap(model, name) ? set_gap!(model, choice) : call(:model_set_choice, model, name, choice)

Base.setproperty!(model::Model, name::Symbol, number::Real) =
    is_array(model, name) ? setproperty!(model, name, fill(number)) :
    is_gap(model, name) ? set_gap!(model, number) :
    call(:model_set_number, model, name, Float64(number))

function Base.setproperty!(model::Model, name::Symbol, ends::Tuple{Real,Real})
    name == :domain || return @invoke setproperty!(model::Model, name::Symbol, ends::Any)
    trial = copy(model)
    trial.domain, trial.lower, trial.upper = :interval, ends...
    setfield!(model, :handle, handle(trial))
    return ends
end

# C checks only the length, which a transposed array shares.
function Base.setproperty!(model::Model, name::Symbol, values::AbstractArray{<:Real})
    trial = copy(model)
    call(:model_set, trial, name, doubles(values), length(values))
    expected = array_size(trial, name)
    filter(>(1), expected) == filter(>(1), size(values)) ||
        throw(DimensionMismatch("$name must have size $expected, not $(size(values))"))
    setfield!(model, :handle, handle(trial))
    return values
end

"A copy of a model, which goes on calling the functions in `borrowed`."
function cloned(source, borrowed, report = nothing)
    clone = Model(create(:model, :model_clone, source), report)
    append!(handle(clone).borrowed, borrowed)
    return clone
end

function Base.copy(model::Model)
    clone = cloned(model, handle(model).borrowed, report(model))
    setfield!(clone, :method, getfield(model, :method))
    return clone
end

Base.deepcopy_internal(model::Model, seen::IdDict) = get!(() -> copy(model), seen, model)
Base.broadcastable(model::Model) = Ref(model)

"""
    fix!(model, name, fixed=true)

Hold an array at its present values during fits, or release it.
"""
fix!(model::Model, name::Symbol, fixed::Bool = true) = (call(:model_fix, model, name, fixed); model)

"""
    Unnorm.save(path, model)
    Unnorm.save(io, model)

Write a model file. An older one at `path` stays whole until the new one is complete.
"""
save(path::AbstractString, model::Model) = call(:model_save, model, path)

function save(io::IO, model::Model)
    write(io, filled(zeros(UInt8, query(Int, :model_byte_count, model)), :model_to_bytes, model))
    return nothing
end

"""
    Unnorm.load(path)
    Unnorm.load(io)

Read a model file from any of the three languages. A model with functions needs [`attach!`](@ref).
"""
load(path::AbstractString) = Model(create(:model, :model_load, path))

function load(io::IO)
    bytes = read(io)
    return Model(create(:model, :model_from_bytes, bytes, length(bytes)))
end

function Serialization.serialize(s::AbstractSerializer, model::Model)
    serialize_type(s, Model)
    serialize(s, (sprint(save, model), report(model)))
end

function Serialization.deserialize(s::AbstractSerializer, ::Type{Model})
    bytes, report = deserialize(s)
    return Model(handle(load(IOBuffer(bytes))), report)
end

"""
    Unnorm.text(model)

Your own text, such as the features' names, which stays with the model and in its file.
"""
text(model::Model) = last(split_text(model))

"""
    Unnorm.set_text!(model, text)

Replace the model's [`text`](@ref).
"""
set_text!(model::Model, text::AbstractString) =
    (join_text!(model, first(split_text(model)), text); model)

Base.show(io::IO, model::Model) =
    print(io, "Model(", kind(model), ", ", model.n_features, " features)")

function Base.show(io::IO, ::MIME"text/plain", model::Model)
    show(io, model)
    names = propertynames(model)
    width = maximum(name -> length(String(name)), names; init = 0)
    for name in names
        print(io, "\n  ", rpad(name, width + 2), join(array_size(model, name), "×"))
    end
    isnothing(report(model)) || print(io, "\n", report(model))
end
