# Models that are given as Julia functions of one observation.

struct Energy
    log_density::Any
    gradient::Any
    score::Any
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

macro energy_pointer(f)
    return :(@cfunction($f, Cint, (Ptr{Cvoid}, Ptr{Float64}, Ptr{Float64}, Int64, Ptr{Float64})))
end

function attach_energy!(model::Model, log_density; gradient = nothing, score = nothing)
    energy = Energy(log_density, gradient, score, model.n_features, model.n_parameters)
    call(:custom_energy_set_callbacks, model, @energy_pointer(call_log_density),
         isnothing(gradient) ? C_NULL : @energy_pointer(call_gradient),
         isnothing(score) ? C_NULL : @energy_pointer(call_score),
         user_pointer(model, energy), false)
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
    CustomEnergy(n_features, log_density, start; gradient, score, domain=:real, bounds=(-Inf, Inf))

Your own model. `log_density(θ, x)` is log p + log Z of one observation, which is a number if there
is one feature. `gradient(θ, x)` and `score(θ, x)`, its derivatives in θ and in x, are optional.

`domain` is `:real`, `:non_negative`, `:positive`, `:angle`, `(lower, upper)`, `:binary`,
`:categorical`, `:count` or `:given` (a covariate), or a vector with one for each feature. Those
marked `:sphere` form one unit vector, and those marked `:simplex` one composition. In place of a
label, the functions get its position in [`categories`](@ref), counted from 0.

`bounds` is one pair for all the parameters, or a vector of pairs. A fit gives `parameters`,
`parameter_covariance` and `standard_errors`.

    gamma = fit(CustomEnergy, x, (θ, x) -> (θ[1] - 1) * log(x) - θ[2] * x, [1, 1]; domain=:positive)
"""
function CustomEnergy(d::Integer, log_density, start::AbstractVector; gradient = nothing,
                      score = nothing, domain = :real, bounds = (-Inf, Inf), settings...)
    model = Model(:custom_energy_create, Int(d), length(start), doubles(start); settings...)
    set_domains!(model, domain)
    for (i, (lower, upper)) in enumerate(for_each("bounds", bounds, length(start)))
        call(:custom_energy_set_bounds, model, i - 1, Float64(lower), Float64(upper))
    end
    return attach!(model, log_density; gradient, score)
end

"""
    check_derivatives(custom_energy, X; dims=2)

Compare `gradient` and `score` with differences at the present parameters, and throw an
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
    attach!(model, log_density; gradient=nothing, score=nothing)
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
