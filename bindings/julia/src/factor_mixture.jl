# Mixtures of factor analysers.

export FactorMixture

"""
    FactorMixture(n_features, n_components=1, n_factors=1; noise=:separate)

A mixture whose component `k` has the covariance `G * G' + Diagonal(noise_variances[:, k])`, for
`G = loadings[:, :, k]`. No covariance is formed, so it suits data with many features. With
`noise=:shared` all components have one column of `noise_variances`.

It has `weights` and `means` too, and takes `missing` cells. [`transform`](@ref) gives the
responsibilities. $SETTINGS
"""
FactorMixture(d::Integer, k::Integer = 1, q::Integer = 1; n_components = k, n_factors = q,
              settings...) =
    Model(:factor_mixture_create, Int(d), Int(n_components), Int(n_factors); settings...)
