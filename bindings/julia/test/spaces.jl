# Spaces other than the line, their methods, and labels.

mean_of(values) = sum(values) / length(values)
round_trip(model) = Unnorm.load(IOBuffer(sprint(Unnorm.save, model)))

"Draws of three spins of 0 and 1, with fields -1, 0.5 and 0, and a coupling of 1.5 between two."
function spins(n)
    states = [(i >> j) & 1 for j in 0:2, i in 0:7]
    mass = cumsum([exp(-x[1] + 0.5x[2] + 1.5x[1] * x[2]) for x in eachcol(states)])
    return states[:, searchsortedfirst.(Ref(mass), mass[end] .* rand(Xoshiro(3), n))]
end

"Sequences whose last letter mostly repeats the first."
function alignment(n)
    rng = Xoshiro(4)
    X = rand(rng, collect("-ACD"), 5, n)
    X[5, :] = ifelse.(rand(rng, n) .< 0.7, X[1, :], X[5, :])
    return join.(eachcol(X))
end

@testset "a discrete energy is fitted by pseudo-likelihood, and has an exact log Z" begin
    X = spins(20_000)
    f(θ, x) = θ[1] * x[1] + θ[2] * x[2] + θ[3] * x[1] * x[2]
    model = fit(CustomEnergy, X, f, zeros(3); domain = :binary)
    θ = model.parameters
    @test all(abs.(θ - [-1, 0.5, 1.5]) .< 4 .* model.standard_errors)
    @test log_partition(model) ≈ log(2 * (1 + exp(θ[1]) + exp(θ[2]) + exp(sum(θ))))
    @test objective(model, X) == objective(model, X; method = PseudoLikelihood())
    shrunk = fit(CustomEnergy, X, f, zeros(3); domain = :binary,
                 method = PseudoLikelihood(; ridge = 1))
    @test norm(shrunk.parameters) < norm(θ) / 2
end

@testset "contrastive divergence matches the moments" begin
    X = spins(2000)
    model = fit(ExponentialFamily, X, :ising; method = ContrastiveDivergence(; steps = 2))
    states = [(i >> j) & 1 for j in 0:2, i in 0:7]
    @test states * Diagonal(exp.(logpdf(model, states))) * states' ≈ X * X' / 2000 atol = 1e-3
    @test refuses(() -> ContrastiveDivergence(; steps = 0), :argument, "")
end

@testset "a regression on a given label, and draws for given values" begin
    rng = Xoshiro(5)
    group = rand(rng, [:control, :treated], 4000)
    y = randn(rng, 4000) .+ 2 .* (group .== :treated)
    X = Any[group y]
    statistics(x) = (x[2], x[1] * x[2], -x[2]^2 / 2)
    model = fit(ExponentialFamily, X, statistics, 3; domain = [:given, :real], dims = 1)
    @test model.coefficients ≈ [0, 2, 1] atol = 0.2
    @test categories(model) == [[:control, :treated], nothing]
    draws = sample(model, 2000; given = :treated, seed = 1)
    @test all(==(:treated), draws[1, :])
    @test mean_of(draws[2, :]) ≈ 2 atol = 0.15
    @test sample(model; given = group[1:9], dims = 1)[:, 1] == group[1:9]
    @test_throws "observation 2, feature 1 is :other" sample(model; given = [:control, :other])
    @test_throws DimensionMismatch sample(model, 5; given = group[1:2])
end

@testset "Ising takes any two labels" begin
    X = spins(3000)
    expected = fit(ExponentialFamily, X, :ising)
    @test expected.couplings[1, 1, 2] ≈ 1.5 atol = 0.3
    for pair in ([false, true], ["no", "yes"], ['n', 'y'], [:absent, :present])
        labelled = pair[X .+ 1]
        model = fit(ExponentialFamily, labelled, :ising)
        @test model.coefficients == expected.coefficients
        for kept in (model, copy(model), round_trip(model))
            @test categories(kept) == fill(pair, 3)
            @test logpdf(kept, labelled) == logpdf(expected, X)
            @test sample(kept, 20; seed = 1) == pair[Int.(sample(expected, 20; seed = 1)) .+ 1]
        end
        @test eltype(sample(model, 2)) == eltype(pair)
        @test logpdf(model, labelled[:, 1]) == logpdf(expected, X[:, 1])
    end
    sparse = fit(ExponentialFamily, X, :ising; method = PseudoLikelihood(; penalty = :ebic))
    @test findall(!iszero, triu(sparse.coupling_strengths)) == [CartesianIndex(1, 2)]
end

@testset "labels in batches, shards and weighted observations" begin
    X = ["no", "yes"][spins(600) .+ 1]
    X = X[:, sortperm(X[1, :])]
    expected = fit(ExponentialFamily, X, :ising).coefficients
    parts = [X[:, 1:100], X[:, 101:end]]
    @test fit(ExponentialFamily, () -> parts, :ising).coefficients ≈ expected
    @test fit(ExponentialFamily, permutedims(X), :ising; dims = 1).coefficients ≈ expected
    spoiled, weights = [X ["maybe", missing, "no"]], [ones(600); 0]
    @test fit(ExponentialFamily, spoiled, :ising; weights).coefficients ≈ expected
    alone = (rank = 0, size = 1, allreduce! = identity)
    @test categories(fit(ExponentialFamily, X, :ising; shard = alone))[1] == ["no", "yes"]
end

@testset "a wrong label is named, and leaves the model as it was" begin
    X = ["NA", "nan"][spins(300) .+ 1]
    model = Unnorm.set_text!(fit(ExponentialFamily, X, :ising), "é, mine")
    @test_throws "observation 2, feature 3 is \"01\"" logpdf(model, [X[:, 1] ["NA", "NA", "01"]])
    @test_throws "observation 301, feature 1 is missing" fit!(model, [X [missing, "NA", "NA"]])
    @test_throws "feature 1 is binary" fit!(model, [X ["a", "NA", "NA"]])
    @test_throws "observation 301" fit!(model, () -> [X, fill("a", 3, 1)];
                                        method = PseudoLikelihood(; warm_start = true))
    @test categories(round_trip(model))[1] == ["NA", "nan"]
    @test Unnorm.text(round_trip(model)) == "é, mine"
    @test categories(fit!(model, spins(300)))[1] == [0, 1]
end

@testset "Potts takes an alignment, or any integers" begin
    sequences, method = alignment(2000), PseudoLikelihood(; ridge = 0.01)
    model = fit(ExponentialFamily, sequences, :potts; gap = '-', method)
    @test categories(model) == collect("-ACD")
    @test model.gap == 0
    @test sort(collect(Tuple(argmax(model.contact_scores)))) == [1, 5]
    @test logpdf(model, sequences[1]) == logpdf(model, sequences[1:2])[1]
    @test eltype(sample(round_trip(model), 3)) == Char
    numbers = [Int(letter) for letter in stack(sequences)]
    twin = fit(ExponentialFamily, numbers, :potts; gap = Int('-'), method)
    @test twin.contact_scores == model.contact_scores
    @test sample(twin, 9; seed = 1) == Int.(sample(model, 9; seed = 1))
    @test_throws "sequence 2 has 3 letters" fit(ExponentialFamily, ["AC", "ACD"], :potts)
    @test_throws "gap is '.'" fit(ExponentialFamily, sequences, :potts; gap = '.')
end

@testset "similarity weights count near copies" begin
    sequences = alignment(200)
    expected = [1 / count(t -> sum(collect(s) .== collect(t)) >= 4, sequences) for s in sequences]
    @test similarity_weights(sequences) ≈ expected
    @test similarity_weights(stack(sequences; dims = 1); dims = 1) ≈ expected
    @test similarity_weights(sequences; identity = 1) ≈
          [1 / count(==(s), sequences) for s in sequences]
end

@testset "families on the sphere and the simplex" begin
    rng = Xoshiro(6)
    gammas = [sum(randexp(rng, shape)) for shape in [2, 3, 5], _ in 1:5000]
    model = fit(ExponentialFamily, gammas ./ sum(gammas; dims = 1), :dirichlet)
    @test model.concentration ≈ [2, 3, 5] rtol = 0.1
    heights = 1 .+ log.(exp(-8) .+ (1 - exp(-8)) .* rand(rng, 5000)) ./ 4
    angles, radii = 2π .* rand(rng, 5000), sqrt.(1 .- heights .^ 2)
    X = [radii .* cos.(angles) radii .* sin.(angles) heights]
    @test fit(ExponentialFamily, X, :von_mises_fisher; dims = 1).linear ≈ [0, 0, 4] atol = 0.3
end
