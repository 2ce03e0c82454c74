# Models that were fitted and saved in C give the same numbers here.
let folder = joinpath(ROOT, "tests", "fixtures", "format-1"), X = reshape(1.5 .+ sin.(1:27), 9, 3)
    outputs = Dict("transform" => transform, "log_unnormalized" => log_unnormalized,
                   "log_density" => logpdf)
    summary(array) = [sum(isfinite(a) ? a * cos(i) : 0.0 for (i, a) in enumerate(array))]

    @testset "$name" for name in filter(endswith(".unnorm"), readdir(folder))
        model = Unnorm.load(joinpath(folder, name))
        for (key, values...) in split.(eachline(joinpath(folder, splitext(name)[1] * ".txt")))
            found = haskey(outputs, key) ? vec(outputs[key](model, X)) :
                    summary(getproperty(model, Symbol(chopprefix(key, "array:"))))
            @test found ≈ parse.(Float64, values) rtol = 1e-8 atol = 1e-8
        end
    end
end
