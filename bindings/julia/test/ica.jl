let (X, _) = mixed_sources(2000, 6)
    variance(Y) = sum(abs2, Y .- sum(Y; dims = 2) ./ size(Y, 2)) / size(Y, 2)
    ica = fit(ICA, X, 0.9)
    m = ica.n_components

    @testset "a share of the variance" begin
        shares = cumsum(ica.variances) ./ variance(X)
        @test 1 < m < 6 && shares[m - 1] <= 0.9 < shares[m]
        @test sum(ica.variance_shares) ≈ shares[m]
        @test_throws ArgumentError ICA(6, 1.5)
    end

    @testset "removing sources" begin
        @test remove_sources(ica, X, []) == X
        @test variance(X - remove_sources(ica, X, 2)) ≈ ica.explained_variances[2]
        expected = X - ica.basis[:, 1:2] * transform(ica, X)[1:2, :]
        @test remove_sources(ica, X, 1:2) ≈ remove_sources(ica, X, (1:m) .< 3) ≈ expected
        @test remove_sources(ica, permutedims(X), [2, 1]; dims = 1) ≈ expected'
        @test_throws ArgumentError remove_sources(ica, X, 0)
        @test_throws DimensionMismatch remove_sources(ica, X, [true])
    end
end
