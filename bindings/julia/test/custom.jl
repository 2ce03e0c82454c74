let rng = Xoshiro(4), x = vec(sum(randexp(rng, 3, 4000); dims = 1)) / 2
    gamma(θ, x) = (θ[1] - 1) * log(x) - θ[2] * x

    @testset "an energy, with and without its gradient" begin
        plain = fit(CustomEnergy, x, gamma, [1, 1]; domain = :positive, bounds = (0, Inf))
        @test all(abs.(plain.parameters - [3, 2]) .< 3 * plain.standard_errors .< 0.6)
        gradient(θ, x) = (log(x), -x)
        exact = fit(CustomEnergy, x, gamma, [1, 1]; domain = :positive, gradient)
        @test exact.parameters ≈ plain.parameters rtol = 1e-3

        path = tempname()
        Unnorm.save(path, plain)
        loaded = attach!(Unnorm.load(path), gamma)
        GC.gc()
        @test log_unnormalized(loaded, x) ≈ gamma.(Ref(plain.parameters), x)
    end

    @testset "statistics" begin
        statistics(x) = (log(x), -x)
        family = fit(ExponentialFamily, x, statistics, 2; domain = :positive, base = x -> -log(x))
        @test all(abs.(family.coefficients - [3, 2]) .< 3 * family.standard_errors .< 0.6)
        path = tempname()
        Unnorm.save(path, family)
        loaded = attach!(Unnorm.load(path), statistics; base = x -> -log(x))
        @test log_unnormalized(loaded, x) == log_unnormalized(family, x)
    end

    @testset "a family's domain as a pair" begin
        family(; domain...) = fit(ExponentialFamily, x, x -> (log(x), -x), 2; domain...)
        paired = family(domain = (0, Inf))
        @test paired.coefficients ≈ family(domain = :non_negative).coefficients rtol = 1e-5
        unfitted = ExponentialFamily(1, :polynomial; domain = (-1, 2))
        @test refuses(() -> unfitted.domain = (0, NaN), :argument, "upper")
        @test (unfitted.domain, unfitted.lower, unfitted.upper) == (:interval, -1, 2)
    end

    @testset "the copy that progress gets keeps its functions alive" begin
        copies = Model[]
        method = ScoreMatching(progress = (_, _, model) -> push!(copies, model))
        fit(CustomEnergy, x, gamma, [1, 1]; domain = :positive, method)
        GC.gc()
        @test !isempty(Unnorm.handle(copies[1]).borrowed)
        @test log_unnormalized(copies[1], x) ≈ gamma.(Ref(copies[1].parameters), x)
    end

    @testset "NCE against one's own noise" begin
        X = randn(rng, 2, 4000)
        noise = 2 * randn(rng, 2, 8000), x -> -sum(abs2, x) / 8 - log(8π)
        energy(θ, x) = -θ[1] * sum(abs2, x) / 2
        for noise in (noise, fit(GaussianMixture, noise[1], 1))
            model = fit(CustomEnergy, X, energy, [0.5]; method = NCE(; noise))
            @test [model.parameters; log_partition(model)] ≈ [1, log(2π)] atol = 0.12
        end
        by_rows = NCE(noise = (Data(noise[1]'; dims = 1), noise[2]))
        @test fit(CustomEnergy, X', energy, [0.5]; dims = 1, method = by_rows).parameters ==
              fit(CustomEnergy, X, energy, [0.5]; method = NCE(; noise)).parameters
        expected = fit(CustomEnergy, X, energy, [0.5]; method = by_rows).parameters
        rows = noise[1]', noise[2]
        for method in (NCE(noise = rows), NCE(noise = rows, dims = 1), NCE(; noise))
            @test fit(CustomEnergy, X', energy, [0.5]; dims = 1, method).parameters == expected
        end
        square = [1.0 3; -2 0.5]
        model = CustomEnergy(2, energy, [0.5])
        @test objective(model, X'; dims = 1, method = NCE(noise = (square, sum))) ==
              objective(model, X; method = NCE(noise = (square', sum))) !=
              objective(model, X; method = NCE(noise = (square, sum)))
    end

    @testset "faults in the functions come back as they are" begin
        @test_throws DomainError fit(CustomEnergy, -x, gamma, [2, 1])
        @test_throws "gave 1 values" fit(ExponentialFamily, x, x -> x, 2)
        wrong(θ, x) = (log(x), x)
        @test refuses(:argument, "parameter 1") do
            fit(CustomEnergy, x, gamma, [2, 1]; domain = :positive, gradient = wrong)
        end
    end
end

@testset "derivatives that are given are used, and checked" begin
    X = [1 0; 0.5 1] * randn(Xoshiro(4), 2, 2000)
    statistics, base = x -> (x[1] * x[2], x[2]^2), x -> -x[1]^2
    derivatives(x, j) = j == 1 ? ((x[2], 0), (0, 0)) : ((x[1], 2x[2]), (0, 2))
    base_derivatives(x, j) = j == 1 ? (-2x[1], -2) : (0, 0)
    exact = fit(ExponentialFamily, X, statistics, 2; base, derivatives, base_derivatives)
    by_differences = fit(ExponentialFamily, X, statistics, 2; base)
    @test exact.coefficients ≈ by_differences.coefficients rtol = 1e-5
    attach!(exact, statistics; base, base_derivatives = (x, j) -> (1, 0))
    @test refuses(() -> fit!(exact, X), :argument, "of the base")

    energy(gradient) = CustomEnergy(2, (θ, x) -> -θ[1] * x'x, [1]; gradient)
    @test isnothing(check_derivatives(energy((θ, x) -> -x'x), X))
    @test refuses(() -> check_derivatives(energy((θ, x) -> x'x), X), :argument, "parameter")
end

@testset "sums over a batch, names and held parameters" begin
    x = 1 .+ randn(Xoshiro(5), 400) / 2
    mean = sum(x) / 400
    variance = sum(abs2, x .- mean) / 400
    normal(θ, x) = (θ[1] - θ[2] * x / 2) * x
    weighted_gradient(θ, X, c) = [X * c; -X .^ 2 * c / 2]
    function score_matching_loss(θ, X, a, h)
        ψ = θ[1] .- θ[2] * X
        slope = a + h .* ψ
        return a .* ψ + h .* (ψ .^ 2 / 2 .- θ[2]), [sum(slope), -sum(slope .* X + h)]
    end
    model = CustomEnergy(1, normal, [0, 1]; weighted_gradient, score_matching_loss,
                         parameter_names = ["shift", :precision])
    @test fit!(model, x).parameters ≈ [mean, 1] / variance rtol = 1e-4
    @test wald_test(model, "shift").statistic ≈ (model.parameters[1] / model.standard_errors[1])^2
    @test occursin("precision", summarize(model).text)
    @test information_criterion(model, x) ≈ model.criterion rtol = 1e-4
    @test parameter_names(Unnorm.load(IOBuffer(sprint(Unnorm.save, model)))) ==
          ["shift", "precision"]

    fit!(fix!(model, ["precision"]; values = 3), x)
    @test model.parameters ≈ [3mean, 3] rtol = 1e-5
    @test model.standard_errors ≈ [3 * sqrt(variance / 400), 0] rtol = 1e-2
    fit!(fix!(model, []), x; method = ScoreMatching(standard_errors = false))
    @test model.parameters ≈ [mean, 1] / variance rtol = 1e-4
    @test !(:standard_errors in propertynames(model))

    @test parameter_names(CustomEnergy(1, normal, [0, 1])) == ["theta[1]", "theta[2]"]
    @test_throws "no parameter is named" fix!(model, ["rate"])
    @test_throws "repeats" CustomEnergy(1, normal, [0, 1]; parameter_names = ["a", "a"])
    @test_throws "not 2" CustomEnergy(1, normal, [0, 1]; parameter_names = ["a"])
    attach!(model, normal; weighted_gradient = (θ, X, c) -> X * c)
    @test_throws "gave 1 values, not 2" fit!(model, x)
end
