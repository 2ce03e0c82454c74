# Features that hold labels, such as strings, and the numbers that the library sees in their place.
# A label's code is its position among its feature's labels, from 0. A feature of numbers has none.

const LABELLED_DOMAINS = (:binary, :categorical, :given)
const LABEL_TYPES = (Bool = Bool, Int = Int, Float64 = Float64, Char = Char, Symbol = Symbol,
                     String = String)

"The name of each feature's domain, or `nothing` where its ends imply none."
domains(model::Model) =
    [isnothing(name) ? nothing : Symbol(name)
     for name in query_string.(:model_domain, model, 0:(model.n_features - 1))]

takes_labels(model::Model) =
    :pseudo_likelihood in listed(:kind_method, kind(model)) &&
    any(in(LABELLED_DOMAINS), domains(model))

shares_labels(model::Model) = kind(model) == :exponential_family && model.family == :potts

is_absent(x) = ismissing(x) || isnothing(x) || x isa AbstractFloat && isnan(x)
is_number(x) = x isa Real && !(x isa Bool)

"A label as one of the types that a file can hold."
plain(x::Union{values(LABEL_TYPES)...}) = x
plain(x::Real) = isinteger(x) ? Int(x) : Float64(x)
plain(x) = string(x)

written(label) = "$(findfirst(T -> label isa T, LABEL_TYPES)):$label"

function read_label(entry::AbstractString)
    name, text = split(entry, ':'; limit = 2)
    T = LABEL_TYPES[Symbol(name)]
    return T <: Real ? parse(T, text) : T == Char ? only(text) : T(text)
end

as_toml(table) = sprint(TOML.print, table)
write_labels(labels) = [String[written(label) for label in each] for each in labels]
read_labels(entries) = [map(read_label, each) for each in entries]

# The model's text slot holds this line with a length, that much TOML, and then the caller's text.
const NOTES_HEADER = "unnorm.julia "

function split_text(model::Model)
    whole = query_string(:model_text, model)
    header = match(Regex("^$NOTES_HEADER(\\d+)\n"), whole)
    isnothing(header) && return "", whole
    rest, n = chopprefix(whole, header.match), parse(Int, header[1])
    return String(first(rest, n)), String(chop(rest; head = n, tail = 0))
end

function join_text!(model::Model, toml, own)
    header = isempty(toml) ? "" : "$NOTES_HEADER$(length(toml))\n"
    call(:model_set_text, model, header * toml * own)
end

notes(model::Model) = TOML.parse(first(split_text(model)))

function note!(model::Model, name, value)
    table = notes(model)
    isnothing(value) ? delete!(table, name) : table[name] = value
    join_text!(model, as_toml(table), text(model))
end

"A vector for each feature, which is empty if that holds numbers; or `nothing` if all do."
function labels_of(model::Model)
    entries = get(notes(model), "labels", nothing)
    return isnothing(entries) ? nothing : read_labels(entries)
end

"""
    categories(model)

The values of each binary or categorical feature, or given one that held labels, in the order of
their codes; `nothing` for any other feature. For a Potts model, the one list that all share.
"""
function categories(model::Model)
    labels = labels_of(model)
    states = :states in propertynames(model) ? Int.(model.states) : nothing
    each = map(enumerate(domains(model))) do (j, domain)
        isnothing(labels) || isempty(labels[j]) || return labels[j]
        isnothing(states) && return nothing
        domain == :binary && return states[:, j]
        return domain == :categorical ? collect(states[1, j]:states[2, j]) : nothing
    end
    return shares_labels(model) ? first(each) : each
end

"Give the library the code of a Potts model's gap, once the labels are known."
function resolve_gap!(model::Model)
    haskey(notes(model), "gap") || return
    gap, labels = read_label(notes(model)["gap"]), labels_of(model)
    if isnothing(labels)
        gap isa Real || throw(ArgumentError("gap is $(repr(gap)), but the categories are numbers"))
        return call(:model_set_number, model, :gap, Float64(gap))
    end
    place = findfirst(isequal(gap), labels[1])
    isnothing(place) && throw(ArgumentError(
        "gap is $(repr(gap)), but the categories are $(labels[1]); leave it out if there are none"))
    call(:model_set_number, model, :gap, place - 1.0)
end

function set_gap!(model::Model, gap)
    if gap == Inf # No gap.
        note!(model, "gap", nothing)
        return call(:model_set_number, model, :gap, Inf)
    end
    trial = copy(model)
    note!(trial, "gap", written(plain(gap)))
    (gap isa Real || :states in propertynames(trial)) && resolve_gap!(trial)
    setfield!(model, :handle, handle(trial))
    return gap
end

const Sequences = AbstractVector{<:AbstractString}

function letters(sequences::Sequences)
    d = isempty(sequences) ? 0 : length(first(sequences))
    odd = findfirst(sequence -> length(sequence) != d, sequences)
    isnothing(odd) || throw(DimensionMismatch(
        "sequence $odd has $(length(sequences[odd])) letters, but the first has $d; align them"))
    return reshape(Char[letter for sequence in sequences for letter in sequence], d, :)
end

"`X` as a matrix with an observation in each column."
cells(X::AbstractMatrix, dims, takes_sequences) = dims == 1 ? PermutedDimsArray(X, (2, 1)) : X
cells(X::AbstractVector, dims, takes_sequences) =
    takes_sequences && X isa Sequences ? letters(X) : reshape(X, 1, :)

holds_numbers(X) = nonmissingtype(eltype(X)) <: Real && nonmissingtype(eltype(X)) != Bool

"Wrong weights are reported when they are used."
counts(weights, i, n) = !(weights isa AbstractArray && length(weights) == n && weights[i] == 0)

batches_of(X::Function, weights) = (with_weights(batch) for batch in X())
batches_of(X, weights) = ((X, weights),)

"The distinct values of each feature whose labels may be needed."
function find_labels(X, names, shares::Bool; dims, weights)
    seen = [Set() for _ in names]
    for (batch, weights) in batches_of(X, weights)
        table = cells(batch, dims, shares)
        (size(table, 1) != length(names) || holds_numbers(table) && !shares) && break
        n = size(table, 2)
        counted = findall(i -> counts(weights, i, n) === true, 1:n)
        for j in findall(in(LABELLED_DOMAINS), names)
            union!(seen[j], plain.(filter(!is_absent, unique(view(table, j, counted)))))
        end
    end
    return seen
end

"What all the processes of a shared fit have seen. Each sends its text as numbers."
function gathered(seen, shard)
    message = codeunits(as_toml(Dict("seen" => write_labels(seen))))
    lengths = zeros(shard.size)
    lengths[shard.rank + 1] = length(message)
    shard.allreduce!(lengths)
    ends = cumsum(Int.(lengths))
    spans = range.([1; ends[1:(end - 1)] .+ 1], ends)
    bytes = zeros(last(ends))
    bytes[spans[shard.rank + 1]] = message
    shard.allreduce!(bytes)
    parts = [read_labels(TOML.parse(String(UInt8.(bytes[span])))["seen"]) for span in spans]
    return map((each...) -> union!(Set(), each...), parts...)
end

ordered(seen) =
    map(identity, sort!(collect(seen); by = x -> x isa Real ? (0, x, "") : (1, 0, string(x))))

"A constant feature takes its other label from one that has both, if there is one."
function binary_pair(labels, j, others)
    length(labels) > 2 && throw(ArgumentError(
        "feature $j is binary, but has the values $labels; recode it, or fit it as categorical"))
    length(labels) == 2 && return labels
    place = findfirst(other -> length(other) == 2 && labels[1] in other, others)
    return isnothing(place) ? ["not $(labels[1])", labels[1]] : others[place]
end

function own_labels(seen, names)
    labels = [all(is_number, each) ? [] : all(x -> x isa Bool, each) ? [false, true] : ordered(each)
              for each in seen]
    binary = labels[names .== :binary]
    return [names[j] == :binary && !isempty(each) ? binary_pair(each, j, binary) : each
            for (j, each) in enumerate(labels)]
end

"One list for all the features. Consecutive integers need none."
function shared_labels(seen)
    labels = ordered(union!(Set(), seen...))
    if all(is_number, labels)
        has_holes = !isempty(labels) && labels[end] - labels[1] >= length(labels)
        labels = has_holes && all(isinteger, labels) ? Int.(labels) : []
    end
    return fill(labels, length(seen))
end

function learn_labels!(model::Model, X; dims = 2, weights = nothing, shard = nothing)
    names, shares = domains(model), shares_labels(model)
    seen = X isa Data ? [Set() for _ in names] : find_labels(X, names, shares; dims, weights)
    isnothing(shard) || (seen = gathered(seen, shard))
    labels = shares ? shared_labels(seen) : own_labels(seen, names)
    note!(model, "labels", all(isempty, labels) ? nothing : write_labels(labels))
    resolve_gap!(model)
end

function complaint(x, labels)
    is_absent(x) && return "is missing; fill it in, make that a category, or drop the observation"
    isempty(labels) && return "is $(repr(x)), but that feature holds numbers; only one that is " *
                              "binary, categorical or given, and was fitted to labels, holds them"
    return "is $(repr(x)), a category that the model was not fitted to; it has $labels"
end

"The codes of a matrix with an observation in each column, of which `before` came earlier."
function codes_of(table::AbstractMatrix, labels, weights, before = 0)
    d, n = size(table)
    labels = something(labels, fill([], d))
    d == length(labels) ||
        throw(DimensionMismatch("there are $d features, but the model has $(length(labels))"))
    codes = Matrix{Float64}(undef, d, n)
    for (j, own) in enumerate(labels)
        places = Dict(label => place - 1.0 for (place, label) in enumerate(own))
        code(x) = is_absent(x) ? NaN : !isempty(own) ? get(places, plain(x), NaN) :
                  x isa Real ? Float64(x) : NaN
        codes[j, :] .= code.(view(table, j, :))
        i = findfirst(i -> isnan(codes[j, i]) && counts(weights, i, n) === true, 1:n)
        isnothing(i) || throw(ArgumentError(
            "observation $(before + i), feature $j $(complaint(table[j, i], own))"))
    end
    return codes
end

"`X` as numbers, laid out as it was; a matrix of numbers that needs no codes is not copied."
encoded(model::Model, X::Data; layout...) = X

function encoded(model::Model, X::AbstractVecOrMat, before = 0; dims = 2, weights = nothing,
                 shard = nothing)
    takes_labels(model) || return X
    labels = labels_of(model)
    isnothing(labels) && holds_numbers(X) && return X
    codes = codes_of(cells(X, dims, shares_labels(model)), labels, weights, before)
    return dims == 1 ? transpose(codes) : codes
end

function encoded(model::Model, batches::Function; dims = 2, layout...)
    takes_labels(model) || return batches
    return function ()
        before = 0
        return Iterators.map(batches_of(batches, nothing)) do (X, weights)
            codes = encoded(model, X, before; dims, weights)
            before += size(codes, codes isa AbstractVector ? 1 : dims)
            return isnothing(weights) ? codes : (codes, weights)
        end
    end
end

"Draws, one in each column, with each code replaced by its label."
function decoded(model::Model, draws::Matrix{Float64})
    labels = labels_of(model)
    isnothing(labels) && return draws
    # Among features of -1 and 1, the library takes a constant binary feature to be one too.
    label(j, x) = isempty(labels[j]) ? x : labels[j][max(Int(x), 0) + 1]
    return [label(j, draws[j, i]) for j in axes(draws, 1), i in axes(draws, 2)]
end

"How many features `X` has, before there is a model to read it."
count_features(X::Data, takes_sequences; layout...) = X.n_features

count_features(X::AbstractVecOrMat, takes_sequences; dims = 2, layout...) =
    size(cells(X, dims, takes_sequences), 1)

function count_features(batches::Function, takes_sequences; layout...)
    step = iterate(batches())
    isnothing(step) && throw(ArgumentError("the function gave no batches"))
    return count_features(first(with_weights(step[1])), takes_sequences; layout...)
end

"""
    similarity_weights(X; identity=0.8, dims=2)

For each observation, 1 over the number of observations that equal it in at least the share
`identity` of the features, itself included. As `weights`, they make a family of related sequences
count about as much as a single one. `X` is anything that a Potts model takes.
"""
function similarity_weights(X; identity::Real = 0.8, dims = nothing)
    layout = isnothing(dims) ? (;) : (; dims)
    model = ExponentialFamily(count_features(X, true; layout...), :potts)
    learn_labels!(model, X; layout...)
    data = Data(encoded(model, X; layout...); layout...)
    return filled(zeros(n_observations(data)), :similarity_weights, data, Float64(identity))
end
