# Choosing a mixture's size and covariance shape.

export icl, select_mixture

"""
    icl(model, X)

A mixture's [`bic`](@ref), plus a price for observations whose component is in doubt; lower is better.
"""
icl(model::Model, X; layout...) = information_criterion(CRITERIA.icl, model, X; layout...)

function shapes_in(covariances)
    covariances isa Union{Symbol,AbstractString} || return Symbol.(vec(collect(covariances)))
    Symbol(covariances) === :all || return [Symbol(covariances)]
    choices = listed(:option_choice, :gaussian_mixture, :covariance)
    return filter(choice -> all(isuppercase, String(choice)), choices)
end

"""
    select_mixture(X, sizes=1:9; covariances=(:full, :tied, :diag, :spherical),
                   criterion=:bic, mixture=GaussianMixture, method=EM(), labels=nothing,
                   settings...) -> (best, values, models)

Fit a mixture of each size and covariance shape, and give the best. `covariances=:all` is mclust's 14,
and `criterion` is `:bic`, `:aic` or `:icl`. `mixture` may be another constructor than
[`GaussianMixture`](@ref), and the other keywords are as for [`fit`](@ref). `values` and `models` are dictionaries whose keys are
`(size, shape)`.

Fits start from one another, and those that lead get the most starts. One that is too far behind to
catch up is left short of its maximum, as its [`report`](@ref) says. With `labels`, each runs alone.
Fits are passed over as
by [`select_model!`](@ref); one that could not be made has the value `NaN`.

    best, values = select_mixture(X; covariances=:all, criterion=:icl)
    values[best.n_components, best.covariance]
"""
function select_mixture(X, sizes = 1:9; covariances = (:full, :tied, :diag, :spherical),
                        criterion = :bic, mixture = GaussianMixture, method = EM(), labels = nothing,
                        settings...)
    criterion in (:bic, :aic, :icl) ||
        throw(ArgumentError("criterion must be :bic, :aic or :icl, not $(repr(criterion))"))
    haskey(settings, :covariance) &&
        throw(ArgumentError("select_mixture takes covariances, not covariance"))
    keys = [(Int(k), shape) for k in sizes for shape in shapes_in(covariances)]
    isempty(keys) && throw(ArgumentError("give some sizes and covariances to choose from"))
    layout = filter(setting -> first(setting) in (:dims, :weights, :shard), settings)
    data = Data(X; layout...)
    models = [mixture(data.n_features, k; covariance, setdiff(settings, layout)...)
              for (k, covariance) in keys]
    best, values = labelled(data, labels) do
        choose_among!(:search_models, models, data, criterion, method)
    end
    return (; best, values = Dict(zip(keys, values)), models = Dict(zip(keys, models)))
end
