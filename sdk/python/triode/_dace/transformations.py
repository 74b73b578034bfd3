"""DaCe's transformation classes. Each is no more than a name in Triode's registry."""

import functools
from typing import Any

from triode._dace.nodes import Node

# How the names of the pattern nodes start at which Triode's step has its place.
_ANCHORS = ("first_", "outer_map_entry", "map_e", "node_b", "loop")

# They tidy up things that Triode's graphs do not have, so they never match.
# fmt: off
NEEDLESS = frozenset([
    "BlockFusion", "ConsolidateEdges", "ControlFlowRaising", "CopyToMap", "DetectLoop",
    "EndStateElimination", "FindReferenceSources", "FixNestedSDFGReferences", "FuseStates",
    "InMergeArrays", "InlineMultistateSDFG", "InlineSDFGs", "InsertExplicitCopies",
    "LiftStructViews", "LoopLifting", "MatrixProductTranspose", "MergeSourceSinkArrays",
    "OptionalArrayInference", "OutMergeArrays", "PruneConnectors", "PruneSymbols",
    "RedundantReadSlice", "RedundantWriteSlice", "ReferenceToView", "RefineNestedAccess",
    "RemoveSliceView", "SqueezeViewRemove", "StartStateElimination", "StateFusion",
    "StateFusionExtended", "StrictSymbolSSA", "SymbolWriteScopes", "UnsqueezeViewRemove",
])
# fmt: on


class Transformation:
    """An instance holds the parameters that are set on it."""

    def __init__(self, **parameters: object) -> None:
        vars(self).update(parameters)

    @classmethod
    def apply_to(cls, sdfg: Any, options: Any = None, *_: object, **where: Any) -> None:
        """At the nodes that are named as in DaCe's pattern. Raises ValueError if it is refused."""
        given = {key: node for key, node in where.items() if isinstance(node, Node)}
        if not given:
            raise ValueError("apply_to needs the nodes of the pattern, such as map_entry=entry")
        in_order = sorted(given, key=lambda key: not key.startswith(_ANCHORS))
        for name, parameters in steps(cls, options):
            sdfg._apply_at(name, parameters, [given[key] for key in in_order])

    def apply_pass(self, sdfg: Any, results: object = None) -> int | None:
        return sdfg.apply_transformations_repeated(self) or None


@functools.cache
def named(name: str) -> type[Transformation]:
    return type(name, (Transformation,), {})


def steps(transformations: Any, options: Any) -> list[tuple[str, dict[str, object]]]:
    """The names and parameters that DaCe's arguments ask for."""
    listed = transformations if isinstance(transformations, list | tuple) else [transformations]
    given = [options or {}] * len(listed) if not isinstance(options, list | tuple) else options
    if len(given) != len(listed):
        raise ValueError("there must be as many sets of options as transformations")
    found = []
    for one, parameters in zip(listed, given, strict=True):
        name = one if isinstance(one, str) else getattr(one, "__name__", type(one).__name__)
        own = vars(one) if isinstance(one, Transformation) else {}
        if name not in NEEDLESS:
            found.append((name, own | (parameters or {})))
    return found
