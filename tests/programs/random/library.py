"""Calls of NumPy's functions, as templates. `Terms.fill` says what each {field} stands for.

Every value in a program is a small whole number, so that no order of evaluation changes it. The
templates are therefore grouped by whether they keep it so, as well as by the shape they give.
Their operands are modest; NaNs, narrow integers and complex numbers stay within one template.
"""


def lines(text):
    return tuple(text.strip().splitlines())


# The shape of {p}.
ELEMENTWISE = lines("""
np.clip({p}, {-1|0|h}, {3|4})
{p}.clip({min|max}={o})
np.{sign|square|negative|positive|absolute|fabs|conj|real|floor|ceil|trunc}({p})
np.{floor|ceil|trunc|rint|round|fix}({p} / {2|4})
np.{add|subtract|multiply|fmax|fmin}({p}, {o})
np.{add|subtract|maximum}({p}, {o}, dtype=np.float64)
np.{add|multiply|minimum}({p}, {o}, out=np.ones({shape}), where={mask})
np.{mod|fmod|floor_divide}({p}, {3|-3|2})
np.divmod({p}, np.abs({o}) + 1)[{0|1}]
({small} ** {2|3})
np.power({small}, {ints} % 3)
np.{gcd|lcm|bitwise_and|bitwise_or|bitwise_xor}({ints}, {ints})
({ints} {<<|>>} ({ints} % 4))
(~{ints})
({narrow} {+|-|*|^|&} {narrow}).astype(np.int64) % 11
({narrow} {*|+|//|%} {3|37|101}).astype(np.int64) % 11
np.{cumsum|cumprod}({ints} % 3, axis={axis}, dtype=np.{int8|uint8|int16}).astype({dtype}) % 11
({mask} {&|^|+|*|==} {mask}).astype({dtype})
(np.logical_{and|or|xor}({p}, {o}) * {q})
(~{mask} + {p})
(np.{isclose|equal|greater_equal|less}({p}, {o}) - {q})
np.where(np.isin({p}, {vector}), {q}, 0)
np.select([{mask}, {mask}], [{p}, {q}], {0|-1})
np.choose({ints} % 2, ({p}, {q}))
np.heaviside({p}, 2)
({complex} {*|+|-} {complex}).{real|imag}
(np.conj({complex}) * {o}).{real|imag}
np.nan_to_num(np.{maximum|minimum|fmax|fmin|add}({holes}, {holes}), nan=-1)
np.where(np.{isnan|isfinite}({holes}), {p}, {o})
(({holes} {<|>=|!=|==} {o}) * 2)
np.nancumsum({holes}, axis={axis})
np.nan_to_num(np.{maximum|minimum|fmax}.accumulate({holes}, axis={axis}))
np.nan_to_num(np.sort({holes}, axis={axis}), nan=9)
np.{add|maximum|minimum|subtract}.accumulate({p}, axis={axis})
{p}.cumsum({axis})
np.cumprod(np.sign({p}), axis={axis})
np.sort({p}, axis={axis})
np.argsort({p}, axis={axis}, kind="stable")
np.take_along_axis({p}, {q}.argsort(axis={axis}, kind="stable"), {axis})
np.searchsorted(np.sort({vector}), {p}, side={"left"|"right"})
np.digitize({p}, np.array([-1, 0, 2, 4]), right={True|False})
np.take({vector}, {ints}, mode={"wrap"|"clip"})
tb.TABLE[{ints} % 4]
np.flip({p}{|, axis=0|, -1})
np.roll({p}, {int}{|, axis=0|, axis=-1})
np.diff({p}, axis={axis}, {prepend|append}={0|2})
np.{zeros|ones}_like({p}{|, dtype=np.int32})
np.full_like({p}, {int})
np.broadcast_to({o}, {shape}).copy()
np.{array|asarray|ascontiguousarray|asfortranarray|copy|atleast_1d}({p})
np.expand_dims({p}, {axis}).squeeze({axis})
np.moveaxis(np.stack([{p}, {q}], axis=-1), -1, 0)[{0|1|h % 2}]
np.swapaxes({p}, 0, -1).copy().swapaxes(-1, 0)
{p}.flatten({|"F"}).reshape({shape}{|, order="F"})
({p} - {q}.{max|min|sum|argmax}(axis={axis}, keepdims=True))
np.einsum("...,...->...", {p}, {q})
np.polyval(np.array([1, -2, 3]), {small})
np.indices({shape})[{axis}]
np.apply_along_axis(tb.{scanned|mirrored|affine}, {axis}, {p})
""")

# {whole} has one more axis, number {along}, than the result, which may be a scalar.
REDUCTIONS = lines("""
np.{sum|max|min|amax|ptp|argmax|argmin|count_nonzero}({whole}, axis={along})
{whole}.{argmax|argmin|sum}({along})
{whole}.sum(axis={along}, dtype=np.{float64|int64|int32})
np.{max|min|sum}({whole}, axis={along}, initial={0|2})
np.sum({whole}, axis={along}, keepdims=True).sum(axis={along})
np.prod(np.sign({whole}), axis={along})
(np.{any|all}({whole} > {0|-2|3}, axis={along}) * 1)
np.{add|maximum|minimum|subtract}.reduce({whole}, axis={along})
np.bitwise_{or|xor|and}.reduce({whole}.astype(np.int32), axis={along})
np.nansum(np.where({whole} > 2, np.nan, {whole}), axis={along})
np.nan_to_num(np.{nanmax|nanmin|max|min}(np.where({whole} > 3, np.nan, {whole}), axis={along}))
np.{argmax|argmin|nanargmax|nanargmin}(np.where({whole} > 4, np.nan, {whole}), axis={along})
(2 * np.median({whole}, axis={along}))
(2 * np.trapezoid({whole}, axis={along}))
np.partition({whole}, 1, axis={along}).take(1, axis={along})
np.take({whole}, {0|-1|h}, axis={along})
np.vecdot({whole}, {whole}, axis={along})
""")

# Any shape. {vector}, {matrix} and {cube} each keep one shape within a template; {across} is as
# long as a row of {matrix}, and {down} as a column.
SHAPING = lines("""
np.{concatenate|hstack|vstack|stack|column_stack|dstack}(({vector}, {vector}))
np.concatenate([{matrix}, {matrix}], axis={0|1|-1|None})
np.{append|union1d|intersect1d|setdiff1d}({vector}, {across})
np.vstack([{matrix}, {across}])
np.block([[{matrix}, {matrix}], [{matrix}, {matrix}]])
np.r_[{vector}, {int}, {across}]
np.c_[{matrix}, {down}]
np.insert({vector}, {0|1|h}, {int})
np.delete({matrix}, {0|-1|h}, axis={0|1})
np.array_split({p}, {2|3})[{0|1|-1}]
np.split({vector}, [1, k])[{0|1|2}]
np.pad({p}, {1|(0, 2)|(k, 1)}{|, constant_values=3})
np.pad({p}, {1|(0, 2)|(k, 1)}, mode={"edge"|"wrap"|"reflect"|"symmetric"})
np.repeat({p}, {2|abs(h)}{|, axis=0|, axis=-1})
np.repeat({vector}, {vector}.astype(np.int64) % 3)
np.tile({p}, {2|(2, 1)|(1, 2)|abs(h)})
np.diff({p}, {1|2}, axis={axis})
np.ediff1d({p})
np.{tril|triu|diag|diagonal|trace}({matrix}, {0|1|-1|h})
np.{diag|diagflat}({vector}, {0|1|h})
np.{rot90|fliplr|flipud|transpose|matrix_transpose|ravel}({matrix})
np.transpose({cube}, {(1, 2, 0)|(2, 1, 0)|(0, 2, 1)})
(np.{eye|tri}(n, m, {0|1|h}) * {int})
{square}[np.{triu_indices_from|tril_indices_from|diag_indices_from}({square})]
np.meshgrid({vector}, {across}{|, indexing="ij"})[{0|1}]
np.mgrid[0:n, 1:m:2][{0|1}]
np.arange({int}, {int}, {1|2|-1|-3})
np.fromfunction(lambda r, t: r * 2 - t + h, (n, m))
np.{add|subtract|multiply|maximum}.outer({vector}, {across})
np.outer({vector}, {across})
np.kron({vector}, {across})
np.{add|maximum}.reduceat({matrix}, np.array([0, {1|2}, 1]), axis={0|1})
np.{nonzero|where}({mask})[{0|-1}]
np.{argwhere|flatnonzero}({mask})
np.extract({mask}, {p})
np.compress({down} > 0, {matrix}, axis=0)
{p}[{mask}]
{matrix}[{down} > 0{|, ::-1|, 1:|, 0}]
{matrix}[..., {across} > 0]
{matrix}[{down}.astype(np.int64) % 2, {down}.astype(np.int32) % 2 - 1]
{matrix}[np.ix_({down} > 1, [0, -1])]
{cube}[{[1, 0]|0|:|None, 1:}, {:|::-2|[0, -1]}, {[0, 1]|-1|...|None}]
np.unique({p})
np.unique({vector}, return_{counts|inverse|index}=True)[1]
np.lexsort(({vector}, {vector}))
np.sort({p}, axis=None)
np.cumsum({p})
np.bincount({ints}.ravel() % 6{|, minlength=8})
np.bincount({vector}.astype(np.int64) % 4, {vector}, 4).astype(np.float64)
np.histogram({p}, bins={4|8}, range=(-2, 6){|, weights=np.ones({shape})})[0]
np.histogram({p}, np.array([-3, 0, 1, 5]))[0]
np.histogram2d({vector}, {vector}, bins=2, range=[[0, 4], [-2, 2]])[0]
np.{convolve|correlate}({vector}, {across}, {"full"|"same"|"valid"})
np.lib.stride_tricks.sliding_window_view({vector}, {2|k}).{sum|max}(axis=-1)
np.unravel_index({p}.argmax(), {shape})[{axis}] + {vector}
{cube}.{sum|max}(axis={(0, 2)|(1, 2)|(0, -2)}{|, keepdims=True})
np.sum({p}, axis={axis}, where={mask})
np.{dot|matmul|inner}({matrix}, {across})
{down}.dot({matrix})
np.vdot({vector}, {vector})
({cube} @ {cube}.mT)
({across} @ {cube})
np.linalg.multi_dot([{matrix}.T, {matrix}, {across}])
np.linalg.matrix_power({square} % 2, {0|2|3})
np.cross({matrix}[:, :3], {across}[:3])
np.tensordot({matrix}, {cube}, axes={2|(0, 0)|([1, 0], [1, 0])})
np.einsum({"ij,ij->i"|"ij,ij"|"ij,kj->ik"|"ij,ik->kj"|"ij,ij->ji"}, {matrix}, {matrix})
np.einsum({"ii"|"ii->i"|"ij->j"|"ji"}, {square})
np.einsum("i,ijk,j->{k|ik|kj}", {down}, {cube}, {across}{|, optimize=True})
""")

# Any shape, and subject to rounding.
INEXACT = lines("""
np.{sin|cos|tanh|arctan|exp|expm1|exp2|cbrt|sinh|arcsinh|deg2rad|sinc}({small} / 3)
np.{sqrt|log|log2|log10|log1p|reciprocal}({small} + 1.5)
np.{hypot|arctan2|logaddexp|divide|power}({small} + 1.5, {small} + 1)
np.{abs|angle}({complex} + 0.25j)
({complex} / (1 + 2j)).imag
np.{mean|var|std|nanmean|median}({small}{|, axis=0|, axis=-1, keepdims=True})
{small}.{var|std}(axis={axis}, ddof=1)
np.average({small}, axis={axis}, weights={small} + 1)
np.nan_to_num(np.{nanmean|nanvar|nanstd|nanmedian}({holes} % 7, axis={axis}))
np.percentile({small}, {30|[10, 75]}{|, axis=0})
np.nanpercentile({small}, 30{|, axis=0})
np.quantile({small}, 0.6, axis={axis})
np.gradient({small}, {0.3|2}, axis={axis})
np.interp({small} / 3, np.arange(len({vector})), {vector})
np.linspace({int}, {int}, n{|, endpoint=False})
np.{hanning|hamming}(m)
np.cov({matrix} % 7{|, rowvar=False})
np.linalg.norm({small}{|, axis=0|, 1, -1|, np.inf, 0})
np.linalg.{inv|det|pinv}(tb.dominant({square}))
np.linalg.slogdet(tb.dominant({square}))[1]
np.linalg.solve(tb.dominant({square}), {matrix}{|[:, 0]} % 7)
np.linalg.lstsq(tb.dominant({square}), {down} % 7)[0]
np.linalg.{cholesky|eigvalsh|svdvals}(tb.definite({square}))
np.linalg.{eigh(tb.definite({square}))[0]|svd({matrix} % 7.0)[1]}
np.abs(np.linalg.qr(tb.dominant({square}))[1])
np.fft.{fft|ifft|rfft}({small} + 0.0, axis={axis}{|, n=6|, norm="ortho"}).real
np.fft.{fft2|ifft2|rfft2|fftn}({matrix} % 7).real
np.fft.irfft(np.fft.rfft({vector} % 7) * 0.5j + 1)
np.fft.{fftshift|ifftshift}(np.fft.fftfreq({n|m}))
""")

# Statements that write to {target}, which has the shape of {p}.
EFFECTS = lines("""
np.{add|subtract|maximum}({target}, {like}, out={target}, where={mask})
np.{negative|abs}({like}, out={target})
np.copyto({target}, {like}{|, where={mask}})
np.{putmask|place}({target}, {mask}, {int})
np.put({target}, [0, -1, 0], {int})
np.cumsum({like}, axis={axis}, dtype={target}.dtype, out={target})
np.clip({target}, -1, 3, out={target})
np.{add|maximum|minimum|subtract}.at({target}, {vector}.astype(np.int64) % 2, {int})
{target}[{mask}] {=|+=|*=} {int}
{target}[{vector}.astype(np.int64) % 3 - 1] {=|+=} {int}
{target}[[0, -1]] = {target}[[-1, 0]]
{target}[None, ..., ::{2|-1}] {//=|%=|*=} {2|3|-2}
{target}.fill({int})
{target}.sort(axis={axis})
np.fill_diagonal({plane}, {int})
""")
