# Testing whether observations could have come from a model.

export GoodnessOfFit, goodness_of_fit, witness

"""
    GoodnessOfFit

The result of [`goodness_of_fit`](@ref): its `statistic` and `p_value`, the `form` that was used,
whether the variables were `whitened`, and the `draws` of the statistic under the model. `refitted`
says whether those came from refits, and `conservative` whether the p-value may be too large.
See also [`witness`](@ref).
"""
struct GoodnessOfFit <: Wrapper
    handle::Handle
    "A copy, which reads labels and keeps any callbacks alive."
    model::Model
    statistic::Float64
    p_value::Float64
    form::Symbol
    whitened::Bool
    refitted::Bool
    conservative::Bool
    draws::Vector{Float64}
end

const STEIN_FORMS = (:auto, :quadratic, :linear)

Base.show(io::IO, result::GoodnessOfFit) =
    print(io, "GoodnessOfFit(statistic ", result.statistic, ", p ", result.conservative ? "≤" : "=",
          " ", result.p_value, ")")

"""
    goodness_of_fit(model, X; method, refit, fitted, whiten, form=:auto, draws, seed=0)

The kernel Stein test of whether independent observations could have come from a model that has a
score, as a [`GoodnessOfFit`](@ref). `X` and the other keywords are as for [`Data`](@ref).

- `refit`: whether to find the p-value by simulating observations and fitting them with `method`,
  which by default is the one that fitted the model. `nothing` refits on the fitted observations,
  and on held-out ones that are over a tenth as many; but if that would be slow, it warns instead.
- `fitted`: whether the model was fitted to `X`, with or without others. `nothing` knows only the
  whole of the fitted observations, by their number and their mean.
- `whiten`: whether to whiten the real variables, since strong correlations cost power. `nothing` does
  so if the others explain over 90% of the variance of one, or for refits with under ten observations
  to a variable.
- `form`: `:quadratic` sums over all pairs, and `:linear` over the pairs with 256 observations.
- `draws`: by default 999, or 199 if each is a refit.
"""
function goodness_of_fit(model::Model, X; method::Estimator = fitting_method(model),
                         refit::Union{Bool,Nothing} = nothing, fitted::Union{Bool,Nothing} = nothing,
                         whiten::Union{Bool,Nothing} = nothing, form = :auto, draws = nothing,
                         seed = 0, layout...)
    form in STEIN_FORMS ||
        throw(ArgumentError("form must be :auto, :quadratic or :linear, not $(repr(form))"))
    test, made = create(:stein, :stein_create), Ref(C_NULL)
    call(:stein_set_form, test, Cint(findfirst(==(form), STEIN_FORMS) - 1))
    call(:stein_set_rows, test, when(fitted))
    call(:stein_set_refit, test, when(refit))
    call(:stein_set_whiten, test, when(whiten))
    call(:stein_set_draws, test, automatic(draws))
    call(:stein_set_seed, test, UInt64(seed))
    data = data_for(model, X; layout...)
    interruptible(:stein_run, test, for_data(method, data), model, data, made)
    log_warnings(Report(Handle(made[], :report)))
    flag(name) = query(Cint, name, test) != 0
    return GoodnessOfFit(test, copy(model), query(Float64, :stein_statistic, test),
                         query(Float64, :stein_p_value, test),
                         STEIN_FORMS[query(Cint, :stein_form_used, test) + 1],
                         flag(:stein_whitened), flag(:stein_refitted), flag(:stein_conservative),
                         filled(zeros(query(Int, :stein_n_draws, test)), :stein_draws, test))
end

"""
    witness(result, X; dims=2)

Where the misfit lies: a value for each observation of `X`, which may be any. Its mean under the
model is 0 and its sum over the tested observations is the statistic, so it is large at those that
speak against the model.
"""
function witness(result::GoodnessOfFit, X; layout...)
    data = data_for(result.model, X; layout...)
    values = filled(zeros(n_observations(data)), :stein_witness, result, data)
    return data.dims == SINGLE ? only(values) : values
end
