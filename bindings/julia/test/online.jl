@testset "partial_fit!" begin
    X = clusters(1200)
    learn!(model, X) = foldl((m, part) -> partial_fit!(m, X[:, part]),
                             Iterators.partition(axes(X, 2), 100); init = model)
    mixture = learn!(GaussianMixture(2, 2), X[:, 1:600])
    path = tempname()
    Unnorm.save(path, mixture)
    learn!(mixture, X[:, 601:end])
    @test weight_seen(mixture) == 1200
    @test objective(mixture, X) < objective(fit(GaussianMixture, X, 2), X) + 0.02
    @test learn!(Unnorm.load(path), X[:, 601:end]).means == mixture.means
    Unnorm.save(path, drop_history!(mixture))
    @test filesize(path) < 2000

    sorted = X[:, sortperm(X[1, :])]
    @test learn!(PCA(2, 1), sorted).axes ≈ fit(PCA, X, 1).axes
    halfway = partial_fit!(GaussianMixture(2, 1), sorted[:, 1:600])
    @test_logs (:warn, r"not in random order") partial_fit!(halfway, sorted[:, 601:end])
    @test refuses(() -> partial_fit!(ICA(2), X), :unsupported, "one batch at a time")
end

@testset "sparse matrices" begin
    S = sprandn(Xoshiro(3), 6, 200, 0.4)
    axes_of(X; layout...) = fit(PCA, X, 2; layout...).axes
    model = fit(PCA, Matrix(S), 2)
    @test axes_of(S) == axes_of(sparse(S'); dims = 1) == axes_of(S'; dims = 1) == model.axes
    @test axes_of(SparseMatrixCSC{Float64,Int32}(S)) == model.axes
    @test axes_of(() -> (view(S, :, 1:70), view(S, :, 71:200))) == model.axes
    @test transform(model, S) == transform(model, Matrix(S))
    @test axes_of(S .> 0) == axes_of(Matrix(S .> 0))

    # Dense, this would take 32 GB.
    wide = sparse([1:20_000; fill(1, 10_000)], [1:20_000; 1:2:20_000], 1.0, 200_000, 20_000)
    @test fit(PCA, wide, 1).axes[1] ≈ 1 atol = 1e-3
end
