"""What the compiler must know of a class to make its instances and find their members.

These answers are taken to hold for as long as the class lives. The members themselves are fetched
and checked in every call, as any attribute is.
"""

import dataclasses
import dis
import enum
import inspect
import types
from typing import Any

import numpy as np

from triode import _numba, _plugins
from triode._dace.types import texts_of_types

_HOOKS = ("__new__", "__getattr__", "__getattribute__", "__setattr__", "__del__")
_TUPLE_PROTOCOL = (
    *("__add__", "__radd__", "__iadd__", "__mul__", "__rmul__", "__imul__", "__array__"),
    *("__getitem__", "__iter__", "__len__", "__contains__", "__bool__", "__eq__", "__ne__"),
)

Field = tuple[object, ...]


def answer(subject: object, question: str) -> object:
    """The questions are listed with the format that asks them, in host_classes.cpp."""
    if question == "<types>":
        return texts_of_types(subject)
    if question.startswith("<library>"):
        module, _, name = question.removeprefix("<library>").rpartition(".")
        found = _plugins.exports(module).get(name)
        return found if isinstance(found, type) and _plugins.name_of(found) else None
    if question == "<covered>":
        return _plugins.name_of(subject) or ""
    if question.startswith("<numba>"):
        return _numba.result_type(subject, question.removeprefix("<numba>"))
    if question.startswith("<has>"):
        kind_name, _, name = question.removeprefix("<has>").partition(".")
        return hasattr(_example_of(kind_name), name)
    if question.startswith("<settable>"):
        return _how_settable(subject, question.removeprefix("<settable>"))
    kind = subject if isinstance(subject, type) else type(subject)
    if question == "<class>":
        return _describe(kind)
    if question == "<abstract>":
        return type(kind) is not type
    if question.startswith("<owns>"):
        return question.removeprefix("<owns>") in vars(kind)
    if question.startswith("<written>"):
        return _is_written(kind, question.removeprefix("<written>"))
    member = question.removeprefix("<role>")
    lender = _plugin_class(kind, member)
    return _role(kind, member) + (f" {lender}" if lender else "")


def is_computed(subject: object, name: str) -> bool:
    """Whether getting the attribute may run code of the user's, which could have effects."""
    kind = type(subject)
    if isinstance(subject, types.ModuleType) or getattr(kind, "_is_dace_program", False):
        return False
    if _plugins.ask("has_plain_attributes", subject):
        return False
    if isinstance(inspect.getattr_static(kind, "__getattribute__"), types.FunctionType):
        return True
    found = inspect.getattr_static(subject, name, kind)
    if found is kind:
        return hasattr(kind, "__getattr__")
    if isinstance(found, property):
        return not isinstance(subject, type)
    getter = inspect.getattr_static(type(found), "__get__", None)
    is_member = any(vars(base).get(name) is found for base in kind.__mro__)
    return (
        isinstance(getter, types.FunctionType) and is_member and not isinstance(subject, enum.Enum)
    )


def only_adds_attributes(kind: type) -> bool:
    """Whether a subclass of ndarray computes as that does, and runs no code that has an effect."""
    if kind.__bases__ != (np.ndarray,) or kind.__module__.partition(".")[0] in ("numpy", "triode"):
        return False
    harmless = {
        "__new__",
        "__init__",
        "__array_finalize__",
        "__module__",
        "__doc__",
        "__dict__",
        "__weakref__",
        "__annotations__",
        "__firstlineno__",
        "__static_attributes__",
    }
    if any(
        name.startswith("__") or hasattr(np.ndarray, name) for name in vars(kind).keys() - harmless
    ):
        return False
    finalize = vars(kind).get("__array_finalize__", lambda self, source: None)
    return isinstance(finalize, types.FunctionType) and _only_copies_attributes(finalize)


def _only_copies_attributes(function: types.FunctionType) -> bool:
    steps = list(dis.get_instructions(function))
    calls = sum(step.opname == "CALL" for step in steps)
    read = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
    stored = [step.argval for step in steps if step.opname == "STORE_ATTR"]
    allowed = (
        "RESUME",
        "LOAD_FAST",
        "LOAD_CONST",
        "LOAD_GLOBAL",
        "STORE_ATTR",
        "RETURN",
        "POP_JUMP",
        "PRECALL",
        "CALL",
    )
    owners = {a.argval for a, b in zip(steps, steps[1:], strict=False) if b.opname == "STORE_ATTR"}
    return (
        all(step.opname.startswith(allowed) for step in steps)
        and read == ["getattr"] * calls
        and owners <= {function.__code__.co_varnames[0]}
        and not any(hasattr(np.ndarray, name) for name in stored)
    )


def overridden_operator(kind: type) -> str | None:
    """One that makes a named tuple behave unlike a tuple."""
    changed = (n for n in _TUPLE_PROTOCOL if getattr(kind, n, None) is not getattr(tuple, n, None))
    return next(changed, None)


def _owner(kind: type, name: str) -> type:
    return next((base for base in kind.__mro__ if name in vars(base)), object)


def _example_of(kind: str) -> object:
    examples: dict[str, object] = {
        "NoneType": None,
        "ndarray": np.zeros((1, 1)),
        "list": [],
        "tuple": (),
        "dict": {},
        "str": "",
    }
    if kind in examples:
        return examples[kind]
    number = np.dtype(kind.removeprefix("python ")).type(0)
    return number.item() if kind.startswith("python ") else number


def _how_settable(subject: object, name: str) -> str:
    kind = type(subject)
    member = vars(_owner(kind, name)).get(name)
    is_slot = isinstance(member, types.MemberDescriptorType) and not name.startswith("__")
    if _owner(kind, "__setattr__") not in (object, types.SimpleNamespace):
        return ""
    if is_slot:
        return "new" if is_computed(subject, name) or not hasattr(subject, name) else "own"
    if hasattr(type(member), "__set__") or not hasattr(subject, "__dict__"):
        return ""
    return "own" if name in vars(subject) else "new"


def _plugin_class(kind: type, member: str) -> str | None:
    """The nearest base that a plugin covers, unless a subclass of that has its own member."""
    for base in kind.__mro__[:-1]:
        if (name := _plugins.name_of(base)) or member in vars(base):
            return name
    return None


def _is_written(kind: type, name: str) -> bool:
    """Not inherited from a built-in, nor made by `dataclass` or `namedtuple`."""
    member = vars(_owner(kind, name)).get(name)
    if not isinstance(member, types.FunctionType) or member.__module__ == "collections":
        return False
    return str(inspect.unwrap(member).__code__.co_filename) != "<string>"


def _role(kind: type, name: str) -> str:
    owner = _owner(kind, name)
    if owner is object:
        return ""
    member = vars(owner)[name]
    if type(member) is property:
        return "property"
    if isinstance(member, types.MemberDescriptorType):
        return ""
    binds = callable(member) and hasattr(member, "__get__")
    return "method" if binds and not isinstance(member, staticmethod) else "value"


def _describe(kind: type) -> tuple[str, str, bool, str, tuple[Field, ...]]:
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return kind.__name__, "tuple", True, _tuple_obstacle(kind), _tuple_fields(kind)
    maker: Any = _owner(kind, "__init__")
    code = getattr(maker.__init__, "__code__", None)
    frozen = dataclasses.is_dataclass(kind) and kind.__dataclass_params__.frozen  # type: ignore[attr-defined]
    obstacle = _obstacle(kind, frozen)
    if "__dataclass_fields__" not in vars(maker) or code is None or code.co_filename != "<string>":
        return kind.__name__, "plain", frozen, obstacle, ()
    fields = dataclasses.fields(maker)
    if {f.name for f in fields} != set(list(inspect.signature(maker.__init__).parameters)[1:]):
        obstacle = "its fields are not just the parameters of its __init__"
    return kind.__name__, "dataclass", frozen, obstacle, tuple(map(_dataclass_field, fields))


def _obstacle(kind: type, frozen: bool) -> str:
    if type(kind).__call__ is not type.__call__:
        return "it has a metaclass"
    for hook in _HOOKS:
        if _owner(kind, hook) is not object and not (frozen and hook == "__setattr__"):
            return f"it has its own {hook}"
    for base in kind.__mro__[:-1]:
        for name, member in vars(base).items():
            if _is_custom_descriptor(member):
                return f"its attribute '{name}' is a descriptor"
    return ""


def _is_custom_descriptor(member: object) -> bool:
    usual = property | types.MemberDescriptorType | types.GetSetDescriptorType
    return hasattr(type(member), "__set__") and not isinstance(member, usual)


def _tuple_obstacle(kind: type) -> str:
    if operator := overridden_operator(kind):
        return f"it has its own {operator}"
    if "_fields" not in vars(_owner(kind, "__new__")) or _owner(kind, "__init__") is not object:
        return "it has its own constructor"
    return ""


def _tuple_fields(kind: Any) -> tuple[Field, ...]:
    # Not _field_defaults, since older code sets __new__.__defaults__ instead.
    given = getattr(kind.__new__, "__defaults__", None) or ()
    defaults = dict(zip(reversed(kind._fields), reversed(given), strict=False))
    return tuple(
        (name, False, False, defaults[name]) if name in defaults else (name, False)
        for name in kind._fields
    )


def _dataclass_field(field: "dataclasses.Field[Any]") -> Field:
    if field.default_factory is not dataclasses.MISSING:
        return field.name, field.kw_only, True, field.default_factory
    if field.default is not dataclasses.MISSING:
        return field.name, field.kw_only, False, field.default
    return field.name, field.kw_only
