"""The transforms, with JAX's conventions. The files of this folder are joined into one module."""

import numpy as np

import triode


def _require_inexact(leaf, _):
    if not _is_number(leaf):
        raise TypeError(triode._NOT_A_TREE)
    if not _is_inexact(leaf):
        raise TypeError(
            "a derivative needs floating-point or complex arguments, not integers or booleans"
        )


def _of_one_type(leaf, _):
    """As where one path returns 0 and another a float."""
    return leaf if isinstance(leaf, (np.ndarray, str)) else np.array([leaf])[0]


def _traced(mode, fun, primals, tangents, has_aux, silent=False):
    """Gives the token, the result, its tangent and the auxiliary value."""
    _mapped(_require_inexact, primals)
    leaves = _leaves(primals)

    def run():
        token, copies = triode._begin(leaves, tangents, silent)
        result, aux = fun(*_rebuilt(primals, copies)), None
        if has_aux:
            if not isinstance(result, (tuple, list)) or len(result) != 2:
                raise TypeError("with has_aux=True, the function must return a pair")
            result, aux = result
        result = _mapped(_of_one_type, result)
        values, slopes = triode._end(token, _leaves(result), leaves, copies)
        tangent = None if slopes is None else _rebuilt(result, slopes, _zero)
        return token, _rebuilt(result, values), tangent, aux

    return triode._inside(mode, run)


def jvp(fun, primals, tangents, has_aux=False, **options):
    if not isinstance(primals, (tuple, list)) or not isinstance(tangents, (tuple, list)):
        raise TypeError("the primals and the tangents of jvp must be tuples or lists")
    has_aux, given = np._constant(has_aux), _leaves(primals, tangents, _like)
    _, value, tangent, aux = _traced("forward", fun, primals, given, has_aux)
    return (value, tangent, aux) if has_aux else (value, tangent)


def vjp(fun, *primals, has_aux=False, **options):
    has_aux = np._constant(has_aux)
    token, value, _, aux = _traced("reverse", fun, primals, (), has_aux)
    leaves = _leaves(primals)

    def pullback(cotangent):
        seeds = _leaves(value, cotangent, _like)
        return _rebuilt(primals, triode._pull_back(token, seeds, leaves))

    return (value, pullback, aux) if has_aux else (value, pullback)


def _pull_back_again(fun, primals, has_aux, packed):
    """For a pullback that CPython calls. The cotangent's leaves lie one after another."""
    token, value, _, _ = _traced("reverse", fun, primals, (), np._constant(has_aux), True)
    start = [0]

    def unpacked(leaf, _):
        like = np.asarray(leaf)
        first = start.pop()
        start.append(first + like.size)
        flat = np._tabulate(
            (like.size,), packed.dtype, lambda k: np._unchecked(packed, first + k[0])
        )
        return (
            (flat if like.dtype.kind == "c" else flat.real).astype(like.dtype).reshape(like.shape)
        )

    return triode._pull_back(token, _leaves(value, None, unpacked), _leaves(primals))


def _positions(argnums, count):
    given = argnums if isinstance(argnums, (tuple, list)) else (argnums,)
    positions = [np._constant(k) for k in given]
    for k in positions:
        if not -count <= k < count:
            raise TypeError("argnums names a positional argument that the call does not have")
    positions = [k % count for k in positions]
    for k in positions:
        if positions.count(k) > 1:
            raise ValueError("argnums names an argument twice")
    return positions


def _seed_for(value, holomorphic):
    if not _is_number(value) or np.ndim(value) != 0:
        raise TypeError("a gradient needs a result that is one number; sum it, or use vjp")
    kind = np.asarray(value).dtype.kind
    if holomorphic and kind != "c":
        raise TypeError("with holomorphic=True, the result must be complex")
    if not holomorphic and kind == "c":
        raise TypeError("a gradient needs a real result, or else holomorphic=True")
    if kind not in "fc":
        raise TypeError("a gradient needs a floating-point result, not an integer or a boolean")
    return np.ones_like(value)


def value_and_grad(fun, argnums=0, has_aux=False, holomorphic=False, **options):
    def value_and_gradient(*args, **kwargs):
        positions = _positions(argnums, len(args))

        def of_those(*chosen):
            def pick(k):
                return (chosen[positions.index(k)] if k in positions else args[k],)

            return fun(*[item[0] for item in triode._unrolled(len(args), pick)], **kwargs)

        value, pullback, *aux = vjp(of_those, *[args[k] for k in positions], has_aux=has_aux)
        gradients = pullback(_seed_for(value, holomorphic))
        gradient = gradients if isinstance(argnums, (tuple, list)) else gradients[0]
        return ((value, aux[0]) if has_aux else value), gradient

    return value_and_gradient


def grad(fun, argnums=0, has_aux=False, holomorphic=False, **options):
    both = value_and_grad(fun, argnums, has_aux, holomorphic)

    def gradient(*args, **kwargs):
        value, slope = both(*args, **kwargs)
        return (slope, value[1]) if has_aux else slope

    return gradient


def stop_gradient(x):
    def stopped(leaf, _):
        return triode._with_derivative(leaf, 0.0) if _is_inexact(leaf) else leaf

    return _mapped(stopped, x)


class custom_vjp:  # noqa: N801
    def __init__(self, fun, nondiff_argnums=()):
        self.fun, self.nondiff_argnums = fun, nondiff_argnums
        self.fwd, self.bwd = None, None

    def defvjp(self, fwd, bwd):
        self.fwd, self.bwd = fwd, bwd

    def __call__(self, *args):
        levels = triode._levels()
        if len(levels) == 0:
            return self.fun(*args)
        if self.fwd is None:
            raise AttributeError("this custom_vjp has no rule yet; call its defvjp")
        fixed = _positions(self.nondiff_argnums, len(args))
        split = triode._unrolled(len(args), lambda k: (k in fixed, args[k]))
        constants = [value for is_fixed, value in split if is_fixed]
        varying = tuple([value for is_fixed, value in split if not is_fixed])
        # The function may write to its arguments.
        before = _leaves(varying, None, lambda leaf, _: np.array(leaf))
        result, residuals = triode._outside(lambda: self.fwd(*args))

        def rule(cotangents):
            cotangent = _rebuilt(result, cotangents, _zero)
            gradients = triode._outside(lambda: self.bwd(*constants, residuals, cotangent))
            if not isinstance(gradients, (tuple, list)) or len(gradients) != len(varying):
                raise TypeError("the rule must return a tuple with one item for each argument")
            return _leaves(varying, gradients, _like)

        values = _leaves(result)
        for level, mode in enumerate(levels, 1):
            if mode == "reverse" or level == len(levels):
                values = triode._custom(level, before, values, rule if mode == "reverse" else None)
        return _rebuilt(result, values)
