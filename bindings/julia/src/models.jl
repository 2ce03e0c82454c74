# The constructors. Each takes the number of features first; `fit` supplies it from the data.
# A size that has a position is also a keyword, whose default is the positional argument.

const SETTINGS = "Further keywords set its options and starting arrays; see [`Model`](@ref)."

"""
    Whitening(n_features, n_components=nothing; kind=:pca)

PCA or ZCA whitening, by default of all the dimensions that the data span. $SETTINGS
"""
Whitening(d::Integer, k = nothing; n_components = k, settings...) =
    Model(:whitening, d, (; n_components); settings...)

"""
    ICA(n_features, n_components=nothing; potential=:logcosh, input=:whiten)

Square ICA. The sources are `filters' * (X .- mean)`, and `basis` mixes them. $SETTINGS
"""
ICA(d::Integer, k = nothing; n_components = k, settings...) =
    Model(:ica, d, (; n_components); settings...)

"""
    OvercompleteICA(n_features, n_filters=nothing; n_components=nothing, potential=:logcosh)

ICA with more `filters` than components, each with one of the `filter_weights`. $SETTINGS
"""
OvercompleteICA(d::Integer, m = nothing; n_filters = m, n_components = nothing, settings...) =
    Model(:overcomplete_ica, d, (; n_components, n_filters); settings...)

"""
    ISA(n_features, n_components=nothing; subspace_size=2)

Independent subspace analysis; a subspace is consecutive columns of `filters`. $SETTINGS
"""
ISA(d::Integer, k = nothing; n_components = k, subspace_size = 2, settings...) =
    Model(:isa_create, Int(d), automatic(n_components), Int(subspace_size); settings...)

"""
    TopographicICA(n_features, grid=(nothing, nothing); radius=1, n_components=nothing)

ICA whose filters lie on a torus of size `grid`, pooled within `radius` steps. $SETTINGS
"""
TopographicICA(d::Integer, sides = (nothing, nothing); grid = sides, radius = 1,
               n_components = nothing, settings...) =
    Model(:topographic_ica_create, Int(d), automatic(n_components), automatic(grid[1]),
          automatic(grid[2]), Int(radius); settings...)

"""
    TwoLayerModel(n_features, n_filters=nothing, n_pools=nothing; n_components=nothing)

Filters with a learned, non-negative `pooling` of their squares. $SETTINGS
"""
TwoLayerModel(d::Integer, m = nothing, p = nothing; n_filters = m, n_pools = p,
              n_components = nothing, settings...) =
    Model(:two_layer_create, Int(d), automatic(n_components), automatic(n_filters),
          automatic(n_pools); settings...)

"""
    LayeredImageModel(n_features, layer_sizes=(64, 32); n_components=nothing)

One to three layers of simple cells, complex cells and contours, fitted by NCE. $SETTINGS
"""
LayeredImageModel(d::Integer, sizes = (64, 32); layer_sizes = sizes, n_components = nothing,
                  settings...) =
    Model(:layered_create, Int(d), automatic(n_components), Int[layer_sizes...],
          length(layer_sizes); settings...)

"""
    EnergyNetwork(n_features, hidden_layer_sizes=(32, 32); activation=:tanh, n_components=nothing)

A density whose shape is a multilayer perceptron. $SETTINGS
"""
EnergyNetwork(d::Integer, sizes = (32, 32); hidden_layer_sizes = sizes, n_components = nothing,
              settings...) =
    Model(:network_create, Int(d), automatic(n_components), Int[hidden_layer_sizes...],
          length(hidden_layer_sizes); settings...)

"""
    MarkovRandomField(n_features, n_filters=nothing; filter_size=nothing, patch_size=square)

A convolutional prior for images, learned from patches of `patch_size`, each given as `vec(patch)`.
See [`denoise`](@ref). $SETTINGS
"""
function MarkovRandomField(d::Integer, m = nothing; n_filters = m, filter_size = nothing,
                           patch_size = (isqrt(d), isqrt(d)), settings...)
    prod(patch_size) == d ||
        throw(DimensionMismatch("$d features are not a patch of $patch_size; give patch_size"))
    return Model(:random_field_create, Int(patch_size[2]), Int(patch_size[1]), automatic(n_filters),
                 automatic(filter_size); settings...)
end

"""
    ExponentialFamily(n_features, family=:gaussian; degree=nothing, domain=:auto)

One of `:gaussian`, `:truncated_gaussian`, `:gamma`, `:polynomial` and `:von_mises`; on the sphere
`:von_mises_fisher`, `:bingham` and `:fisher_bingham`; on the simplex `:dirichlet` and
`:pairwise_simplex`; `:ising` for binary features; and `:potts` for categories, which also takes a
vector of aligned sequences, and a `gap` such as `'-'`. `domain` is a name or `(lower, upper)`, as
for [`CustomEnergy`](@ref), but one for all features.

A fit gives `coefficients` and `standard_errors`, and whichever the family has of `precision`,
`linear`, `concentration`, `fields`, `couplings`, `coupling_strengths` and `contact_scores`.
$SETTINGS
"""
ExponentialFamily(d::Integer, family::Symbol = :gaussian; degree = nothing, settings...) =
    Model(:exponential_family_create, Int(d), family, automatic(degree); settings...)

"""
    FactorAnalysis(n_features, n_components=nothing; method=:likelihood, scores=:regression)

It has `loadings`, `standardized_loadings`, `uniquenesses`, `communalities`, `rmsea` and a `p_value`,
and takes `missing` cells. `method` may be `:minres`, and `scores` `:bartlett`. See
[`rotate_factors!`](@ref), [`summarize`](@ref), [`parallel_analysis`](@ref) and
[`polychoric`](@ref). $SETTINGS
"""
FactorAnalysis(d::Integer, k = nothing; n_components = k, settings...) =
    Model(:factor_analysis, d, (; n_components); settings...)

"""
    PCA(n_features, n_components=nothing; variance_kept=1)

Probabilistic PCA. It has `axes`, `variances` and `loadings`, and takes `missing` cells. $SETTINGS
"""
PCA(d::Integer, k = nothing; n_components = k, settings...) =
    Model(:pca, d, (; n_components); settings...)

"""
    SparseCoding(n_features, n_components=nothing; alpha=1, prior=:laplace)

A dictionary of `atoms`. [`transform`](@ref) and [`sparse_encode`](@ref) give the codes; to use a
dictionary of your own, pass `atoms` and do not fit. $SETTINGS
"""
SparseCoding(d::Integer, k = nothing; n_components = k, settings...) =
    Model(:sparse_coding, d, (; n_components); settings...)

"""
    ContrastNormalization(n_features; quantile=0.1)

Removes each patch's mean and divides it by its softened length.
"""
ContrastNormalization(d::Integer; settings...) =
    Model(:contrast_normalization, d, (;); settings...)

"""
    ComplexCells(n_features, frequencies=(1/8, 1/6, 1/4); n_places=6, n_orientations=12,
                 envelope=0.4)

A bank of fixed quadrature Gabor pairs for square patches, with `frequencies` in cycles per pixel.
The library's x axis runs down a patch here, and its y axis across. $SETTINGS
"""
function ComplexCells(d::Integer, bands = (1 / 8, 1 / 6, 1 / 4); frequencies = bands, n_places = 6,
                      n_orientations = 12, settings...)
    isqrt(d)^2 == d || throw(DimensionMismatch("$d features are not a square patch"))
    return Model(:complex_cells_create, isqrt(Int(d)), Int(n_places), Int(n_orientations),
                 Float64[frequencies...], length(frequencies); settings...)
end
