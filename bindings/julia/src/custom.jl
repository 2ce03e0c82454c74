# Models that are given as Julia functions of one observation.

export parameter_names

struct Energy
    log_density::Any
    gradient::Any
    score::Any
    weighted_gradient::Any
    score_matching_loss::Any
    n_features::Int
    n_parameters::Int
end

function energy_callback(name::Symbol, user, parameters, rows, n, outputs)
    return guarded() do
        energy = user_value(user)::Energy
        d, p = energy.n_features, energy.n_parameters
        f = Base.Fix1(getfield(energy, name), copy(unsafe_wrap(Array, parameters, p)))
        store_each(f, name, rows, d, n, outputs, (log_density = 1, gradient = p, score = d)[name])
    end
end

call_log_density(arguments...) = energy_callback(:log_density, arguments...)
call_gradient(arguments...) = energy_callback(:gradient, arguments...)
call_score(arguments...) = energy_callback(:score, arguments...)

function store_whole!(outputs::Ptr{Float64}, n, values, what)
    length(values) == n || throw(DimensionMismatch("$what gave $(length(values)) values, not $n"))
    copyto!(unsafe_wrap(Array, outputs, n), values)
    return OK
end

"Copies of the parameters, and of matrices that have a column for each of `n` observations."
batch_arguments(energy::Energy, parameters, n, matrices...) =
    (copy(unsafe_wrap(Array, parameters, energy.n_parameters)),
     (copy(unsafe_wrap(Array, each, (energy.n_features, n))) for each in matrices)...)

function call_weighted_gradient(user, parameters, rows, n, coefficients, gradient)
    return guarded() do
        energy = user_value(user)::Energy
        total = energy.weighted_gradient(batch_arguments(energy, parameters, n, rows)...,
                                         copy(unsafe_wrap(Array, coefficients, n)))
        store_whole!(gradient, energy.n_parameters, total, "weighted_gradient")
    end
end

function call_score_matching(user, parameters, rows, n, a, h, losses, gradient)
    return guarded() do
        energy = user_value(user)::Energy
        pair = energy.score_matching_loss(batch_arguments(energy, parameters, n, rows, a, h)...)
        pair isa Tuple{Any,Any} ||
            throw(ArgumentError("score_matching_loss must return the tuple (losses, gradient)"))
        gradient == C_NULL || store_whole!(gradient, energy.n_parameters, pair[2],
                                           "the gradient of score_matching_loss")
        store_whole!(losses, n, pair[1], "score_matching_loss")
    end
end

const Doubles = Ptr{Float64}

macro energy_pointer(f)
    return :(@cfunction($f, Cint, (Ptr{Cvoid}, Ptr{Float64}, Ptr{Float64}, Int64, Ptr{Float64})))
end

function attach_energy!(model::Model, log_density; gradient = nothing, score = nothing,
                        weighted_gradient = nothing, score_matching_loss = nothing)
    energy = Energy(log_density, gradient, score, weighted_gradient, score_matching_loss,
                    model.n_features, model.n_parameters)
    call(:custom_energy_set_callbacks, model, @energy_pointer(call_log_density),
         isnothing(gradient) ? C_NULL : @energy_pointer(call_gradient),
         isnothing(score) ? C_NULL : @energy_pointer(call_score),
         user_pointer(model, energy), false)
    isnothing(weighted_gradient) || call(
        :custom_energy_set_weighted_gradient, model,
        @cfunction(call_weighted_gradient, Cint,
                   (Ptr{Cvoid}, Doubles, Doubles, Int64, Doubles, Doubles)))
    isnothing(score_matching_loss) || call(
        :custom_energy_set_score_matching, model,
        @cfunction(call_score_matching, Cint,
                   (Ptr{Cvoid}, Doubles, Doubles, Int64, Doubles, Doubles, Doubles, Doubles)))
end

"""
    parameter_names(custom_energy)

The `parameter_names` that the model was made with, which its file keeps; by default `"theta[1]"`,
`"theta[2]"`, and so on.
"""
function parameter_names(model::Model)
    kind(model) == :custom_energy ||
        throw(ArgumentError("only a CustomEnergy has parameter_names; a family has statistic_names"))
    return String.(get(() -> ["theta[$k]" for k in 1:model.n_parameters], notes(model),
                       "parameter_names"))
end

function name_parameters!(model::Model, names)
    names isa Union{AbstractVector,Tuple} && all(x -> x isa Union{AbstractString,Symbol}, names) ||
        throw(ArgumentError("parameter_names must list strings or symbols, not $(repr(names))"))
    texts = for_each("parameter_names", String[String(name) for name in names], model.n_parameters)
    allunique(texts) || throw(ArgumentError("parameter_names repeats a name: $texts"))
    note!(model, "parameter_names", texts)
end

parameter_index(names, index::Integer) =
    index in eachindex(names) ? Int(index) :
    throw(ArgumentError("there is no parameter $index; they count from 1 to $(length(names))"))

parameter_index(names, name::Union{AbstractString,Symbol}) =
    @something findfirst(==(String(name)), names) throw(ArgumentError(
        "no parameter is named $(repr(name)); parameter_names lists them"))

"`fix!` for a custom energy, whose parameters are held at their `start` unless there are `values`."
function hold_parameters!(model::Model, parameters; values = nothing)
    names = parameter_names(model)
    indices = Int[parameter_index(names, each) for each in parameters]
    held = model.start[indices]
    isnothing(values) || (held .= values)
    call(:custom_energy_hold, model, indices .- 1, held, length(indices))
    return model
end

set_domain!(model::Model, j, (lower, upper)::Tuple{Real,Real}) =
    call(:model_set_domain, model, j - 1, :interval, Float64(lower), Float64(upper))

function set_domain!(model::Model, j, name::Symbol)
    names = Tuple(listed(:domain_name))
    name in names || throw(ArgumentError("a domain is an interval or one of $names, not :$name"))
    call(:model_set_domain, model, j - 1, name, NaN, NaN)
end

function for_each(what, value, n)
    value isa AbstractVector || return fill(value, n)
    length(value) == n || throw(DimensionMismatch("$what has $(length(value)) entries, not $n"))
    return value
end

function set_domains!(model::Model, domain)
    for (j, each) in enumerate(for_each("domain", domain, model.n_features))
        set_domain!(model, j, each)
    end
end

"""
    CustomEnergy(n_features, log_density, start; domain=:real, bounds=(-Inf, Inf), parameter_names,
                 gradient, score, weighted_gradient, score_matching_loss)

Your own model. `log_density(θ, x)` is log p + log Z of one observation, which is a number if there
is one feature. `gradient(θ, x)` and `score(θ, x)`, its derivatives in θ and in x, are optional.

Two more optional functions take a matrix `X` with an observation in each column.
`weighted_gradient(θ, X, c)` is Σᵢ cᵢ ∇θ log p(xᵢ), which reverse-mode differentiation gives, and
which thousands of parameters need. `score_matching_loss(θ, X, a, h)` gives a tuple: each
observation's Σⱼ aⱼψⱼ + hⱼ(∂ⱼψⱼ + ψⱼ²/2), where ψ is the score, and the gradient of their sum in θ.

`domain` is `:real`, `:non_negative`, `:positive`, `:angle`, `(lower, upper)`, `:binary`,
`:categorical`, `:count` or `:given` (a covariate), or a vector with one for each feature. Those
marked `:sphere` form one unit vector, and those marked `:simplex` one composition. In place of a
label, the functions get its position in [`categories`](@ref), counted from 0.

`bounds` is one pair for all the parameters, or a vector of pairs. A fit gives `parameters`,
`parameter_covariance` and `standard_errors`. [`fix!`](@ref), [`wald_test`](@ref) and
[`summarize`](@ref) use the `parameter_names`.

    gamma = fit(CustomEnergy, x, (θ, x) -> (θ[1] - 1) * log(x) - θ[2] * x, [1, 1]; domain=:positive)
"""
function CustomEnergy(d::Integer, log_density, start::AbstractVector; gradient = nothing,
                      score = nothing, weighted_gradient = nothing, score_matching_loss = nothing,
                      domain = :real, bounds = (-Inf, Inf), parameter_names = nothing, settings...)
    model = Model(:custom_energy_create, Int(d), length(start), doubles(start); settings...)
    set_domains!(model, domain)
    for (i, (lower, upper)) in enumerate(for_each("bounds", bounds, length(start)))
        call(:custom_energy_set_bounds, model, i - 1, Float64(lower), Float64(upper))
    end
    isnothing(parameter_names) || name_parameters!(model, parameter_names)
    return attach!(model, log_density; gradient, score, weighted_gradient, score_matching_loss)
end

"""
    check_derivatives(custom_energy, X; dims=2)

Compare the derivatives that were given with differences at the present parameters, and throw an
[`UnnormError`](@ref) that names each wrong entry. Every fit does this at its start.
"""
function check_derivatives(model::Model, X; layout...)
    if takes_labels(model) && isnothing(labels_of(model))
        model = copy(model)
        learn_labels!(model, X; layout...)
    end
    interruptible(:custom_energy_check, model, data_for(model, X; layout...))
end

struct Statistics
    statistics::Any
    derivatives::Any
    base::Any
    base_derivatives::Any
    n_features::Int
    n_statistics::Int
end

"The layout of `unnorm_statistics`."
struct StatisticsTable
    size::Int64
    functions::NTuple{4,Ptr{Cvoid}}
    user::Ptr{Cvoid}
    thread_safe::Int64
end

function statistics_callback(name::Symbol, user, rows, n, outputs)
    return guarded() do
        s = user_value(user)::Statistics
        store_each(getfield(s, name), name, rows, s.n_features, n, outputs,
                   name == :base ? 1 : s.n_statistics)
    end
end

function derivatives_callback(name::Symbol, user, rows, n, column, firsts, seconds)
    return guarded() do
        s = user_value(user)::Statistics
        f, width = getfield(s, name), name == :derivatives ? s.n_statistics : 1
        X = unsafe_wrap(Array, rows, (s.n_features, n))
        pairs = [f(x, column + 1) for x in observations_in(X)]
        store_all!(unsafe_wrap(Array, firsts, (width, n)), first, name, pairs)
        store_all!(unsafe_wrap(Array, seconds, (width, n)), last, name, pairs)
        return OK
    end
end

call_statistics(arguments...) = statistics_callback(:statistics, arguments...)
call_base(arguments...) = statistics_callback(:base, arguments...)
call_derivatives(arguments...) = derivatives_callback(:derivatives, arguments...)
call_base_derivatives(arguments...) = derivatives_callback(:base_derivatives, arguments...)

macro statistics_pointer(f)
    return :(@cfunction($f, Cint, (Ptr{Cvoid}, Ptr{Float64}, Int64, Ptr{Float64})))
end

macro derivatives_pointer(f)
    return :(@cfunction($f, Cint,
                        (Ptr{Cvoid}, Ptr{Float64}, Int64, Int64, Ptr{Float64}, Ptr{Float64})))
end

function table_for(user::Ref{Any})
    given(name, pointer) = isnothing(getfield(user[], name)) ? C_NULL : pointer
    functions = (@statistics_pointer(call_statistics),
                 given(:derivatives, @derivatives_pointer(call_derivatives)),
                 given(:base, @statistics_pointer(call_base)),
                 given(:base_derivatives, @derivatives_pointer(call_base_derivatives)))
    return Ref(StatisticsTable(sizeof(StatisticsTable), functions, pointer_from_objref(user), 0))
end

"""
    ExponentialFamily(n_features, statistics::Function, n_statistics;
                      base, derivatives, base_derivatives, domain=:real)

The family log p(x) = θ·statistics(x) + base(x) − log Z. `x` is one observation, which is a number
if there is one feature. `derivatives(x, j)` and `base_derivatives(x, j)` give the pair of first and
second derivatives in feature `j`; without them, differences are taken. `domain` is as for
[`CustomEnergy`](@ref).

    beta = fit(ExponentialFamily, x, x -> (log(x), log(1 - x)), 2; domain=(0, 1))
"""
function ExponentialFamily(d::Integer, statistics::Function, n_statistics::Integer; base = nothing,
                           derivatives = nothing, base_derivatives = nothing, domain = :auto,
                           settings...)
    user = Ref{Any}(Statistics(statistics, derivatives, base, base_derivatives, d, n_statistics))
    is_shared = !(domain isa AbstractVector)
    model = Model(:exponential_family_create_custom, Int(d), Int(n_statistics), table_for(user);
                  domain = is_shared ? domain : :auto,
                  (setting for setting in settings if is_option(first(setting)))...)
    borrow!(model, user)
    is_shared || set_domains!(model, domain)
    for (name, value) in settings
        is_option(name) || setproperty!(model, name, value)
    end
    return model
end

is_option(name::Symbol) = name in listed(:kind_option, :exponential_family)

function attach_statistics!(model::Model, statistics; base = nothing, derivatives = nothing,
                            base_derivatives = nothing)
    user = Ref{Any}(Statistics(statistics, derivatives, base, base_derivatives, model.n_features,
                               model.n_statistics))
    call(:exponential_family_set_statistics, model, table_for(borrow!(model, user)))
end

"""
    attach!(model, log_density; gradient, score, weighted_gradient, score_matching_loss)
    attach!(model, statistics; base=nothing, derivatives=nothing, base_derivatives=nothing)

Give a loaded [`CustomEnergy`](@ref) or [`ExponentialFamily`](@ref) its functions again.
"""
function attach!(model::Model, f; others...)
    (kind(model) == :exponential_family ? attach_statistics! : attach_energy!)(model, f; others...)
    return model
end

"""
    statistic_names(family)

What each of an exponential family's coefficients multiplies, with features counted from 0.
"""
function statistic_names(model::Model)
    name(i) = filled(zeros(UInt8, 256), :exponential_family_statistic_name, model, i - 1)
    return [String(rstrip(String(name(i)), '\0')) for i in 1:model.n_statistics]
end
