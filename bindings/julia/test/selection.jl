# Covariance shapes, the ICL, and choosing among mixtures.

let rng = Xoshiro(3)
    # Two clusters of one shape, and of different sizes and orientations.
    X = hcat([3 0; 0 0.5] * randn(rng, 2, 400), 2 * [0 0.5; 3 0] * randn(rng, 2, 200) .+ [9, 0])

    @testset "a fit obeys its shape, and the ICL is its definition" begin
        model = fit(GaussianMixture, X, 2; covariance = :VEV)
        ratios = [cond(model.covariances[:, :, k]) for k in 1:2]
        @test ratios[1] ≈ ratios[2]
        doubt = -2sum(log, maximum(transform(model, X); dims = 1))
        @test doubt > 1
        @test icl(model, X) ≈ bic(model, X) + doubt
    end

    @testset "selection finds the planted size and shape" begin
        best, values, models = quietly(() -> select_mixture(X, 1:3; covariances = :all))
        @test (best.n_components, best.covariance) == (2, :VEV)
        @test length(values) == 42 && models[2, :VEV] === best
        @test values[2, :VEV] == bic(best, X)
        @test report(best).stop == :converged

        labels = [2; zeros(Int, 598); 1]
        rows = select_mixture(permutedims(X), 2:2; covariances = :VEV, criterion = :icl, dims = 1,
                              labels)
        @test rows.values[2, :VEV] ≈ icl(best, X) rtol = 1e-3
        @test rows.best.weights ≈ reverse(best.weights) rtol = 1e-2
    end

    @testset "bad arguments are named" begin
        @test_throws "criterion" select_mixture(X; criterion = :dic)
        @test_throws "covariances" select_mixture(X; covariance = :full)
        @test_throws "to choose from" select_mixture(X, 1:0)
        @test refuses(() -> select_mixture(X; covariances = :round), :argument, "VEV")
    end
end
