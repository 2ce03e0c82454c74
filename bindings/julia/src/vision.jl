# Images, which are matrices of grey values. C sees each one transposed, so a patch is `vec(patch)`.

"""
    sample_patches(images, patch_size, n_patches; seed=0)

Square patches from random places in a matrix, or in each of several in turn, one to a column. Each
image is first standardised.
"""
function sample_patches(images, patch_size::Integer, n_patches::Integer; seed = 0)
    copies = [Matrix{Float64}(image) for image in images]
    foreach(image -> call(:standardize_image, image, length(image)), copies)
    return GC.@preserve copies filled(zeros(patch_size^2, n_patches), :sample_patches,
                                      pointer.(copies), size.(copies, 2), size.(copies, 1),
                                      length(copies), Int(patch_size), Int(n_patches), UInt64(seed))
end

sample_patches(image::AbstractMatrix{<:Real}, patch_size::Integer, n_patches::Integer; seed = 0) =
    sample_patches([image], patch_size, n_patches; seed)

"""
    mosaic(patterns; n_rows=nothing)

The columns of `patterns`, such as a model's `basis`, as square pictures in one matrix of bytes.
"""
function mosaic(patterns::AbstractMatrix; n_rows = nothing)
    side, count = isqrt(size(patterns, 1)), size(patterns, 2)
    side^2 == size(patterns, 1) ||
        throw(DimensionMismatch("a column of $(size(patterns, 1)) values is not a square"))
    height, width = Ref{Int}(), Ref{Int}()
    call(:mosaic_size, count, side, side, automatic(n_rows), height, width)
    return filled(zeros(UInt8, width[], height[]), :mosaic, doubles(patterns), count, side, side,
                  automatic(n_rows))
end

"""
    denoise(field, image, noise_deviation; prior_weight=nothing)

Remove white Gaussian noise with a [`MarkovRandomField`](@ref). More `prior_weight` gives a smoother
image; by default it is chosen by Stein's unbiased estimate of the error.
"""
denoise(model::Model, image::AbstractMatrix, noise_deviation::Real; prior_weight = nothing) =
    filled(zeros(size(image)), :random_field_denoise, model, doubles(image), size(image, 2),
           size(image, 1), Float64(noise_deviation), Float64(something(prior_weight, 0)))
