"""Finds the text that a live function was compiled from.

Python keeps only a file name, and the file may have been edited since. Compiling the new text
would silently give a different function, so a text counts only if it yields the same bytecode.
"""

import __future__

import ast
import collections
import functools
import inspect
import linecache
import sys
import warnings
import weakref
from collections.abc import Iterator
from types import CodeType, FunctionType

_COMMAND = "<string>"


# The lines of each file as they were when it imported Triode or had a function decorated.
_remembered: dict[str, collections.deque[list[str]]] = {}
# The texts of the functions that Triode has made itself.
# By identity, since equal code objects may die at different times.
_registered: dict[int, str] = {}


class NoSourceError(Exception):
    """Its text continues "the function 'f', ..."."""


def remember(filename: str) -> None:
    """Keeps a file's text, since a long job or a run of tests may outlast the user's next edit."""
    versions = _remembered.setdefault(filename, collections.deque(maxlen=4))
    if (lines := linecache.getlines(filename)) not in versions:
        versions.append(lines)


def register(code: CodeType, text: str) -> None:
    """Vouches for the text of some code, and of the functions within it."""
    for inner in _walk(code):
        _registered[id(inner)] = text
        weakref.finalize(inner, _registered.pop, id(inner), None)


def remember_importers() -> None:
    """Of the modules whose top level is running."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "<module>":
            remember(frame.f_code.co_filename)


def text_of(function: FunctionType) -> str:
    """The whole of the function's file or notebook cell."""
    code = function.__code__
    found = False
    registered = _registered.get(id(code))
    for text in [registered] if registered else filter(None, _candidates(function)):
        if registered or _defines(text, function):
            return _isolate_lambda(text, code) if code.co_name == "<lambda>" else text
        found = True
    if found and code.co_filename != _COMMAND:
        raise NoSourceError(
            f"whose source in {code.co_filename} has changed since it was imported "
            "(reload the module)"
        )
    raise NoSourceError(
        f"whose source cannot be found in {code.co_filename} "
        "(define it in a file or a notebook cell)"
    )


def text_of_file(filename: str) -> str:
    """To show beside a line's number. It is empty if there is none."""
    lines = linecache.getlines(filename) or [*_remembered.get(filename, ()), []][0]
    return "".join(lines) or (_command() if filename == _COMMAND else "")


def _candidates(function: FunctionType) -> Iterator[str]:
    filename = function.__code__.co_filename
    yield "".join(linecache.getlines(filename, function.__globals__))
    # After a reload it is the cached copy that is stale.
    linecache.checkcache(filename)
    yield "".join(linecache.getlines(filename, function.__globals__))
    yield from map("".join, list(_remembered.get(filename, ())))
    if filename == _COMMAND:
        yield _command()
    if filename.startswith(("<timed", "<magic-timeit")):
        yield from _timed_cells()
    # From Python 3.13, the interactive prompt files its input by code object.
    if interactive := getattr(linecache, "_getlines_from_code", None):
        yield "".join(interactive(function.__code__))


def _timed_cells() -> Iterator[str]:
    """IPython compiles what follows `%%time` without filing it, but keeps the cell as history."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    history = getattr(getattr(shell, "history_manager", None), "input_hist_raw", [])
    for cell in reversed(history):
        if shell and cell.lstrip().startswith("%%time"):
            yield shell.transform_cell(cell.lstrip().partition("\n")[2])


def _command() -> str:
    """The text of `python -c`. It comes just before the arguments that the script was given."""
    if sys.argv[:1] != ["-c"] or len(sys.orig_argv) <= len(sys.argv):
        return ""
    return sys.orig_argv[-len(sys.argv)].removeprefix("-c")


def _defines(text: str, function: FunctionType) -> bool:
    code = function.__code__
    wanted = _fingerprint(code)
    try:
        return any(
            (other.co_firstlineno, other.co_name) == (code.co_firstlineno, code.co_name)
            and _fingerprint(other) == wanted
            for unit in _compilations(text, function)
            for other in _walk(unit)
        )
    except (SyntaxError, ValueError):
        return False


@functools.lru_cache(maxsize=16)
def _compile_as_pytest(text: str, filename: str, config: object) -> CodeType:
    """pytest rewrites assert statements on import, and only it can give their bytecode."""
    tree = _parse(text)
    with warnings.catch_warnings(action="ignore"):
        rewriter = sys.modules["_pytest.assertion.rewrite"]
        rewriter.rewrite_asserts(tree, text.encode(), filename, config)
    return _compile(tree, 0)


def _compilations(text: str, function: FunctionType) -> Iterator[CodeType]:
    code = function.__code__
    if _is_rewritten(code):
        config = getattr(function.__globals__.get("__loader__"), "config", None)
        yield _compile_as_pytest(text, code.co_filename, config)
        return
    # A notebook cell inherits `from __future__ import annotations` from those before it.
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | code.co_flags & __future__.annotations.compiler_flag
    yield _compile(text, flags)
    # IPython compiles one statement at a time, and `np.sum(x)` gives other bytecode when the
    # compiler does not see that `np` is imported.
    for statement in _parse(text).body:
        if code.co_firstlineno <= (statement.end_lineno or 0):
            yield _compile(ast.Module([statement], []), flags)
            return


@functools.lru_cache(maxsize=16)
def _compile(source: str | ast.Module, flags: int) -> CodeType:
    # Its warnings were shown on import.
    with warnings.catch_warnings(action="ignore"):
        unit: CodeType = compile(source, "<source>", "exec", flags, dont_inherit=True)
    return unit


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def _walk(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk(constant)


def _is_rewritten(code: CodeType) -> bool:
    return any("@pytest_ar" in inner.co_names for inner in _walk(code))


def _fingerprint(value: object) -> object:
    """Equal for code that does the same. repr() tells 1 from 1.0, and 0.0 from -0.0."""
    if isinstance(value, frozenset):
        return frozenset(map(_fingerprint, value))
    if not isinstance(value, CodeType):
        return repr(value)
    constants = tuple(map(_fingerprint, value.co_consts))
    parameters = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
    names = value.co_names, value.co_varnames, value.co_freevars
    return parameters, names, value.co_code, constants


def _isolate_lambda(text: str, code: CodeType) -> str:
    """A function is known by its line. Where lambdas share one, this blanks all but `code`."""
    line = code.co_firstlineno
    rivals = [n for n in ast.walk(_parse(text)) if isinstance(n, ast.Lambda) and n.lineno == line]
    if len(rivals) < 2:
        return text
    # The walk is breadth first, so the last that fits is the innermost.
    fitting = [node for node in rivals if _encloses(node.body, code)]
    if not fitting:
        raise NoSourceError("which shares its line with another lambda (give it its own line)")
    node = fitting[-1]
    margin = "\n" * (line - 1) + "(".ljust(node.col_offset)
    return f"{margin}{ast.get_source_segment(text, node)})\n"


def _encloses(body: ast.expr, code: CodeType) -> bool:
    begin, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    # Not all of them: the return instruction may be placed on the whole lambda.
    return any(begin <= first and last <= end for first, last in spans)
