let (X, _) = mixed_sources(2000)
    @testset "properties" begin
        means = [0 5 9.0; 1 2 3]
        model = GaussianMixture(2, 3; means, covariance = :diag, ridge = 0.5)
        @test (model.n_components, model.covariance, model.ridge) == (3, :diag, 0.5)
        @test propertynames(model) == [:means]
        @test_throws DimensionMismatch model.means = permutedims(means)
        @test model.means == means
        @test refuses(() -> model.weights, :state, "no values yet")
        @test refuses(() -> model.colour, :argument, "colour")
        @test fit!(fix!(model, :means), X[1:2, :]).means == means
        @test occursin(r"means +2×3", repr("text/plain", model))
        @test_throws ArgumentError ICA(4, 0)
        @test_throws ArgumentError EM(start = 3)
    end

    @testset "an array with no axes is a number" begin
        pca = fit(PCA, X, 2)
        pca.noise_variance = 1 // 4
        @test pca.noise_variance === 0.25
        @test covariance(pca) ≈ pca.loadings * pca.loadings' + 0.25I
        @test PCA(4, 2; noise_variance = 2).noise_variance === 2.0
        @test refuses(() -> pca.mean = 1, :argument, "mean")
        @test refuses(() -> pca.colour = 1, :argument, "no option")
    end

    @testset "a property refuses a $(typeof(value))" for value in (nothing, (1, 2), 1im, [:a])
        @test_throws "mean cannot be a $(typeof(value))" PCA(2; mean = value)
    end

    @testset "$make takes $sizes as keywords" for (make, sizes) in (
        ((Whitening, ICA, ISA, GaussianMixture, FactorAnalysis, PCA, SparseCoding) .=>
         Ref((; n_components = 2)))...,
        ((OvercompleteICA, MarkovRandomField) .=> Ref((; n_filters = 90)))...,
        TopographicICA => (; grid = (2, 8)), TwoLayerModel => (n_filters = 90, n_pools = 3),
        LayeredImageModel => (; layer_sizes = (6, 3)), ComplexCells => (; frequencies = [0.2]),
        EnergyNetwork => (; hidden_layer_sizes = (5,)))
        file(model) = sprint(Unnorm.save, model)
        @test file(make(81; sizes...)) == file(make(81, sizes...)) != file(make(81))
    end

    @testset "a vector is one observation of several features" begin
        mixture, pca, x = fit(GaussianMixture, X, 2), fit(PCA, X; n_components = 2), X[:, 1]
        for f in (logpdf, predict)
            @test f(mixture, x) === f(mixture, x; dims = 1) === only(f(mixture, X[:, 1:1]))
        end
        for f in (transform, impute)
            @test f(mixture, view(X, :, 1)) == vec(f(mixture, X[:, 1:1]))
        end
        @test objective(mixture, x) ≈ -logpdf(mixture, x)
        @test inverse_transform(pca, [1, 2]) == vec(inverse_transform(pca, [1; 2;;]))
        @test size(inverse_transform(fit(PCA, X, 1), [1, 2, 3])) == (4, 3)
        @test sparse_encode(SparseCoding(2; atoms = Matrix(I, 2, 2)), [3, 0.5]) ≈ [2, 0]
        @test length(logpdf(fit(GaussianMixture, X[1, :]), x)) == 4
        @test refuses(() -> logpdf(mixture, x[1:3]), :argument, "3 columns")
    end

    @testset "warnings have the kinds of the C header" begin
        model = quietly(() -> fit(ICA, [X; X[1:1, :]]; method = Likelihood(max_iterations = 1)))
        @test issetequal((w.kind for w in report(model).warnings), (:rank_reduced, :not_converged))
        @test all(!isempty(w.message) for w in report(model).warnings)
        header = read(joinpath(ROOT, "include", "unnorm", "report.h"), String)
        for (name, code) in eachmatch(r"UNNORM_WARNING_(\w+) = ([1-9]\d*)", header)
            @test Unnorm.warning_kind(parse(Cint, code)) == Symbol(lowercase(name))
        end
        @test Unnorm.warning_kind(Cint(1000)) == :unknown
    end

    @testset "deep copies outlive their originals" begin
        gaussian = fit(ExponentialFamily, X)
        parts() = EM(starts = 2), Data(copy(X)), Sampler(seed = 3, chains = 4, warmup = 20)
        function draws(method, data, sampler)
            return fit(GaussianMixture, data, 2; method).means, sample(gaussian, 8, sampler)
        end
        copies = deepcopy(parts())
        GC.gc()
        @test draws(copies...) == draws(parts()...)
        @test Unnorm.handle(deepcopy(copies[3])) !== Unnorm.handle(copies[3])
    end

    @testset "serialisation" begin
        sent(x) = deserialize(IOBuffer(sprint(serialize, x)))
        model, shared = fit(ICA, X), [1]
        before, received, blank, after = sent((shared, model, PCA(4, 2), shared))
        @test logpdf(received, X) == logpdf(model, X) && before === after
        @test report(received).trace == report(model).trace
        @test fit!(blank, X).axes == fit(PCA, X, 2).axes
        for other in (EM(), Data(X), Sampler())
            @test_throws "$(nameof(typeof(other))) cannot be serialised" sent([other])
        end
    end

    @testset "files and copies" begin
        model, path = fit(ICA, X), tempname()
        Unnorm.save(path, model)
        @test logpdf(Unnorm.load(path), X) == logpdf(deepcopy(model), X) == logpdf(model, X)
        buffer = IOBuffer()
        Unnorm.save(buffer, Unnorm.set_text!(model, "größe"))
        loaded = Unnorm.load(seekstart(buffer))
        @test (loaded.filters, Unnorm.text(loaded)) == (model.filters, "größe")
        write(path, "words")
        @test refuses(() -> Unnorm.load(path), :format, "")
    end

    @testset "progress, stopping and warm starts" begin
        seen = Float64[]
        progress(iteration, value, model) = (push!(seen, value); GC.gc(false); iteration < 2)
        model = fit(ICA, X; method = ScoreMatching(; progress))
        @test (report(model).stop, report(model).trace[2:3]) == (:cancelled, seen)
        one_more = ScoreMatching(warm_start = true, max_iterations = 1)
        @test_logs (:warn,) fit!(model, X; method = one_more)
        @test report(model).trace[1] ≈ seen[2]

        before = model.filters
        @test_throws "boom" fit!(model, X; method = Likelihood(progress = (_...) -> error("boom")))
        @test model.filters == before
        interrupt(_...) = throw(InterruptException())
        @test_throws InterruptException fit!(model, X; method = Likelihood(progress = interrupt))
        @test report(model).stop == :cancelled
    end

    @testset "threads" begin
        blas_threads = BLAS.get_num_threads()
        models = fetch.([Threads.@spawn fit(ICA, X) for _ in 1:4])
        @test allequal(model.filters for model in models)
        @test BLAS.get_num_threads() == blas_threads
    end

    @testset "a library that is absent or too old" begin
        @test_throws "/nowhere/libunnorm.so" Unnorm.open_library(["/nowhere/libunnorm.so"], v"1")
        @test_throws "is version $(Unnorm.config().version)" Unnorm.open_library(
            Unnorm.library_places(), v"1.999")
    end

    @testset "every constructor of the library is used" begin
        script = read(joinpath(ROOT, "cmake", "unnorm.map"), String)
        source = join(read.(readdir(dirname(pathof(Unnorm)); join = true), String))
        for (name,) in eachmatch(r"unnorm_(\w+)_create;", script)
            @test occursin(Regex(":$name(_create)?\\b"), source)
        end
    end

    @testset "every export has a docstring" begin
        documented = Set(binding.var for binding in keys(Docs.meta(Unnorm)))
        @test isempty(setdiff(names(Unnorm), documented))
    end
end

@testset "an array of a model cannot be changed in place" begin
    X = clusters(200)
    mixture = fit(GaussianMixture, X, 2)
    before = copy(mixture.means)
    @test_throws "read-only" mixture.means[1] = 7
    @test_throws "read-only" mixture.means .= 0
    @test_throws "read-only" view(mixture.covariances, :, :, 1) .*= 2
    @test_throws "read-only" fill!(mixture.weights, 0.5)
    @test_throws "read-only" copyto!(mixture.means, zeros(2, 2))
    @test mixture.means == before
    @test mixture.means * X == before * X && mixture.means' * X == before' * X
    @test inv(mixture.means) == inv(before) && mixture.means \ X == before \ X
    @test svdvals(mixture.means) == svdvals(before)
    @test logpdf(mixture, mixture.means) == logpdf(mixture, before)
    before[1] = 7
    mixture.means = before
    @test mixture.means[1] == 7
end

@testset "a wrong argument is named" begin
    X = clusters(20)
    @test_throws "none missing" Data(X; weights = [missing; ones(19)])
    @test_throws "already a Data" fit(PCA, Data(X); weights = ones(20))
    @test_throws "noise must be" NCE(noise = X)
    @test_throws "colour channels" sample_patches(rand(3, 9, 9), 2, 5)
end
