# Cleaning signals by ICA.

export remove_sources

"""
    ICA(n_features, share::AbstractFloat)

Square ICA of the fewest principal components that have more than this `share` of the variance. A
fit gives each source's `explained_variances`, and their `variance_shares` of the data's.
"""
function ICA(d::Integer, share::AbstractFloat; settings...)
    0 < share < 1 || throw(ArgumentError("a share of variance must lie between 0 and 1, not $share"))
    return ICA(d; variance_kept = share, settings...)
end

"""
    remove_sources(ica, X, sources; dims=2)

`X` less what some sources add to it. `sources` is an index, a collection of them, or a mask. Unlike
[`inverse_transform`](@ref), this keeps what whitening dropped, so removing none changes nothing.
"""
function remove_sources(model::Model, X, sources; layout...)
    indices = source_indices(sources, result(Int, :transform_width, model)) .- 1
    data = data_for(model, X; layout...)
    cleaned = filled(Matrix{Float64}(undef, model.n_features, n_observations(data)),
                     :ica_remove_sources, model, data, indices, length(indices))
    return oriented(convert(Matrix{data.eltype}, cleaned), data.dims)
end

function source_indices(sources, n_sources)
    indices = unique!(vec(Int[source for source in sources]))
    outside = findfirst(!in(1:n_sources), indices)
    isnothing(outside) ||
        throw(ArgumentError("there is no source $(indices[outside]); the model has $n_sources"))
    return indices
end

source_indices(mask::AbstractVector{Bool}, n_sources) =
    length(mask) == n_sources ? findall(mask) :
    throw(DimensionMismatch("the mask has $(length(mask)) entries, for $n_sources sources"))
