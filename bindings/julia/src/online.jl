# Learning from one batch at a time.

export partial_fit!, weight_seen, drop_history!

"""
    partial_fit!(model, X; method=EM(), labels=nothing, dims=2, weights=nothing)

Add a batch to the observations that a mixture, PCA, factor analysis or sparse coding has learned
from, in earlier batches or in [`fit!`](@ref). A batch that fails changes nothing.

Batches should come in random order, and a warning says if they do not. PCA and factor analysis of up
to 1,024 features with no missing cell need no order: they equal a fit to all the observations.

The model holds a sample of some thousands of observations, to which it is refitted at times, so its
components may change their order. A file keeps that sample, and a loaded model carries on exactly;
see [`drop_history!`](@ref). While the observations are too few for a fit, the model has no arrays.
"""
function partial_fit!(model::Model, X; method::Estimator = EM(), labels = nothing, layout...)
    data, made = Data(X; layout...), Ref(C_NULL)
    try
        labelled(data, labels) do
            interruptible(:partial_fit, for_data(method, data), model, data, made)
        end
    finally
        made[] == C_NULL || record_fit!(model, method, made[])
    end
    log_warnings(report(model))
    return model
end

"""
    weight_seen(model)

How many observations such a model has learned from, or their total weight; 0 if that is unknown.
"""
weight_seen(model::Model) = query(Float64, :model_weight_seen, model)

"""
    drop_history!(model)

Discard the observations and sums that [`partial_fit!`](@ref) keeps, so that a file holds none of
them. Later batches carry on as they do after [`fit!`](@ref).
"""
drop_history!(model::Model) = (call(:model_drop_history, model); model)
