# Dependent observations, held coefficients, and the criteria of unnormalised models.

export information_criterion

is_unlabelled(label) = ismissing(label) || isnothing(label) || label isa AbstractFloat && isnan(label)

"A whole number for each label, on which all the shards agree."
function group_codes(groups, shard)
    groups isa Number && throw(ArgumentError(
        "groups must have a label for each observation; for a time series, give block_length"))
    absent = findfirst(is_unlabelled, groups)
    isnothing(absent) ||
        throw(ArgumentError("the group of observation $absent is missing; give each a group"))
    labels = isnothing(shard) ? groups : string.(groups)
    distinct = isnothing(shard) ? unique(labels) : sort!(collect(only(gathered([Set(labels)], shard))))
    places = Dict(label => place for (place, label) in enumerate(distinct))
    return [places[label] for label in labels]
end

"Call `f()` while the data have these groups or blocks. A caller's `Data` is left as it was."
function grouped(f, data::Data, groups, block_length, shard)
    isnothing(groups) && isnothing(block_length) && return f()
    isnothing(groups) || isnothing(block_length) ||
        throw(ArgumentError("give groups or block_length, not both"))
    if isnothing(groups)
        block_length >= 1 || throw(ArgumentError("block_length must be 1 or more"))
        call(:data_set_block_length, data, Int(block_length))
    else
        set_codes!(data, :data_set_groups, group_codes(groups, shard))
    end
    try
        return f()
    finally
        call(:data_set_block_length, data, 0)
        call(:data_set_groups, data, C_NULL, 0)
    end
end

coefficient_index(names, index::Integer) =
    index in eachindex(names) || isempty(names) ? Int(index) :
    throw(ArgumentError("there is no coefficient $index; they count from 1 to $(length(names))"))

coefficient_index(names, name::AbstractString) =
    @something findfirst(==(name), names) throw(ArgumentError(
        "no coefficient is named $(repr(name)); statistic_names lists them"))

"""
    fix!(model, coefficients; values)

Have every later fit of an exponential family hold these coefficients at `values`, or else at 0.
Each is an index from 1, or one of its [`statistic_names`](@ref). The list replaces any earlier one,
so an empty one releases all. A Potts model can hold only all the couplings of a pair, at 0. A custom
energy holds its parameters in the same way, by default at their starting values.

    graph = fix!(ExponentialFamily(3, :gaussian), ["-x0*x2"])
"""
function fix!(model::Model, coefficients::AbstractVector; values = nothing)
    kind(model) == :custom_energy && return hold_parameters!(model, coefficients; values)
    names = kind(model) == :exponential_family ? statistic_names(model) : String[]
    indices = Int[coefficient_index(names, each) - 1 for each in coefficients]
    held = zeros(length(indices)) .= something(values, 0)
    call(:exponential_family_hold, model, indices, held, length(indices))
    return model
end

"""
    information_criterion(model, X; method, groups=nothing, block_length=nothing)

SMIC, NCIC or the composite-likelihood criterion of an unnormalised model that was fitted to `X`;
lower is better. It estimates the summed loss on as many new observations. A loaded model needs its
`method`, unless that was the default. Criteria compare only between models that measure
the same loss, which [`select_model!`](@ref) checks.
"""
function information_criterion(model::Model, X; method::Estimator = fitting_method(model),
                               groups = nothing, block_length = nothing, layout...)
    data, value, made = data_for(model, X; layout...), Ref{Float64}(), Ref(C_NULL)
    grouped(data, groups, block_length, get(layout, :shard, nothing)) do
        interruptible(:estimator_criterion, for_data(method, data), model, data, value, C_NULL, made)
    end
    log_warnings(Report(Handle(made[], :report)))
    return value[]
end
