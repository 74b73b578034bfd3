"""mpirun -n 2: an unseeded plain array differs between ranks, and the result mixes the two without a word."""

import numpy as np

import triode
from triode import sharding
from triode.sharding import Mesh, NamedSharding, PartitionSpec


@triode.jit
def kernel(u, w):
    return u * w.sum()


u = sharding.full((8,), 1.0, NamedSharding(Mesh((2,), ("x",)), PartitionSpec("x")))
result = kernel(u, np.random.rand(3)).gather()
if sharding.rank() == 0:
    print(result)
