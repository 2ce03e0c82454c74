"Two blocks of four features with loadings of 0.8, whose factors have a correlation of 0.4."
function correlated_blocks()
    pattern = [i ÷ 4 == a ? 0.8 : 0.0 for i in 0:7, a in 0:1]
    R = pattern * [1 0.4; 0.4 1] * pattern' + 0.36I
    return Matrix(Symmetric(R)), cholesky(Symmetric(R)).L * randn(Xoshiro(3), 8, 3000)
end

@testset "oblique rotations and minimum residuals find correlated blocks" begin
    R, X = correlated_blocks()
    moments = Data(; covariance = R, n_samples = 500)
    model = fit(FactorAnalysis, moments, 2; method = :minres, scores = :bartlett)
    @test rotate_factors!(model, :oblimin).method == :minres
    @test model.factor_correlations ≈ [1 0.4; 0.4 1] atol = 1e-5
    @test model.communalities ≈ fill(0.64, 8) atol = 1e-5
    @test model.rmsea == 0 && model.srmr < 1e-5 && model.tli > 1
    @test transform(model, inverse_transform(model, [1.0 2; 3 4])) ≈ [1 2; 3 4]
    @test rotate_factors!(model, :geomin).factor_correlations[1, 2] ≈ 0.4 atol = 0.02

    summary = summarize(model; names = ["<a>"; string.(2:8)])
    @test occursin("geomin", summary.text) && occursin("&lt;a&gt;", summary.html)

    blanked = [rand(Xoshiro(i)) < 0.1 ? missing : X[i] for i in LinearIndices(X)]
    one, two = (fit(FactorAnalysis, blanked, k) for k in 1:2)
    @test one.p_value < 1e-6 && two.p_value > 1e-3 && bic(two, blanked) < bic(one, blanked)
end

@testset "ordinal items give their correlations and their number of factors" begin
    R, X = correlated_blocks()
    items = (X .> -0.5) + (X .> 1)
    @test maximum(abs, polychoric(items) - R) < 0.07
    @test only(polychoric([0 0; 0 1; 1 0; 1 1]; dims = 1, weights = [2, 1, 1, 2])[1:1, 2]) ≈ 0.5
    @test refuses(() -> polychoric(X), :data, "takes over 32 values")
    @test_logs (:warn, r"at its limit") polychoric([1 2 3; 1 2 3])
    moments = Data(; covariance = polychoric(items), n_samples = 3000)
    @test_logs (:warn, r"polychoric correlations vary") fit(FactorAnalysis, moments, 2)

    found = parallel_analysis(Data(; covariance = R, n_samples = 500); method = :components)
    @test found.n_factors == parallel_analysis(items).n_factors == 2
    @test found.eigenvalues ≈ reverse(eigvals(R))
end
