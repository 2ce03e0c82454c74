# Drawing from a model, and estimating its log Z.

"""
    Sampler(; seed=0, chains=256, warmup=200, thinning=5, temperatures=1000)

Markov chains for any unnormalised model: Hamiltonian Monte Carlo for continuous features, and Gibbs
sampling for discrete ones. After a call it has the properties `acceptance`, `step`,
`correlation` and `effective_chains`.
"""
struct Sampler <: Wrapper
    handle::Handle
    options::NamedTuple

    function Sampler(; seed = 0, chains = nothing, warmup = nothing, thinning = nothing,
                     temperatures = nothing)
        counts = (; chains, warmup, thinning, temperatures)
        sampler = new(create(:sampler, :sampler_create), (; seed, counts...))
        call(:sampler_set_seed, sampler, UInt64(seed))
        for (name, count) in pairs(counts)
            isnothing(count) || call(Symbol(:sampler_set_, name), sampler, Int(count))
        end
        return sampler
    end
end

Base.deepcopy_internal(sampler::Sampler, seen::IdDict) =
    get!(() -> Sampler(; sampler.options...), seen, sampler)

Base.propertynames(::Sampler) = (:acceptance, :step, :correlation, :effective_chains)

Base.getproperty(sampler::Sampler, name::Symbol) =
    name in propertynames(sampler) ? query(Float64, Symbol(:sampler_, name), sampler) :
    getfield(sampler, name)

Base.show(io::IO, sampler::Sampler) = print(io, "Sampler(acceptance ", sampler.acceptance, ")")

"""
    sample(model, n; given=nothing, seed=rand(UInt64), dims=2)
    sample(model, n, sampler; given=nothing, dims=2)
    sample(model; given, seed=rand(UInt64), dims=2)

Draw `n` observations: exactly, if the model allows that, or else with a [`Sampler`](@ref).

`given` holds the features whose domain is `:given`, in their order and laid out by `dims`: one
observation for all the draws, or one for each. The draws have all the features.
"""
function sample(model::Model, n::Integer; given = nothing, seed = rand(UInt64), dims = 2)
    isnothing(given) || return sample(model, n, Sampler(; seed); given, dims)
    try
        draws = filled(zeros(model.n_features, n), :sample, model, Int(n), UInt64(seed))
        return oriented(decoded(model, draws), dims)
    catch failure
        failure isa UnnormError && failure.status == :unsupported || rethrow()
        return sample(model, n, Sampler(; seed); dims)
    end
end

sample(model::Model; given, dims = 2, options...) =
    sample(model, size(given_codes(model, given, dims), 2); given, dims, options...)

function sample(model::Model, n::Integer, sampler::Sampler; given = nothing, dims = 2)
    draws = zeros(model.n_features, n)
    if isnothing(given)
        filled(draws, :sampler_draw, sampler, model, Int(n))
    else
        codes = given_codes(model, given, dims)
        size(codes, 2) in (1, n) || throw(DimensionMismatch(
            "given has $(size(codes, 2)) observations; give one for all $n draws, or one for each"))
        values = size(codes, 2) == n ? codes : repeat(codes, 1, n)
        filled(draws, :sampler_draw_given, sampler, model, values, Int(n), size(values, 1))
    end
    return oriented(decoded(model, draws), dims)
end

"The given features as numbers, with an observation in each column."
function given_codes(model::Model, given, dims)
    places, labels = findall(==(:given), domains(model)), labels_of(model)
    isempty(places) && throw(ArgumentError("no feature has the domain :given; leave given out"))
    table = !(given isa AbstractArray) ? fill(given, 1, 1) :
            given isa AbstractVector && length(places) > 1 ? reshape(given, :, 1) :
            cells(given, dims, false)
    size(table, 1) == length(places) || throw(DimensionMismatch(
        "given has $(size(table, 1)) features, but $(length(places)) of the model's are given"))
    return codes_of(table, isnothing(labels) ? nothing : labels[places], nothing)
end

"""
    sample_labeled(mixture, n; seed=rand(UInt64), dims=2) -> (X, labels)

The draws of [`sample`](@ref), and the component of each, counted from 1; an outlier has 0.
"""
function sample_labeled(model::Model, n::Integer; seed = rand(UInt64), dims = 2)
    draws, labels = zeros(model.n_features, n), zeros(Int, n)
    interruptible(mixture_function(model, :sample), model, Int(n), UInt64(seed), draws,
                  length(draws), labels)
    return (X = oriented(draws, dims), labels = labels .+ 1)
end

"""
    estimate_log_partition!(model, sampler=Sampler()) -> (estimate, standard_error)

Estimate log Z by annealed importance sampling. The model keeps it, so that [`logpdf`](@ref) works.
"""
function estimate_log_partition!(model::Model, sampler::Sampler = Sampler())
    estimate, standard_error = Ref(NaN), Ref(NaN)
    interruptible(:sampler_anneal, sampler, model, estimate, standard_error)
    return (estimate = estimate[], standard_error = standard_error[])
end
