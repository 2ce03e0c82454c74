# Mixtures of Gaussian and of Student components, and observations whose component is known.

export StudentMixture, set_labels!

"""
    GaussianMixture(n_features, n_components=1; covariance=:full, outlier_component=:none)

A mixture with `:full`, `:tied`, `:diag` or `:spherical` covariances, or one of mclust's 14 shapes,
such as `:VEV`. It has `weights`, `means` and `covariances`, and takes `missing` cells and
[known labels](@ref set_labels!). [`transform`](@ref) gives the responsibilities.

`outlier_component=:uniform` adds a component of constant density, with an `outlier_weight` and
`outlier_bounds`. Its responsibility comes last, and [`predict`](@ref) gives it 0. $SETTINGS
"""
GaussianMixture(d::Integer, k::Integer = 1; n_components = k, settings...) =
    Model(:gaussian_mixture_create, Int(d), Int(n_components); settings...)

"""
    StudentMixture(n_features, n_components=1; covariance=:full, tails=:separate)

As [`GaussianMixture`](@ref), with heavy tails, so that a few far observations do not move a
component. Its `covariances` are the scale matrices. It learns `degrees_of_freedom` for each
component, or with `tails=:tied` the same for all. $SETTINGS
"""
StudentMixture(d::Integer, k::Integer = 1; n_components = k, settings...) =
    Model(:student_mixture_create, Int(d), Int(n_components); settings...)

"The C function of this mixture's kind. Any other model gets one that refuses it."
mixture_function(model::Model, name::Symbol) =
    Symbol(endswith(String(kind(model)), "_mixture") ? kind(model) : :gaussian_mixture, :_, name)

function component_code(label)
    ismissing(label) && return -1
    label isa Real && !(label isa Bool) && isinteger(label) && label >= 0 || throw(ArgumentError(
        "a label must be a component's number, from 1, or 0 or missing if that is unknown, not " *
        repr(label)))
    return Int(label) - 1
end

"""
    set_labels!(data::Data, labels)

Give each observation its known component, from 1, or 0 or `missing` where that is unknown;
`n_components + 1` marks a known outlier. `nothing` removes the labels. A mixture's fit, its
[`objective`](@ref) and its criteria use them. `fit(…; labels)` sets them for one fit.
"""
set_labels!(data::Data, labels) = set_codes!(data, :data_set_labels, map(component_code, labels))
set_labels!(data::Data, ::Nothing) = (call(:data_set_labels, data, C_NULL, 0); data)

"Run `f` while `data` has these labels, if there are any."
function labelled(f, data::Data, labels)
    isnothing(labels) && return f()
    set_labels!(data, labels)
    try
        return f()
    finally
        set_labels!(data, nothing)
    end
end
