chain(n) = cumsum(randn(Xoshiro(3), 3, n); dims = 1)

@testset "the SMIC of a Gaussian has twice the kurtosis as its penalty" begin
    x = laplace(Xoshiro(1), 1, 500)
    z = x .- sum(x) / 500
    kurtosis = 500 * sum(z .^ 4) / sum(z .^ 2)^2
    model = fit(ExponentialFamily, x, :gaussian)
    @test information_criterion(model, x) ≈ 2kurtosis - 500
    @test_logs (:warn, r"minimise the loss") information_criterion(model, x .+ 1)
end

@testset "copies within a group add nothing" begin
    X = chain(200)
    expected = fit(ExponentialFamily, X, :gaussian).coefficient_covariance * 200 / 199
    labels = ["site $i" for i in 1:200]
    grouped = fit(ExponentialFamily, [X X], :gaussian; groups = [labels; labels])
    @test grouped.coefficient_covariance ≈ expected
    blocked = fit(ExponentialFamily, repeat(X; inner = (1, 3)), :gaussian; block_length = 3)
    @test blocked.coefficient_covariance ≈ expected
    @test_throws "observation 2 is missing" fit!(blocked, X; groups = [1; missing; 3:200])
    @test refuses(() -> fit!(blocked, X; groups = 1:199), :argument, "one per row")
end

@testset "selection among graphs with a held edge" begin
    X = chain(500)
    models = [fix!(ExponentialFamily(3, :gaussian), [edge]) for edge in ("-x0*x1", "-x0*x2")]
    best, values = select_model!(models, X)
    @test best === models[2] && best.precision[1, 3] == 0
    @test values[2] == information_criterion(best, X)
    @test fit!(fix!(best, [1]; values = 0.25), X).coefficients[1] == 0.25
    @test best.precision[1, 3] != 0
    @test_throws "no coefficient is named" fix!(best, ["x4"])
    @test refuses(() -> select_model!([best, ExponentialFamily(3, :von_mises)], X), :argument,
                  "sample space")
end
