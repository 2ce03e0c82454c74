"The least cosine between a column of `truth` and its nearest column of `found`."
function worst_match(found, truth)
    unit(A) = A ./ norm.(eachcol(A))'
    return minimum(maximum(abs, unit(found)' * unit(truth); dims = 1))
end

sample_covariance(X) = (Z = X .- sum(X; dims = 2) / size(X, 2); Z * Z' / size(X, 2))

let (X, mixing) = mixed_sources(5000)
    @testset "ICA by $method" for method in (Likelihood(), ScoreMatching(), NCE(noise_ratio = 2))
        ica = fit(ICA, X; method)
        @test worst_match(ica.basis, mixing) > 0.98
        @test transform(ica, X) ≈ ica.filters' * (X .- ica.mean)
        @test inverse_transform(ica, transform(ica, X)) ≈ X
        narrow = inverse_transform(ica, transform(ica, X); precision = Float32)
        @test eltype(narrow) == Float32 && narrow ≈ X
    end

    @testset "the score of $(Unnorm.kind(model)) is the slope of its density" for model in (
        OvercompleteICA(4, 6), ISA(4), TopographicICA(4, (1, 4)), TwoLayerModel(4, 4, 2),
        EnergyNetwork(4, (5,)), LayeredImageModel(4, (6, 3)), ExponentialFamily(4))
        quietly(() -> fit!(model, X[:, 1:1000]))
        x, h = X[:, 1], Matrix(1e-5I, 4, 4)
        slopes = (log_unnormalized(model, x .+ h) - log_unnormalized(model, x .- h)) / 2e-5
        @test grad_logpdf(model, X[:, 1:1]) ≈ slopes rtol = 1e-4
    end

    @testset "the Gaussian, its samples and its log Z" begin
        C, gaussian = sample_covariance(X), fit(ExponentialFamily, X)
        @test gaussian.precision ≈ inv(C)
        @test length(statistic_names(gaussian)) == length(gaussian.standard_errors) == 14
        sampler = Sampler(temperatures = 200)
        @test sample_covariance(sample(gaussian, 5000; seed = 1)) ≈ C rtol = 0.1
        @test sample_covariance(sample(gaussian, 5000, sampler)) ≈ C rtol = 0.1
        @test 0.6 < sampler.acceptance < 0.95
        annealed = estimate_log_partition!(gaussian, sampler)
        @test annealed.estimate ≈ log_partition(gaussian) atol = 0.1
        @test log_partition_error(gaussian) == 0
        @test isdiag(fit(ExponentialFamily, X; method = ClosedForm(penalty = 100)).precision)
        independent = randn(Xoshiro(1), 4, 2000)
        graph = fit(ExponentialFamily, independent; method = ClosedForm(penalty = :ebic))
        @test isdiag(graph.precision)
        published = ClosedForm(penalty = :ebic, calibrate_ebic = false)
        @test fit(ExponentialFamily, independent; method = published).path_ebic != graph.path_ebic
        bare = fit(ExponentialFamily, X; method = ClosedForm(standard_errors = false))
        @test :standard_errors ∉ propertynames(bare)
    end

    @testset "the Gaussian's Hyvärinen score" begin
        gaussian, held_out = fit(ExponentialFamily, X[:, 1:500]), X[:, 501:1000]
        slopes, C = grad_logpdf(gaussian, held_out), sample_covariance(held_out)
        above, below = held_out .- minimum(held_out; dims = 2), maximum(held_out; dims = 2) .- held_out
        δ, σ = min.(above, below), sqrt.(diag(C))
        h, h′ = min.(δ, σ) .^ 2, 2δ .* sign.(below - above) .* (δ .< σ)
        expected = sum(h′ .* slopes + h .* (slopes .^ 2 / 2 .- diag(gaussian.precision))) / 500
        @test hyvarinen_score(gaussian, held_out) ≈ expected
        @test hyvarinen_score(gaussian, held_out'; dims = 1, weights = fill(2, 500)) ≈ expected
        @test refuses(() -> hyvarinen_score(fit(PCA, X), X), :unsupported, "their sample space")
    end

    @testset "NCE's own log Z" begin
        gaussian = fit(ExponentialFamily, X; method = NCE(standard_errors = true))
        found = report(gaussian)
        @test abs(found.log_partition - log_partition(gaussian)) < 3found.log_partition_error < 0.2
    end

    @testset "the ratio of directions has mean 1 under Gaussian rows" begin
        layered = quietly(() -> fit(LayeredImageModel, X, 4; method = NCE(max_iterations = 30)))
        rows = layered.mean .+ layered.dewhitening * randn(Xoshiro(5), 4, 5000)
        @test sum(exp, log_direction_ratio(layered, rows)) / 5000 ≈ 1 atol = 0.05
    end

    @testset "conditional NCE finds a Gaussian, and learns above held layers" begin
        gaussian = fit(ExponentialFamily, X; method = ConditionalNCE(noise_scale = 0.4))
        @test gaussian.precision ≈ inv(sample_covariance(X)) rtol = 0.15
        @test report(gaussian).noise_scale == 0.4
        layered = LayeredImageModel(4, (6, 3, 2); gain_control = :center, lower_layers = :hold)
        quietly(() -> fit!(layered, X; method = ConditionalNCE(max_iterations = 6)))
        @test rank(layered.pool_whitening; rtol = 1e-9) == 2
    end

    @testset "PCA and factor analysis" begin
        @test fit(PCA, X, 2).variances ≈ eigvals(sample_covariance(X))[[4, 3]]
        loadings = [0.9 0.8 0.7 0 0 0; 0 0 0 0.8 0.7 0.6]'
        C = loadings * loadings' + Diagonal(1 .- vec(sum(abs2, loadings; dims = 2)))
        factors = fit(FactorAnalysis, Data(covariance = C, n_samples = 500), 2)
        @test covariance(factors) ≈ C atol = 1e-4
        @test precision_matrix(factors) ≈ inv(covariance(factors))
        @test rotate_factors!(factors; normalize = true).basis ≈ loadings atol = 1e-3
    end
end

@testset "mixtures" begin
    X = clusters(2000)
    best, values = select_model!([GaussianMixture(2, k) for k in 1:3], X)
    @test best.weights ≈ [0.75, 0.25]
    @test predict(best, X[:, 1:4]) == [1, 1, 1, 2]
    @test values[2] ≈ bic(best, X) ≈ aic(best, X) + 11 * (log(2000) - 2)
    draws, labels = sample_labeled(best, 200; seed = 1)
    @test draws == sample(best, 200; seed = 1) && labels == predict(best, draws)
    @test objective(best, X) ≈ -sum(logpdf(best, X)) / 2000
    @test_logs (:warn, r"count as 1 row") bic(best, X; weights = fill(1 / 2000, 2000))

    models = [GaussianMixture(2, 1), GaussianMixture(2, 9)]
    @test select_model!(models, X[:, 1:8]).best === models[1]
    @test last(report(models[2]).warnings).kind == :passed_over
end

@testset "sparse codes in an orthonormal dictionary are shrunk" begin
    X, coder = [3 0.5; -2 0.2; 0.1 -4], SparseCoding(3; atoms = Matrix(I, 3, 3), alpha = 1)
    @test sparse_encode(coder, X) ≈ transform(coder, X) ≈ reconstruct(coder, X) ≈ [2 0; -1 0; 0 -3]
    @test sparse_encode(Matrix(I, 3, 3), X; alpha = 2, non_negative = true) ≈ [1 0; 0 0; 0 0]
    @test sparse_encode(Matrix(I, 3, 3), X; method = :omp, n_nonzero = 1) ≈ [3 0; 0 0; 0 -4]
    @test_throws DimensionMismatch sparse_encode(ones(2, 3), X)
    @test largest_alpha(coder, X) ≈ 4
    @test nnz(sparse_encode(coder, X'; dims = 1)) == 3
    learned = fit(SparseCoding, mixed_sources(500)[1], 6; method = EM(tolerance = 1e-3))
    @test norm.(eachcol(learned.atoms)) ≈ ones(6)
end
