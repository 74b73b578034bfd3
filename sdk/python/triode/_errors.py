"""The exception types that the native module raises."""

import builtins

import numpy as np


class CompileError(Exception):
    """Triode refuses a program, an input or a request."""

    __module__ = "triode"


class FallbackWarning(UserWarning):
    """Nothing of a jitted function was compiled, so it runs in CPython."""

    __module__ = "triode"


class CudaError(RuntimeError):
    """The CUDA driver, or one of the toolkit's libraries, reports a failure."""

    __module__ = "triode.cuda"


class LimitError(OverflowError):
    """A value arose that Python could hold and compiled code cannot."""


def type_named(name: str) -> type[BaseException]:
    """The type for an exception that a program raised, or with no name, for a refusal."""
    match name:
        case "":
            return CompileError
        case "CudaError":
            return CudaError
        case "LimitError":
            return LimitError
        case "AxisError":
            return np.exceptions.AxisError
        case "LinAlgError":
            return np.linalg.LinAlgError
        case "UFuncTypeError":  # NumPy's own class is private.
            return TypeError
    found = getattr(builtins, name, None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else RuntimeError


def account_of(error: BaseException) -> str:
    """What an extension's Python code has raised, and at which of its lines."""
    text = f"{type(error).__name__}: {error}"
    if isinstance(error, CompileError):
        text = str(error).partition("\n")[0].replace("error: ", "", 1)
    place, frames = "", error.__traceback__
    while frames:
        if frames.tb_frame.f_globals.get("__name__", "").partition(".")[0] != "triode":
            place = f"{frames.tb_frame.f_code.co_filename}:{frames.tb_lineno}: "
        frames = frames.tb_next
    return place + text
