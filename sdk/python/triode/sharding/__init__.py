"""Arrays that are divided among the ranks of an MPI job. docs/sharding.md is the manual."""

from triode.sharding._array import ShardedArray, full, load, save, shard, zeros
from triode.sharding._fdtdx import (
    create_named_sharded_matrix,
    created_bytes,
    get_dtype_bytes,
    get_named_sharding_from_shape,
    pretty_print_sharding,
)
from triode.sharding._mesh import Mesh, NamedSharding, PartitionSpec, bytes_sent, rank, size

__all__ = [
    "Mesh",
    "NamedSharding",
    "PartitionSpec",
    "ShardedArray",
    "bytes_sent",
    "create_named_sharded_matrix",
    "created_bytes",
    "full",
    "get_dtype_bytes",
    "get_named_sharding_from_shape",
    "load",
    "pretty_print_sharding",
    "rank",
    "save",
    "shard",
    "size",
    "zeros",
]
