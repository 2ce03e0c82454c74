@testset "a Wald test is the quadratic form of the covariance" begin
    model = fit(ExponentialFamily, clusters(400), :gaussian)
    chosen, names = [2, 5], statistic_names(model)
    θ, C = model.coefficients[chosen] .- 0.1, model.coefficient_covariance[chosen, chosen]
    found = wald_test(model, names[chosen]; values = 0.1)
    @test found.statistic ≈ θ' * (C \ θ) && found.degrees_of_freedom == 2
    @test found == wald_test(model, Matrix(I, 5, 5)[chosen, :]; values = [0.1, 0.1])
    @test_throws "0 parameters are named" wald_test(model, "x7")

    summary = summarize(model; names = ["<a>", "b", "c", "d", "é"], level = 0.9)
    @test occursin("\n<a> ", string(summary)) && occursin("95%", summary.text)
    @test occursin("&lt;a&gt;", repr("text/html", summary))
    @test occursin(names[5], summarize(model).text)
end
