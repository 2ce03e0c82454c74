# Drawing from a model, and estimating its log Z.

"""
    Sampler(; seed=0, chains=256, warmup=200, thinning=5, temperatures=1000)

Hamiltonian Monte Carlo, for any smooth unnormalised model. After a call it has the properties
`acceptance`, `step`, `correlation` and `effective_chains`.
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
    sample(model, n; seed=rand(UInt64), dims=2)
    sample(model, n, sampler; dims=2)

Draw `n` observations: exactly, if the model allows that, or else with a [`Sampler`](@ref).
"""
function sample(model::Model, n::Integer; seed = rand(UInt64), dims = 2)
    try
        draws = filled(zeros(model.n_features, n), :sample, model, Int(n), UInt64(seed))
        return oriented(draws, dims)
    catch failure
        failure isa UnnormError && failure.status == :unsupported || rethrow()
        return sample(model, n, Sampler(; seed); dims)
    end
end

sample(model::Model, n::Integer, sampler::Sampler; dims = 2) =
    oriented(filled(zeros(model.n_features, n), :sampler_draw, sampler, model, Int(n)), dims)

"""
    sample_labeled(mixture, n; seed=rand(UInt64), dims=2) -> (X, labels)

The draws of [`sample`](@ref), and the component of each, counted from 1.
"""
function sample_labeled(model::Model, n::Integer; seed = rand(UInt64), dims = 2)
    draws, labels = zeros(model.n_features, n), zeros(Int, n)
    interruptible(:gaussian_mixture_sample, model, Int(n), UInt64(seed), draws, length(draws),
                  labels)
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
