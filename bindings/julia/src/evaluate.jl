# Using a fitted model. `X` and its keywords are as for `Data`, and results are laid out as `X` is.

"The `dims` of one observation that was given as a vector."
const SINGLE = 0

data_for(model::Model, X, width = nothing; layout...) =
    Data(encoded(model, X; layout...); layout...)

data_for(model::Model, sequence::AbstractString; layout...) =
    data_for(model, shares_labels(model) ? collect(sequence) : [sequence]; layout...)

function data_for(model::Model, x::AbstractVector, width = model.n_features; dims = 2, others...)
    # Strings that the model has as categories are one observation, and any others are sequences.
    are_sequences = x isa Sequences && shares_labels(model) &&
                    !(eltype(something(categories(model), [])) <: AbstractString)
    (width == 1 || are_sequences) &&
        return Data(encoded(model, x; dims, others...); dims, others...)
    column = Data(encoded(model, reshape(x, :, 1); others...); others...)
    return Data(handle(column), column.eltype, length(x), 1, SINGLE)
end

oriented(outputs::AbstractMatrix, dims) =
    dims == SINGLE ? outputs[:, 1] : dims == 1 ? permutedims(outputs) : outputs

function per_observation(name::Symbol, model::Model, data::Data, T = Float64)
    values = filled(Vector{T}(undef, n_observations(data)), name, model, data)
    return data.dims == SINGLE ? only(values) : values
end

mapped(name::Symbol, model::Model, data::Data, width = model.n_features, T = Float64) =
    oriented(filled(Matrix{T}(undef, width, n_observations(data)), name, model, data), data.dims)

"""
    transform(model, X; dims=2)

The model's outputs, in the precision of `X`: sources, factors, codes or responsibilities.
"""
function transform(model::Model, X; layout...)
    data = data_for(model, X; layout...)
    name = data.eltype == Float32 ? :transform_f32 : :transform
    return mapped(name, model, data, result(Int, :transform_width, model), data.eltype)
end

"""
    stream_transform(model, X; precision, dims=2)

The outputs of [`transform`](@ref), as [`Data`](@ref) that computes them afresh on each pass, so
that models can be chained over more observations than memory holds. It keeps the weights and shard
of `X`, and a copy of the model. `precision` is `Float32` or `Float64`, by default that of `X`. Only
one call at a time may read the stream.
"""
function stream_transform(model::Model, X; precision = nothing, layout...)
    source = data_for(model, X; layout...)
    T = something(checked_precision(precision), source.eltype)
    made = create(:data, :data_from_transform, model, source, T == Float32)
    data = Data(made, T, result(Int, :transform_width, model), source.n_observations, source.dims)
    borrow!(data, source)
    return data
end

"""
    inverse_transform(model, outputs; precision=Float64, dims=2)

The observations that have these outputs, in `precision`, whatever that of the outputs.
"""
function inverse_transform(model::Model, Y; precision = Float64, layout...)
    data = data_for(model, Y, result(Int, :transform_width, model); layout...)
    T = something(checked_precision(precision), Float64)
    name = T == Float32 ? :inverse_transform_f32 : :inverse_transform
    return mapped(name, model, data, model.n_features, T)
end

"""
    logpdf(model, X; dims=2)

The normalised log-density of each observation. An unnormalised model first needs log Z, from
[`NCE`](@ref) or [`estimate_log_partition!`](@ref).
"""
logpdf(model::Model, X; layout...) =
    per_observation(:log_density, model, data_for(model, X; layout...))

"""
    log_unnormalized(model, X; dims=2)

The log-density plus log Z of each observation.
"""
log_unnormalized(model::Model, X; layout...) =
    per_observation(:log_unnormalized, model, data_for(model, X; layout...))

"""
    grad_logpdf(model, X; dims=2)

The gradient of the log-density at each observation.
"""
grad_logpdf(model::Model, X; layout...) =
    mapped(:grad_log_density, model, data_for(model, X; layout...))

"""
    log_partition(model)

log Z, if it is known.
"""
log_partition(model::Model) = result(Float64, :log_partition, model)

"""
    log_partition_error(model)

The standard error of [`log_partition`](@ref): 0 if that is exact, and `NaN` if NCE gave none.
"""
log_partition_error(model::Model) = result(Float64, :log_partition_error, model)

"""
    log_direction_ratio(layered, X; dims=2)

The log-density of each observation's direction under a [`LayeredImageModel`](@ref), less that of
the uniform density on the sphere.
"""
log_direction_ratio(model::Model, X; layout...) =
    per_observation(:layered_log_direction_ratio, model, data_for(model, X; layout...))

"""
    predict(mixture, X; dims=2)

The most probable component of each observation, counted from 1; an outlier component is 0.
"""
predict(model::Model, X; layout...) =
    per_observation(mixture_function(model, :predict), model,
                    data_for(model, X; layout...), Int) .+ 1

"""
    impute(model, X; dims=2)

`X` with its `missing` cells filled in by a mixture, factor analysis, PCA or sparse coding.
"""
impute(model::Model, X; layout...) = mapped(:impute, model, data_for(model, X; layout...))

"""
    reconstruct(sparse_coding, X; dims=2)

Each observation as its sparse code gives it back.
"""
reconstruct(model::Model, X; layout...) =
    mapped(:sparse_coding_reconstruct, model, data_for(model, X; layout...))

"""
    sparse_encode(sparse_coding, X; dims=2)
    sparse_encode(atoms, X; method=:laplace, alpha=1, cauchy_scale=1, non_negative=false,
                  n_nonzero=0, residual=0, dims=2)

The codes of [`transform`](@ref), as a sparse matrix. In place of a model, give a matrix whose
columns are the atoms; `method` is then `:laplace`, `:cauchy` or `:omp`.
"""
function sparse_encode(model::Model, X; layout...)
    data = data_for(model, X; layout...)
    codes = create(:codes, :sparse_coding_encode, model, data, data.eltype == Float32)
    return sparse_codes(codes, model.n_components, data)
end

function sparse_encode(atoms::AbstractMatrix, X::AbstractMatrix; method = :laplace, alpha = 1,
                       cauchy_scale = 1, non_negative = false, n_nonzero = 0, residual = 0,
                       layout...)
    data, (d, k) = Data(X; layout...), size(atoms)
    d == data.n_features ||
        throw(DimensionMismatch("the atoms have $d features, but X has $(data.n_features)"))
    codes = create(:codes, :sparse_encode, data, Matrix{Float64}(atoms), k, String(method),
                   Float64(alpha), Float64(cauchy_scale), Bool(non_negative), Int(n_nonzero),
                   Float64(residual), data.eltype == Float32, C_NULL, 0)
    return sparse_codes(codes, k, data)
end

function sparse_codes(codes, n_atoms, data::Data)
    n, count = query(Int, :codes_rows, codes), query(Int, :codes_count, codes)
    starts, atoms, values = zeros(Int, n + 1), zeros(Int32, count), zeros(count)
    call(:codes_get, codes, starts, n + 1, atoms, values, count)
    matrix = SparseMatrixCSC(n_atoms, n, starts .+ 1, atoms .+ 1, data.eltype.(values))
    return oriented(matrix, data.dims)
end

"""
    largest_alpha(sparse_coding, X; dims=2)

The `alpha` at and above which the Laplace prior makes every code zero.
"""
largest_alpha(model::Model, X; layout...) =
    result(Float64, :sparse_coding_largest_alpha, model, data_for(model, X; layout...))

"""
    rotate_factors!(factor_analysis, criterion=:varimax; normalize=false)

Rotate by `:varimax` or `:quartimax`, or obliquely by `:promax`, `:oblimin` or `:geomin`. The rotated
loadings are `basis`. With `normalize=true` all features count alike (Kaiser's normalisation), as
they do in R.
"""
rotate_factors!(model::Model, criterion::Symbol = :varimax; normalize::Bool = false) =
    (call(:factor_analysis_rotate, model, criterion, normalize); model)

"""
    covariance(model)

The covariance matrix that a factor analysis or PCA implies.
"""
covariance(model::Model) =
    filled(zeros(model.n_features, model.n_features), :factor_covariance, model)

"""
    precision_matrix(model)

The inverse of [`covariance`](@ref).
"""
precision_matrix(model::Model) =
    filled(zeros(model.n_features, model.n_features), :factor_precision, model)
