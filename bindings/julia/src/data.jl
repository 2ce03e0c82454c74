# Observations, as the library sees them.

const Cell = Union{Float32,Float64}

"""
    Data(X; dims=2, weights=nothing)
    Data(batches::Function; dims=2)
    Data(; covariance, n_samples, mean=nothing)

Observations, which every function that takes `X` also accepts in this form.

`X` holds one in each column, or with `dims=1` in each row; a vector holds observations of one
feature. Strided arrays and views of `Float32` or `Float64` are read in place, and kept alive.
Others are copied, with `missing` as `NaN`. A sparse matrix is never made dense; a `SparseMatrixCSC`
with `dims=2` is read in place too. `weights` are frequencies.

A plain vector at which a model of several features is evaluated is one observation. The result
then loses an axis too: [`logpdf`](@ref) gives a number, and [`transform`](@ref) a vector.

`batches()` is called for each pass, and gives an iterator of matrices or of `(X, weights)`. The
third form stands for a sample known only by its moments, for factor analysis and PCA.

To share a fit between processes, pass `shard=(; rank, size, allreduce!)`, where `rank` counts
from 0 and `allreduce!(values)` replaces a vector by its sum over all processes.
"""
struct Data <: Wrapper
    handle::Handle
    eltype::Type
    n_features::Int
    n_observations::Union{Int,Function}
    dims::Int
end

has_strides(X) = X isa StridedArray
has_strides(X::Union{Adjoint,Transpose,PermutedDimsArray}) = has_strides(parent(X))

readable(X::AbstractMatrix{<:Cell}) = isconcretetype(eltype(X)) && has_strides(X) ? X : copied(X)
readable(X::AbstractMatrix) = copied(X)

cell_type(X) = nonmissingtype(eltype(X)) == Float32 ? Float32 : Float64
copied(X) = cell_type(X)[coalesce(x, NaN) for x in X]

is_sparse(X) = X isa SparseMatrixCSC
is_sparse(X::Union{Adjoint,Transpose,SubArray}) = is_sparse(parent(X))

# C's unnorm_sparse_layout.
const SPARSE_CSC, SPARSE_INT64, SPARSE_ONE_BASED = Cint(1), Cint(2), Cint(4)

"A sparse matrix's arrays, in types that the library reads. They are its own where they can be."
struct Compressed{T}
    values::Vector{T}
    indices::Vector
    starts::Vector
    layout::Cint
end

Base.eltype(::Compressed{T}) where {T} = T

function Compressed(X::SparseMatrixCSC, dims)
    T, I = cell_type(X), eltype(X.rowval) == Int32 ? Int32 : Int64
    values = X.nzval isa Vector{T} ? X.nzval : T[coalesce(x, NaN) for x in X.nzval]
    # With an observation in each column, Julia's compressed columns are C's compressed rows.
    layout = SPARSE_ONE_BASED + SPARSE_CSC * (dims == 1) + SPARSE_INT64 * (I == Int64)
    return Compressed{T}(values, convert(Vector{I}, X.rowval), convert(Vector{I}, X.colptr), layout)
end

Compressed(X::Union{Adjoint,Transpose}, dims) = Compressed(parent(X), 3 - dims)
Compressed(X::SubArray, dims) = Compressed(parent(X)[parentindices(X)...], dims)

"A matrix that the library can read, its observations and features, and any strides."
function layout(X::AbstractVecOrMat, dims::Integer)
    dims in (1, 2) || throw(ArgumentError("dims must be 1 or 2, not $dims"))
    X isa AbstractVector && return layout(reshape(X, :, 1), 1)
    order = dims == 1 ? identity : reverse
    is_sparse(X) && return Compressed(X, dims), order(size(X)), ()
    matrix = readable(X)
    return matrix, order(size(matrix)), order(strides(matrix))
end

function weight_vector(weights)
    weights isa AbstractArray && all(weight -> weight isa Real, weights) || throw(ArgumentError(
        "weights must be an array of real numbers, none missing; 0 leaves an observation out"))
    return doubles(weights)
end

suffix(matrix) = eltype(matrix) == Float32 ? :_f32 : :_f64
address(matrix) =
    Base.unsafe_convert(Ptr{eltype(matrix)}, Base.cconvert(Ptr{eltype(matrix)}, matrix))

"The end of the name of the C function that takes the matrix, and its arguments for these sizes."
arguments_for(matrix, sizes, steps) = suffix(matrix), (address(matrix), sizes..., steps...)
function arguments_for(m::Compressed, sizes, steps)
    n_stored = min(length(m.values), length(m.indices))
    return Symbol(:_sparse, suffix(m)), (m.values, m.indices, m.starts, n_stored, sizes..., m.layout)
end

function Data(X::AbstractVecOrMat; dims = 2, weights = nothing, shard = nothing)
    matrix, (n, d), steps = layout(X, dims)
    ending, arguments = arguments_for(matrix, (n, d), steps)
    made = create(:data, Symbol(:data_from, ending), arguments...)
    data = Data(made, eltype(matrix), d, n, dims)
    borrow!(data, matrix)
    isnothing(weights) ||
        call(:data_set_weights, data, borrow!(data, weight_vector(weights)), length(weights))
    return join_shard!(data, shard)
end

mutable struct Stream
    const batches::Function
    const dims::Int
    const n_features::Int
    pass::Any
    lent::Any
end

with_weights(batch::Tuple{Any,Any}) = batch[1], weight_vector(batch[2])
with_weights(batch) = batch, nothing
batch_layout(batch, dims) = layout(first(with_weights(batch)), dims)

function next_block(user::Ptr{Cvoid}, index::Int64, block::Ptr{Cvoid})
    return guarded() do
        stream = user_value(user)::Stream
        step = index == 0 ? (batches = stream.batches(); (batches, iterate(batches))) :
               (stream.pass[1], iterate(stream.pass[1], stream.pass[2][2]))
        stream.pass = step
        isnothing(step[2]) && return OK
        X, weights = with_weights(step[2][1])
        matrix, (n, d), steps = layout(X, stream.dims)
        d == stream.n_features || throw(DimensionMismatch(
            "batch $(index + 1) has $d features, but the first has $(stream.n_features)"))
        isnothing(weights) || length(weights) == n || throw(DimensionMismatch(
            "batch $(index + 1) has $n observations but $(length(weights)) weights"))
        stream.lent = matrix, weights
        ending, arguments = arguments_for(matrix, (n,), steps)
        call(Symbol(:block_set, ending), block, arguments..., something(weights, C_NULL))
        return OK
    end
end

function Data(batches::Function; dims = 2, shard = nothing)
    step = iterate(batches())
    isnothing(step) && throw(ArgumentError("the function gave no batches"))
    matrix, (_, d), _ = batch_layout(step[1], dims)
    stream = Ref{Any}(Stream(batches, dims, d, nothing, nothing))
    next = @cfunction(next_block, Cint, (Ptr{Cvoid}, Int64, Ptr{Cvoid}))
    made = create(:data, :data_from_stream, d, next, pointer_from_objref(stream))
    count() = sum(batch -> batch_layout(batch, dims)[2][1], batches())
    data = Data(made, eltype(matrix), d, count, dims)
    borrow!(data, stream)
    return join_shard!(data, shard)
end

Data(; covariance::AbstractMatrix, n_samples::Real, mean = nothing) =
    moments_data(covariance, n_samples, mean)

function moments_data(covariance, n_samples, mean)
    d = size(covariance, 1)
    size(covariance, 2) == d && (isnothing(mean) || length(mean) == d) ||
        throw(DimensionMismatch("the covariance must be square, and the mean as long as its side"))
    made = create(:data, :data_from_covariance, doubles(covariance),
                  isnothing(mean) ? C_NULL : doubles(mean), d, Float64(n_samples))
    return Data(made, Float64, d, 0, 2)
end

function Data(data::Data; layout...)
    isempty(layout) || throw(ArgumentError(
        "X is already a Data; give $(join(keys(layout), " and ")) when creating it"))
    return data
end

allreduce(user::Ptr{Cvoid}, values::Ptr{Float64}, n::Int64) =
    guarded(() -> (user_value(user)(unsafe_wrap(Array, values, n)); OK))

join_shard!(data::Data, ::Nothing) = data

function join_shard!(data::Data, shard)
    call(:data_set_communicator, data, Int(shard.rank), Int(shard.size),
         @cfunction(allreduce, Cint, (Ptr{Cvoid}, Ptr{Float64}, Int64)),
         user_pointer(data, shard.allreduce!))
    return data
end

"Give each observation a whole number; `setter` is `:data_set_labels` or `:data_set_groups`."
function set_codes!(data::Data, setter::Symbol, codes)
    call(setter, data, borrow!(data, collect(Int64, codes)), length(codes))
    return data
end

n_observations(data::Data) =
    data.n_observations isa Int ? data.n_observations : data.n_observations()

Base.show(io::IO, data::Data) =
    print(io, "Data with ", data.n_features, " features of ", data.eltype)
