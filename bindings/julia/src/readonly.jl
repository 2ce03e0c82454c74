# The arrays that a model hands out.

"""
    Unnorm.ReadOnlyArray

The values that one of a model's arrays had when it was read. Writing to it is an error, since that
could not reach the model. `copy`, `collect`, slices and arithmetic give ordinary arrays.
"""
struct ReadOnlyArray{N} <: DenseArray{Float64,N}
    values::Array{Float64,N}
    name::Symbol
end

Base.size(A::ReadOnlyArray) = size(A.values)
Base.IndexStyle(::Type{<:ReadOnlyArray}) = IndexLinear()
Base.@propagate_inbounds Base.getindex(A::ReadOnlyArray, i::Int) = A.values[i]

Base.setindex!(A::ReadOnlyArray, _, ::Int) = throw(ArgumentError(
    "$(A.name) is read-only; change `values = copy(model.$(A.name))`, and then assign it whole " *
    "with `model.$(A.name) = values`"))

# These let the BLAS read it in place.
Base.elsize(::Type{<:ReadOnlyArray}) = sizeof(Float64)
Base.unsafe_convert(::Type{Ptr{Float64}}, A::ReadOnlyArray) = pointer(A.values)
