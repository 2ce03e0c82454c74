# Julia functions that the library calls. An exception must not cross C, so it waits for `call`.

const OK, CANCELLED, CALLBACK_FAILED = Cint(0), Cint(1), Cint(10)

"Run `f`, which returns a status, where Ctrl-C can reach it."
function guarded(f)::Cint
    try
        return reenable_sigint(f)
    catch thrown
        get!(task_local_storage(), :unnorm_thrown, thrown)
        return thrown isa InterruptException ? CANCELLED : CALLBACK_FAILED
    end
end

"A `user` pointer to `value`, which lasts as long as `owner` does."
user_pointer(owner::Wrapper, value) = pointer_from_objref(borrow!(owner, Ref{Any}(value)))
user_value(user::Ptr{Cvoid}) = unsafe_pointer_to_objref(user)[]

poll(::Ptr{Cvoid}) = guarded(() -> OK)

"As `call`, for work that Ctrl-C should stop."
function interruptible(name::Symbol, arguments...)
    query(Cvoid, :set_interrupt, @cfunction(poll, Cint, (Ptr{Cvoid},)), C_NULL)
    try
        call(name, arguments...)
    finally
        query(Cvoid, :set_interrupt, C_NULL, C_NULL)
    end
end

"""
Store `f(x)`, which has `width` values, for each of `n` observations. `x` is a number if there is
one feature, and otherwise a view that lasts only for the call.
"""
function store_each(f, what, rows::Ptr{Float64}, d, n, outputs::Ptr{Float64}, width)
    X, Y = unsafe_wrap(Array, rows, (d, n)), unsafe_wrap(Array, outputs, (width, n))
    store_all!(Y, f, what, observations_in(X))
    return OK
end

observations_in(X) = size(X, 1) == 1 ? vec(X) : eachcol(X)

function store_all!(Y, f, what, observations)
    for (i, x) in enumerate(observations)
        values = f(x)
        length(values) == size(Y, 1) || throw(DimensionMismatch(
            "$what gave $(length(values)) values for an observation, not $(size(Y, 1))"))
        Y[:, i] .= values
    end
end
