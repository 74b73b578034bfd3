"""What an SDFG is made of, as DaCe's API shows it: descriptors, symbols and control flow."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from triode._dace import types
from triode._dace.control import ControlFlowRegion, free_name
from triode._dace.memlets import Memlet
from triode._dace.nodes import NestedSDFG
from triode._dace.types import Data, dtype_to_typeclass, typeclass


class Model(ControlFlowRegion):
    PARTS = ("_nodes", "_edges", "_start", "arrays", "symbols", "constants")
    """The attributes that hold the graph."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not name.isidentifier():
            raise NameError(f"{name!r} cannot be the name of an SDFG")
        super().__init__(name)
        self.arrays: dict[str, Data] = {}
        self.symbols: dict[str, typeclass] = {}
        self.constants: dict[str, Any] = {}

    @property
    def name(self) -> str:
        return self.label

    @name.setter
    def name(self, name: str) -> None:
        self.label = name

    @property
    def sdfg(self) -> Any:
        return self

    def _new_name(self, name: str, find_new_name: bool) -> str:
        taken = {*self.arrays, *self.symbols, *self.constants}
        if not name.isidentifier():
            raise NameError(f"{name!r} cannot be a name in an SDFG")
        if name in taken and not find_new_name:
            raise FileExistsError(f"'{name}' is already a name in '{self.name}'")
        return free_name(name, taken)

    def add_symbol(self, name: Any, stype: object, find_new_name: bool = False) -> str:
        own = (
            str(name)
            if str(name) in self.symbols and not find_new_name
            else self._new_name(str(name), find_new_name)
        )
        self.symbols[own] = dtype_to_typeclass(stype)
        return own

    def remove_symbol(self, name: str) -> None:
        del self.symbols[name]

    def add_constant(self, name: str, value: Any, dtype: Any = None) -> None:
        self.constants[name] = value if dtype is None else np.asarray(value, dtype.dtype)

    def add_datadesc(self, name: str, datadesc: Data, find_new_name: bool = False) -> str:
        name = self._new_name(name, find_new_name)
        self.arrays[name] = datadesc
        for found in sorted(datadesc.free_symbols, key=str):
            if found.name not in self.arrays and found.name not in self.constants:
                self.symbols.setdefault(found.name, found.dtype)
        return name

    def _described(self, kind: type[Data], name: str, *rest: Any, **named: Any) -> tuple[str, Data]:
        find_new_name = named.pop("find_new_name", False)
        made = kind(*rest, **named)
        return self.add_datadesc(name, made, find_new_name), made

    def add_array(
        self, name: str, shape: Any, dtype: object, storage: object = None, **named: Any
    ) -> tuple[str, Data]:
        return self._described(types.Array, name, dtype, shape, storage=storage, **named)

    def add_transient(self, name: str, *rest: Any, **named: Any) -> tuple[str, Data]:
        return self.add_array(name, *rest, transient=True, **named)

    def add_temp_transient(self, *rest: Any, **named: Any) -> tuple[str, Data]:
        return self.add_transient(self.temp_data_name(), *rest, **named)

    def add_view(
        self, name: str, shape: Any, dtype: object, storage: object = None, **named: Any
    ) -> tuple[str, Data]:
        return self._described(types.ArrayView, name, dtype, shape, True, **named)

    def add_reference(
        self, name: str, shape: Any, dtype: object, storage: object = None, **named: Any
    ) -> tuple[str, Data]:
        return self._described(types.ArrayReference, name, dtype, shape, True, **named)

    def add_scalar(
        self,
        name: str,
        dtype: object,
        storage: object = None,
        transient: bool = False,
        **named: Any,
    ) -> tuple[str, Data]:
        return self._described(types.Scalar, name, dtype, transient, storage=storage, **named)

    def add_stream(self, name: str, *rest: Any, **named: Any) -> tuple[str, Data]:
        return self._described(types.Stream, name, *rest, **named)

    def remove_data(self, name: str, validate: bool = True) -> None:
        if validate and any(n.data == name for s in self.all_states() for n in s.data_nodes()):
            raise ValueError(f"'{name}' is still used in '{self.name}'")
        del self.arrays[name]

    def temp_data_name(self) -> str:
        return self._new_name("__tmp", True)

    def data(self, name: str) -> Data:
        return self.arrays[name]

    def make_array_memlet(self, name: str) -> Memlet:
        return Memlet.from_array(name, self.arrays[name])

    def fill_scope_connectors(self) -> None:
        for state in self.all_states():
            state.fill_scope_connectors()

    def all_sdfgs_recursive(self) -> Iterator[Any]:
        yield self
        yield from (
            node.sdfg for node, _ in self.all_nodes_recursive() if isinstance(node, NestedSDFG)
        )

    def arrays_recursive(self) -> Iterator[tuple[Any, str, Data]]:
        return ((one, *item) for one in self.all_sdfgs_recursive() for item in one.arrays.items())
