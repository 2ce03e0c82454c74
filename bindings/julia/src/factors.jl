# What comes before a factor analysis: ordinal items' correlations, and the number of factors.

export parallel_analysis, polychoric

"Call a function whose last argument receives a report, and log its warnings."
function call_and_warn(name::Symbol, arguments...)
    made = Ref(C_NULL)
    interruptible(name, arguments..., made)
    log_warnings(Report(Handle(made[], :report)))
end

"A matrix that is known to hold polychoric correlations."
struct PolychoricMatrix <: AbstractMatrix{Float64}
    values::Matrix{Float64}
end

Base.size(R::PolychoricMatrix) = size(R.values)
Base.getindex(R::PolychoricMatrix, i::Int, j::Int) = R.values[i, j]

function moments_data(R::PolychoricMatrix, n_samples, mean)
    data = moments_data(R.values, n_samples, mean)
    call(:data_mark_polychoric, data)
    return data
end

"""
    polychoric(X; correction=0.5, smooth=true, dims=2, weights)

The correlations of the normal variables behind ordinal features, each of 2 to 32 distinct values.
Each pair uses the observations that have both. An empty cell of a 2 × 2 table counts as `correction`
observations, and `smooth` raises any negative eigenvalues of the result. Fit a model to it with
`Data(; covariance, n_samples)`; its type makes the fit warn that the test of fit does not hold.
"""
function polychoric(X; correction::Real = 0.5, smooth::Bool = true, layout...)
    data = Data(X; layout...)
    matrix = zeros(data.n_features, data.n_features)
    call_and_warn(:polychoric, data, Float64(correction), smooth, matrix, length(matrix))
    return PolychoricMatrix(matrix)
end

"""
    parallel_analysis(X; method=:factors, n_draws=100, quantile=0.95, seed=0, dims=2, weights)
        -> (n_factors, eigenvalues, thresholds)

Count the leading eigenvalues of the correlations that exceed the `quantile` of those in `n_draws`
samples of independent features. `:components` takes the correlation matrix as it is, and `:factors`
puts the communalities of one factor on its diagonal. `X` may be `Data(; covariance, n_samples)`.
"""
function parallel_analysis(X; method::Symbol = :factors, n_draws::Integer = 100,
                           quantile::Real = 0.95, seed::Integer = 0, layout...)
    data = Data(X; layout...)
    count, eigenvalues, thresholds = Ref{Int}(), zeros(data.n_features), zeros(data.n_features)
    call_and_warn(:parallel_analysis, data, method, Int(n_draws), Float64(quantile), UInt64(seed),
                  count, eigenvalues, thresholds, length(thresholds))
    return (; n_factors = count[], eigenvalues, thresholds)
end
