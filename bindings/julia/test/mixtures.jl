# Student components, the component for outliers, and known labels.

@testset "a Student mixture is not moved by a wild cell" begin
    X = clusters(800)
    X[1, 1] = 1e7
    model = fit(StudentMixture, X, 2; tails = :tied)
    @test model.means ≈ [4 -4; 4 -4] atol = 0.3
    @test allequal(model.degrees_of_freedom)
    @test predict(model, X)[2:end] == [i % 4 == 0 ? 2 : 1 for i in 2:800]

    cauchy = StudentMixture(1; weights = [1], means = zeros(1, 1), covariances = ones(1, 1, 1),
                            degrees_of_freedom = [1])
    @test logpdf(cauchy, [0.0, 3.0]) ≈ -log.(π .* [1, 10])
end

@testset "outliers are predicted as 0" begin
    X = [clusters(400) [40 -30; 0 50]]
    model = fit(GaussianMixture, X, 2; outlier_component = :uniform)
    @test findall(==(0), predict(model, X)) == [401, 402]
    @test transform(model, X)[3, end] == 1
    @test model.outlier_bounds == [minimum(X; dims = 2)'; maximum(X; dims = 2)']
end

@testset "known labels number the components" begin
    X, labels = clusters(400), [2; missing; 0; 1; zeros(Int, 396)]
    model = fit(GaussianMixture, X, 2; labels)
    @test model.weights ≈ [0.25, 0.75]
    @test fit(GaussianMixture, set_labels!(Data(X), labels), 2).means == model.means
    @test bic(model, set_labels!(Data(X), fill(1, 400))) > bic(model, X) + 1000
    @test_throws "component's number" fit(GaussianMixture, X, 2; labels = fill("a", 400))
    @test refuses(() -> fit(GaussianMixture, X, 2; labels = fill(3, 400)), :data, "label")
end
