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
