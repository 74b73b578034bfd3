"""Recognises the dtype objects that this plugin has rules for."""

from typing import Any

import numpy as np

from triode._elements import described


def value_type_of(value: object) -> str | None:
    if not isinstance(value, np.dtype) or value.hasobject or value.metadata or not value.isnative:
        return None
    return "dtypes.DType" if value.names or value.kind in "mM" else None


def describe(dtype: np.dtype[Any]) -> object:
    return described(dtype)
