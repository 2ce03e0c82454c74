# Wald tests, and tables of results.

export Summary, summarize, wald_test

"""
    Summary

A report of a fit, from [`summarize`](@ref). It prints as its `text`, and a notebook shows its `html`.
"""
struct Summary
    text::String
    html::String
end

Base.show(io::IO, s::Summary) = print(io, chomp(s.text))
Base.show(io::IO, ::MIME"text/html", s::Summary) = print(io, s.html)

"What `unnorm_constructor(model, labels, length, arguments...)` makes, with the fit's warnings."
function Summary(constructor::Symbol, model::Model, names, arguments...)
    labels = String[replace(string(name), '\0' => ' ') for name in something(names, ())]
    pointers = isnothing(names) ? C_NULL : pointer.(labels)
    made = GC.@preserve labels create(:summary, constructor, model, pointers, length(labels),
                                      arguments...)
    for warning in (isnothing(report(model)) ? () : report(model).warnings)
        call(:summary_add_note, made, "Warning: $(warning.message).")
    end
    read_as(form) = GC.@preserve made unsafe_string(result(Cstring, form, made))
    return Summary(read_as(:summary_text), read_as(:summary_html))
end

estimate_names(model::Model) =
    kind(model) == :exponential_family ? statistic_names(model) :
    kind(model) == :custom_energy ? parameter_names(model) : nothing

"""
    summarize(model; names, level=0.95) -> Summary

An unnormalised model's estimates, with their standard errors and intervals, the criterion, and the
fit's warnings. `names` has one for each estimate, in place of the model's own.

For factor analysis it gives the loadings and the indices of fit, and `names` are the features'.
"""
summarize(model::Model; names = estimate_names(model), level = 0.95) =
    kind(model) == :factor_analysis ? Summary(:factor_analysis_summarize, model, names) :
    Summary(:summarize, model, names, Float64(level))

"""
    wald_test(model, names; values=0) -> (statistic, degrees_of_freedom, p_value)
    wald_test(model, R; values=0)

Test that the named coefficients or parameters all have these `values`, or that `R * θ` has. Each
row of `R` is one restriction. It warns if the observations or groups are too few for so many.
"""
function wald_test(model::Model, R::AbstractMatrix{<:Real}; values = 0)
    statistic, degrees, p = Ref{Float64}(), Ref{Int}(), Ref{Float64}()
    made = Ref(C_NULL)
    call(:wald_test, model, doubles(permutedims(R)), size(R, 1), length(R),
         zeros(size(R, 1)) .= values, statistic, degrees, p, made)
    log_warnings(Report(Handle(made[], :report)))
    return (statistic = statistic[], degrees_of_freedom = degrees[], p_value = p[])
end

function wald_test(model::Model, names::AbstractVector{<:Union{AbstractString,Symbol}}; options...)
    known = something(estimate_names(model), String[])
    R = [String(name) == other for name in names, other in known]
    for (name, row) in zip(names, eachrow(R))
        sum(row) == 1 || isempty(known) || throw(ArgumentError(
            "$(sum(row)) parameters are named $(repr(name)); the names are $(join(known, ", "))"))
    end
    return wald_test(model, R; options...)
end

wald_test(model::Model, name::Union{AbstractString,Symbol}; options...) =
    wald_test(model, [name]; options...)
