let d = 10, rng = Xoshiro(3)
    truth = FactorMixture(d, 2, 2; noise = :shared, weights = [0.7, 0.3], means = 2randn(rng, d, 2),
                          loadings = randn(rng, d, 2, 2), noise_variances = fill(0.5, d, 1))
    X, labels = sample_labeled(truth, 1000; seed = 1)
    model = fit(FactorMixture, X, 2, 2; noise = :shared)

    @testset "it recovers its samples' components" begin
        @test sum(predict(model, X) .== labels) > 990
        @test maximum(abs, model.noise_variances .- 0.5) < 0.15
        @test bic(model, X) < bic(fit(FactorMixture, X, 1, 2), X)
    end

    @testset "its density is that of the dense covariances" begin
        function term(k, x)
            G, r = model.loadings[:, :, k], x - model.means[:, k]
            Σ = G * G' + Diagonal(model.noise_variances[:, 1])
            return model.weights[k] * exp(-(r' * (Σ \ r) + logdet(2π * Σ)) / 2)
        end
        @test logpdf(model, X[:, 1]) ≈ log(term(1, X[:, 1]) + term(2, X[:, 1]))
    end
end
