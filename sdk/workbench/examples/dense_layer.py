"""A dense layer in DaCe's dialect. Its product is a library node with a choice of expansions."""

import dace
import numpy as np

B = dace.symbol("B")
N = dace.symbol("N")


@dace.program
def layer(x: dace.float32[B, N], weight: dace.float32[N, N], bias: dace.float32[N]):
    return np.maximum(x @ weight + bias, 0)
