# The kernel Stein test.

"The Stein kernel of every pair of observations, from their scores."
function stein_matrix(X, scores)
    d, n = size(X)
    deviation = sqrt.(sum(abs2, X .- sum(X; dims = 2) / n; dims = 2) / n)
    Z, Ψ = X ./ deviation, scores .* deviation
    function h(i, j)
        r = Z[:, i] - Z[:, j]
        u = 1 + r ⋅ r
        return Ψ[:, i] ⋅ Ψ[:, j] / √u + ((Ψ[:, i] - Ψ[:, j]) ⋅ r + d) / u^1.5 - 3(r ⋅ r) / u^2.5
    end
    return [h(i, j) for i in 1:n, j in 1:n]
end

@testset "one Gaussian does not fit two clusters, and two do" begin
    X = clusters(120)
    one = fit(GaussianMixture, X, 1)
    result = @test_logs goodness_of_fit(one, X; draws = 39, whiten = false)
    H = stein_matrix(X, grad_logpdf(one, X))
    @test result.statistic ≈ sum(H) / 120
    @test witness(result, X) ≈ vec(sum(H; dims = 1)) / 120
    @test witness(result, X[:, 1]) ≈ sum(H[:, 1]) / 120
    @test result.refitted && !result.conservative && result.form == :quadratic
    @test length(result.draws) == 39 && result.p_value == 1 / 40
    @test occursin("p = 0.025", repr(result))
    @test goodness_of_fit(fit(GaussianMixture, X, 2), X; draws = 39).p_value > 0.05
    linear = goodness_of_fit(one, permutedims(X); dims = 1, form = :linear, draws = 9,
                             whiten = false)
    @test linear.form == :linear && linear.refitted
    @test linear.statistic ≈ result.statistic rtol = 1e-3
    @test goodness_of_fit(one, X; whiten = true, draws = 1).whitened && !result.whitened
end

@testset "signs on the fitted observations are conservative" begin
    X = clusters(120)
    model = fit(GaussianMixture, X, 2)
    result = @test_logs (:warn, r"conservative") goodness_of_fit(model, X; refit = false)
    @test result.conservative && !result.refitted && length(result.draws) == 999
    @test result.draws == goodness_of_fit(model, X; refit = false, fitted = false).draws
    @test result.draws != goodness_of_fit(model, X; refit = false, fitted = false, seed = 1).draws
    @test_throws ArgumentError goodness_of_fit(model, X; form = :cubic)
    @test refuses(() -> goodness_of_fit(fit(Whitening, X), X), :unsupported, "no score")
end

@testset "refits use the method of the fit" begin
    X = clusters(120)
    method = ClosedForm(; ridge = 1)
    model = fit(ExponentialFamily, X; method)
    draws = goodness_of_fit(copy(model), X; draws = 5).draws
    @test draws == goodness_of_fit(model, X; method, draws = 5).draws
    @test draws != goodness_of_fit(model, X; method = ClosedForm(), draws = 5).draws
end
