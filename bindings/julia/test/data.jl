let (X, _) = mixed_sources(600), filters(X; layout...) = fit(Whitening, X; layout...).filters
    expected = filters(X)

    @testset "every layout gives the same bits" begin
        rows, padded = permutedims(X), zeros(9, 1200)
        padded[8:-2:2, 1:2:end] = X
        @test filters(rows; dims = 1) == expected
        @test filters(rows') == filters(transpose(rows)) == expected
        @test filters(view(padded, 8:-2:2, 1:2:1200)) == expected
        @test filters(view(X, [1, 2, 3, 4], :)) == filters(big.(X)) == expected
        model = fit(Whitening, X)
        @test transform(model, rows; dims = 1) == transform(model, X)'
        @test transform(model, Float32.(X)) isa Matrix{Float32}
    end

    @testset "arrays are read in place, and kept alive" begin
        cells = copy(X)
        data = Data(view(cells, :, 1:300))
        cells .*= 2
        cells = nothing
        GC.gc()
        @test filters(data) ≈ filters(X[:, 1:300]) / 2
    end

    @testset "weights are frequencies" begin
        weights = repeat(0:2, 200)
        @test filters(X; weights) ≈ filters(X[:, [i for i in 1:600 for _ in 1:weights[i]]])
        @test refuses(() -> filters(X; weights = ones(3)), :argument, "weights")
    end

    @testset "streams" begin
        batches() = (X[:, range] for range in Iterators.partition(1:600, 250))
        @test filters(batches) == expected
        @test transform(fit(Whitening, X), batches) == transform(fit(Whitening, X), X)
        @test filters(() -> ((B, fill(2, size(B, 2))) for B in batches())) ≈ expected
        @test_throws "batch 2 has 3 features" filters(() -> [X, X[1:3, :]])
        @test_throws "the disk" filters(() -> (i == 1 ? X : error("the disk") for i in 1:2))
    end

    @testset "shards" begin
        @test filters(X; shard = (rank = 0, size = 1, allreduce! = identity)) == expected
        broken = (rank = 0, size = 2, allreduce! = _ -> error("cable"))
        @test_throws "cable" filters(X; shard = broken)
    end

    @testset "missing cells" begin
        gappy = Matrix{Union{Missing,Float64}}(clusters(400))
        gappy[2, 4] = missing
        @test impute(fit(GaussianMixture, gappy, 2), gappy)[:, 4] ≈ [gappy[1, 4], -4] atol = 0.5
        @test refuses(() -> fit(ICA, gappy), :data, "NaN")
    end
end
