"""The Python parser, with CPython's `ast` as the reference for trees and positions.

TRIODE_TEST_FULL=1 takes the whole standard library and twenty times the mutants.
"""

import ast
import codecs
import os
import random
import re
import subprocess
import sys
import sysconfig
import tokenize
import unicodedata
import warnings
from pathlib import Path
from typing import NamedTuple

import pytest

FULL = os.environ.get("TRIODE_TEST_FULL") == "1"

OPERATORS = {
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "FloorDiv": "//", "Mod": "%",
    "Pow": "**", "LShift": "<<", "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&",
    "UAdd": "+", "USub": "-", "Invert": "~", "Not": "not", "And": "and", "Or": "or",
    "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=",
    "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
}  # fmt: skip


class Node(NamedTuple):
    """A node that the parser should produce."""

    kind: str
    text: str | bytes | int | float
    children: list
    origin: ast.AST | None  # Gives the span; None where CPython has no node with a position.


def node(kind, *children, text="", at=None):
    return Node(kind, text, [convert(child) for child in children], at)


def group(items):
    return node("group", *items)


def block(statements):
    return node("block", *statements)


def name(text):
    return text and node("name", text=text)


def symbol(operator):
    return OPERATORS[type(operator).__name__]


def in_source_order(nodes):
    return sorted(nodes, key=lambda n: (n.lineno, n.col_offset))


def constant(n):
    match n.value:
        case None:
            return node("none")
        case bool():
            return node("boolean", text=str(n.value))
        case complex():
            return node("imaginary", text=n.value.imag)
        case int() | float() | str() | bytes():
            kinds = {int: "integer", float: "floating", str: "string", bytes: "bytes"}
            return node(kinds[type(n.value)], text=n.value)
    return node("ellipsis")


def fstring(n):
    """The spans of text pieces, and whether they are joined, vary between CPython releases."""
    pieces = []
    for value in n.values:
        if not isinstance(value, ast.Constant):
            pieces.append(convert(value))
        elif value.value:
            before = pieces.pop().text if pieces and pieces[-1].kind == "string" else ""
            pieces.append(node("string", text=before + value.value))
    if sys.version_info < (3, 12):
        pieces = map(without_spans, pieces)
    return node("fstring", *pieces)


def without_spans(tree):
    return tree._replace(origin=None, children=[without_spans(c) for c in tree.children])


def replacement(n):
    conversion = chr(n.conversion) if n.conversion > 0 else ""
    spec = n.format_spec
    if isinstance(spec, ast.Constant):
        spec = node("fstring", node("string", text=spec.value))
    return node("replacement", n.value, spec, text=conversion)


def parameters(n):
    positional = [("positional_only", a) for a in n.posonlyargs]
    positional += [("parameter", a) for a in n.args]
    defaults = [None] * (len(positional) - len(n.defaults)) + n.defaults
    rows = [(kind, a, default) for (kind, a), default in zip(positional, defaults, strict=True)]
    rows.append(("rest", n.vararg, None))
    rows += [
        ("keyword_only", a, default) for a, default in zip(n.kwonlyargs, n.kw_defaults, strict=True)
    ]
    rows.append(("keyword_rest", n.kwarg, None))
    return group(node(k, a.annotation, default, text=a.arg, at=a) for k, a, default in rows if a)


def captures(pattern):
    for child in ast.iter_child_nodes(pattern):
        yield from captures(child)
    if bound := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
        yield bound


def case(n):
    return node(
        "case", group(map(name, dict.fromkeys(captures(n.pattern)))), n.guard, block(n.body)
    )


def compare(n):
    links = (
        node("comparison", x, text=symbol(op)) for op, x in zip(n.ops, n.comparators, strict=True)
    )
    return node("compare", n.left, *links)


def function(kind, n):
    return node(kind, n.args, block(n.body), group(n.decorator_list), n.returns, text=n.name)


def class_(n):
    bases = group(in_source_order(n.bases + n.keywords))
    return node("class", bases, block(n.body), group(n.decorator_list), text=n.name)


def for_(n, text=""):
    return node("for", n.target, n.iter, block(n.body), block(n.orelse), text=text)


def try_(n, text=""):
    parts = block(n.body), group(n.handlers), block(n.orelse), block(n.finalbody)
    return node("try", *parts, text=text)


def comprehension(text, element, n):
    return node("comprehension", element, *n.generators, text=text)


RULES = {
    "NoneType": lambda n: node("absent"),
    "Module": lambda n: block(n.body),
    "Constant": constant,
    "JoinedStr": fstring,
    "FormattedValue": replacement,
    "Name": lambda n: name(n.id),
    "Attribute": lambda n: node("attribute", n.value, text=n.attr),
    "Subscript": lambda n: node("subscript", n.value, n.slice),
    "Slice": lambda n: node("slice", n.lower, n.upper, n.step),
    "Call": lambda n: node("call", n.func, *in_source_order(n.args + n.keywords)),
    "keyword": lambda n: node("keyword", n.value, text=n.arg or ""),
    "Starred": lambda n: node("starred", n.value),
    "UnaryOp": lambda n: node("unary", n.operand, text=symbol(n.op)),
    "BinOp": lambda n: node("binary", n.left, n.right, text=symbol(n.op)),
    "BoolOp": lambda n: node("logical", *n.values, text=symbol(n.op)),
    "Compare": compare,
    "IfExp": lambda n: node("conditional", n.test, n.body, n.orelse),
    "NamedExpr": lambda n: node("named", n.target, n.value),
    "Tuple": lambda n: node("tuple", *n.elts),
    "List": lambda n: node("list", *n.elts),
    "Set": lambda n: node("set", *n.elts),
    "Dict": lambda n: node(
        "dict", *(node("pair", k, v) for k, v in zip(n.keys, n.values, strict=True))
    ),
    "ListComp": lambda n: comprehension("list", n.elt, n),
    "SetComp": lambda n: comprehension("set", n.elt, n),
    "GeneratorExp": lambda n: comprehension("generator", n.elt, n),
    "DictComp": lambda n: comprehension("dict", node("pair", n.key, n.value), n),
    "comprehension": lambda n: node("clause", n.target, n.iter, *n.ifs, text="async" * n.is_async),
    "Lambda": lambda n: node("lambda", n.args, n.body),
    "Await": lambda n: node("await", n.value),
    "Yield": lambda n: node("yield", n.value),
    "YieldFrom": lambda n: node("yield", n.value, text="from"),
    "arguments": parameters,
    "Expr": lambda n: node("expression", n.value),
    "Assign": lambda n: node("assign", *n.targets, n.value),
    "AugAssign": lambda n: node("update", n.target, n.value, text=symbol(n.op)),
    "AnnAssign": lambda n: node("annotated", n.target, n.annotation, n.value),
    "If": lambda n: node("if", n.test, block(n.body), block(n.orelse)),
    "For": for_,
    "AsyncFor": lambda n: for_(n, "async"),
    "While": lambda n: node("while", n.test, block(n.body), block(n.orelse)),
    "Break": lambda n: node("break"),
    "Continue": lambda n: node("continue"),
    "Pass": lambda n: node("pass"),
    "Return": lambda n: node("return", n.value),
    "Raise": lambda n: node("raise", n.exc, n.cause),
    "Assert": lambda n: node("assert", n.test, n.msg),
    "Delete": lambda n: node("del", *n.targets),
    "Global": lambda n: node("global", *map(name, n.names)),
    "Nonlocal": lambda n: node("nonlocal", *map(name, n.names)),
    "Import": lambda n: node("import", *n.names),
    "ImportFrom": lambda n: node("import_from", *n.names, text="." * n.level + (n.module or "")),
    "alias": lambda n: node("alias", name(n.asname), text=n.name),
    "FunctionDef": lambda n: function("function", n),
    "AsyncFunctionDef": lambda n: function("async_function", n),
    "ClassDef": class_,
    "With": lambda n: node("with", group(n.items), block(n.body)),
    "AsyncWith": lambda n: node("with", group(n.items), block(n.body), text="async"),
    "withitem": lambda n: node("pair", n.context_expr, n.optional_vars),
    "Try": try_,
    "TryStar": lambda n: try_(n, "*"),
    "ExceptHandler": lambda n: node("handler", n.type, block(n.body), text=n.name or ""),
    "Match": lambda n: node("match", n.subject, *n.cases),
    "match_case": case,
    "TypeAlias": lambda n: node("type_alias", n.name, n.value),
}


def convert(n):
    if isinstance(n, Node):
        return n
    return RULES[type(n).__name__](n)._replace(origin=n if hasattr(n, "lineno") else None)


def reference(source):
    """CPython's tree for `source`, or None if it is not valid."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError):
            return None


def flatten(tree, depth=0):
    yield depth, tree
    for child in tree.children:
        yield from flatten(child, depth + 1)


def span_of(n, lines):
    end = n.end_col_offset if n.end_lineno == n.lineno else len(lines[n.lineno - 1])
    return f"{n.lineno}:{n.col_offset + 1}+{end - n.col_offset}"


def resolve_names(text):
    """Applied to both sides, since the parser leaves `\\N{...}` as written."""

    def lookup(match):
        try:
            return unicodedata.lookup(match[1])
        except KeyError:
            return match[0]

    return re.sub(r"\\N\{([-\w ]+)\}", lookup, text)


def same_text(printed, expected):
    data = codecs.escape_decode(printed or b"")[0]
    if expected.kind == "bytes":
        return data == expected.text
    text = data.decode(errors="surrogatepass")
    if expected.kind == "string":
        return resolve_names(text) == resolve_names(expected.text)
    if isinstance(expected.text, float):
        return "_" not in text and float(text) == expected.text
    return unicodedata.normalize("NFKC", text) == str(expected.text)


DUMP_LINE = re.compile(rb'( *)(\w+)(?: (\d+:\d+\+\d+))?(?: "(.*)")?')


def difference(source, tree, dump):
    """The first place where `dump` departs from CPython's `tree`, or None."""
    if not dump.startswith(b"block"):
        return dump.decode()
    lines, printed = source.encode().splitlines(), dump.split(b"\n")
    wanted = list(flatten(convert(tree)))
    for line, (depth, expected) in zip(printed, wanted, strict=False):
        indent, kind, span, text = DUMP_LINE.fullmatch(line).groups()
        place = expected.origin and span_of(expected.origin, lines)
        if (
            (len(indent), kind.decode()) != (depth, expected.kind)
            or (span is None) != (expected.kind == "absent")
            or (place and span.decode() != place)
            or not same_text(text, expected)
        ):
            return f"{line!r}, not {expected.kind} {place} {expected.text!r} at depth {depth}"
    return None if len(printed) == len(wanted) else f"{len(printed)} nodes, not {len(wanted)}"


@pytest.fixture
def dump(dump_syntax, tmp_path):
    """Gives the program's output for each source, all from one process."""

    def run(*sources, options=()):
        for k, source in enumerate(sources):
            (tmp_path / str(k)).write_bytes(source.encode(errors="surrogateescape"))
        command = [dump_syntax, *options, *map(str, range(len(sources)))]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        assert result.returncode in (0, 1) and not result.stderr, result.stderr.decode()
        outputs = result.stdout.split(b"\n\n")[:-1]
        assert len(outputs) == len(sources)
        return outputs

    return run


def library_sources():
    root = Path(sysconfig.get_path("stdlib"))
    paths = sorted(
        p for p in root.rglob("*.py") if "site-packages" not in p.relative_to(root).parts
    )
    for path in paths if FULL else random.Random(0).sample(paths, 40):
        try:
            with tokenize.open(path) as file:
                yield path, file.read()
        except (SyntaxError, UnicodeError):
            continue  # CPython's own tests include files that are badly encoded on purpose.


def test_standard_library(dump):
    differences, count = {}, 0
    for path, source in library_sources():
        if tree := reference(source):
            count += 1
            if problem := difference(source, tree, *dump(source)):
                differences[path] = problem
    print(f"compared {count} files")
    assert count and not differences


SNIPPETS = [
    # Layout.
    "",
    "# only a comment",
    "x = 1",
    "a; b;\nif a: b; c;\n",
    "if a:\r\n  b = '''x\r\ny''' \\\r\n  'z\\\r\n'\r\n",
    "if a:\r  b\rc\r",
    "if a:\n\tb\n\tif c:\n\t\td\n   # comment\n\n\te\n  ",
    "\fif a:\n  \f  b\n\f\n  c \f+ d\n",
    "if a:\n  \\\n     b\n  c\n\\\n  d\n\\\n\ne",
    "x = (1 +  # comment\n\n 2) \\\n  * 3",
    "größe = π * 变量 + a·b + ℌ; 'é' + é",
    # Numbers.
    "0, 00, 0_0, 1_000, 0x_fF, 0O17, 0b1_0, 0x0, 0xe, 0x1e+3, 0x3b9aca00",
    f"{3**200}, {3**200:#x}, {3**200:#o}, {3**200:#b}, {10**90:#x}",
    "1., .5, 1.e3, 1E-3, 1_0.0_1e+1_0, 09.5, 09e1, 1e999, 1j, 09J, 1.5e3j, 1..real, 1 .real",
    "1if 1else 0x1for x; [1for x in y]; 1in x; 1.is x",
    # Strings.
    r"""'\a\b\f\n\r\t\v\\\'\"\q\0\18\101\777\x41\xe9\u20ac\U0001f600\ud800\N{EM DASH}'""",
    r"""b'\xff\377\0\u20ac\N{x}', Rb'\x\'', bR'\\' B"a", r'\'\n' u'a' U"b" """,
    "'', \"\", '''''', '''a'b''c''', r'a\\\nb', ('a'\n  'b')",
    r"""f'', f'a' 'b', 'a' f'{x}' '' 'b' f'c{y}', f'{{{x}}}', f'{{}}', '{{' f'{x}'""",
    "f'{x!r}{x!s:>5}{x!a:{w}.{p}f}{x:}{x:=5}{(x:=5)}{x!=y}{x==y}{x:{y}}}}'",
    "f'{x=}{ x = }{x=!s}{x=:5}{x + 1=!r:>{w}}'",
    r"""f'\N{EM DASH}{x}\n\{y}\\{z}', rf'\N{x}\{y}\'', f'{x:\x41}'""",
    """f'{a, b}{*a,}{yield}{ {1: 2}[1] }{a[1:2]}{(lambda: 1)}{"a" if b else f"{c}"}'""",
    "f'''a\n{x\n+ 1}\n{y:\n}'''",
    # Expressions.
    "-a ** -b ** c, ~a * +b @ c // d % e, a | b ^ c & d << e >> f - g, await a ** b, -await a",
    "not a < b is not c not in d and not not e or f and g or (h or i)",
    "(a) + (b), (a).b, (a)(b), (a)[b], (a) if (b) else (c), ((a), (b)), (a) < (b), ((a, b))",
    "a if b else c if d else lambda: e if f else g",
    "lambda a, b=1, /, c=2, *d, e, f=3, **g: 0; lambda *, a,: 0; lambda a=lambda: 1: 2",
    "a[:], a[::], a[1:], a[:2], a[::3], a[1:2:3, ..., None], a[b,], a[*b], a[b:=1], a[(b:=1):]",
    "f(), f(a,), f(a, *b, c, d=1, *e, **f, g=2), f(a for a in b), f(a := 1), f(*a or b)",
    "(), (a,), (*a, b), [], [*a], [a := 1, b], {}, {*a}, {a := 1}, {**a, b: c,}, {(a := 1): 2}",
    "[a for a, *b in c if d if e async for f.g in h], {a for a in b}, {a: b for a, in c}",
    "x = yield; x = yield a, *b; x += yield from a; (yield)",
    # Statements.
    "a = b.c = d[0] = (e, [f, *g]) = *h, i = () = *j, k",
    "a += 1; a -= 1; a *= 1; a /= 1; a //= 1; a %= 1; a @= 1; (a) **= 1, 2",
    "a &= 1; a |= 1; a ^= 1; a <<= 1; a >>= 1; a: int; (a): int = 1, 2; a.b: c = yield",
    "del a, (b, c), [d.e], (f[0]),; global a, b; nonlocal c; assert a; assert a, b",
    "raise; raise a; raise a from b; return; return *a, b; break; continue; pass",
    "import a, b . c as d; from . import *; from ....a.b import (c as d, e,); from a import b, c",
    "if a := 1: b\nelif c: d\nelif e: f\nelse:\n  if g: h",
    "for a, *b in *c, d: e\nelse: f\nwhile a := 1: b\nelse: c",
    "try: a\nexcept: b\ntry: a\nexcept (A, B) as c: d\nexcept E: f\nelse: g\nfinally: h",
    "try: a\nexcept* A as b: c\nexcept *B: d\ntry: a\nfinally: b",
    "with a as b, c as (d, e), f: g\nwith (a as b, c,): d\nwith (a, b): c\nwith (a): b",
    "with (a, b) as c: d\nwith (a), (b): c\nwith (a).b: c\nwith ((a, b)): c\nwith (): a",
    "with (yield): a\nwith (a := 1): b\nwith (a for a in b): c\nwith (*a, b): c",
    "@a.b(c)\n@d := e\nasync def f(a: A, /, b: B = 1, *c: *C, d, **e: E,) -> F:\n  await g",
    "async def f():\n  async for a in b: c\n  async with a as b: c",
    "@a\nclass A: pass\nclass B(): pass\nclass C(A, m=M, *b, **c): pass",
    "match = case = type = _ = 1; match(a)\nmatch[a]: b = 1\nmatch * a\nmatch - a\ntype(a)",
    "match (a):\n  case 1 | -2 | 1 - 2j | 'a' 'b' | None | a.b: c\n  case _: d",
    "match -a, *b:\n  case [a, *b] | (b, a) if c := 1: d\n  case *_, (e as f),: g\n  case (): h",
    "match match:\n  case {1: a, b.c: [*_], **d} | A.B(a, k=C(), m=d) as case:\n    match = 1",
]

SNIPPETS_3_12 = [
    "type A = int; type B[T: int, *Ts, **P,] = list[T]; type type = type",
    "def f[T](a: T): pass\nclass A[T: (int, str)](B): pass",
    """f"{f"{f"{a}"}"}{"\\n".join(b)}{c["d"]:{"e"}}" """,
    "f'{a  # comment }\n  + b}{\nc\n!r\n}'",
    "f'{a # comment\n=}'",
    "f'{a:{b:{c}}}'",
]

VALID = SNIPPETS + (SNIPPETS_3_12 if sys.version_info >= (3, 12) else [])


@pytest.mark.parametrize("source", VALID, ids=lambda source: source[:30])
def test_snippet(dump, source):
    tree = reference(source)
    assert tree
    assert difference(source, tree, *dump(source)) is None


def mutants(count):
    """Snippets with one word or symbol dropped, replaced or added."""
    rng = random.Random(0)
    # Left out: f-strings, on whose corners CPython's releases disagree; escapes, since it alone
    # checks \N names; and `1else`, since its tokenizer mistakes `01else` for a float.
    seeds = [s for s in VALID if s and s.isascii() and not re.search(r"""f['"]|\\|1else""", s)]
    pieces = [re.findall(r"\w+|\s+|[-+*/<>=:!]+|.", source) for source in seeds]
    vocabulary = sorted({piece for source in pieces for piece in source})
    for _ in range(count):
        source = list(rng.choice(pieces))
        k = rng.randrange(len(source))
        source[k : k + rng.randrange(2)] = rng.choices(vocabulary, k=rng.randrange(2))
        yield "pass\n" + "".join(source)  # An indented first line is valid here but not to CPython.


@pytest.mark.skipif(
    sys.version_info[:2] not in [(3, 12), (3, 13)],
    reason="the parser follows the grammar of Python 3.12",
)
def test_mutants_are_valid_exactly_when_cpython_says_so(dump):
    sources = sorted(set(mutants(40_000 if FULL else 2_000)))
    differences = {}
    for source, output in zip(sources, dump(*sources), strict=True):
        if tree := reference(source):
            differences[source] = difference(source, tree, output)
        elif b": syntax error: " not in output and not re.search(r"\[.*=", source):
            differences[source] = "accepted"  # The search excuses the defaults of PEP 696.
    assert not {source: problem for source, problem in differences.items() if problem}


def without_positions(output):
    return re.sub(rb" \d+:\d+\+\d+", b"", output)


def test_type_parameter_defaults_are_dropped(dump):
    with_defaults, plain = dump("type A[T: B = C, *Ts = *D, **P = [E]] = F", "type A = F")
    assert without_positions(with_defaults) == without_positions(plain)


def test_text_indented_as_a_whole_and_starting_at_a_later_line(dump):
    (output,) = dump("# comment\n    if a:\n        b\n    c\n", options=["--first-line=10"])
    assert re.findall(rb"name (\S+)", output) == [b"11:8+1", b"12:9+1", b"13:5+1"]


def test_columns_count_the_bytes_of_a_byte_order_mark(dump):
    assert re.findall(rb"name (\S+)", *dump("\ufeffa\nb")) == [b"1:4+1", b"2:1+1"]


def test_every_character_that_python_allows_in_a_name(dump):
    word = "a" + "".join(c for c in map(chr, range(sys.maxunicode + 1)) if f"a{c}".isidentifier())
    assert dump(word)[0].endswith(f'"{word}"'.encode())


ERRORS = [
    ("x = f(1,\ny = 2\nz = 3", "1:6", "'(' was never closed"),
    ("with (a, [b", "1:10", "'[' was never closed"),
    ("x = 1)", "1:6", "unmatched ')'"),
    ("x = [1,\n  2)", "2:4", "')' does not match the '[' on line 1"),
    ("a\n  b", "2:3", "unexpected indent"),
    ("if a:\n    b\n  c", "3:3", "inconsistent dedent: no enclosing block is indented this far"),
    ("  a\nb", "2:1", "inconsistent dedent: no enclosing block is indented this far"),
    ("if a:\n\tb\n        c", "3:9", "inconsistent use of tabs and spaces in indentation"),
    ("if a:\nb", "2:1", "expected an indented block, found 'b'"),
    ("def f():", "1:9", "expected an indented block, found the end of the file"),
    ("if a  # comment\n  b", "1:5", "expected ':', found the end of the line"),
    ("match a\n  case 1: b", "1:8", "expected ':', found the end of the line"),
    ("if a = 1: b", "1:6", "expected ':', found '='"),
    ("a \\ b", "1:3", "a line continuation must be last on its line"),
    ("a \\\n", "1:3", "the file ends after a line continuation"),
    ("a = $", "1:5", "invalid character '$' (U+0024)"),
    ("é = a−b", "1:7", "invalid character '−' (U+2212)"),
    ("a\xa0= 1", "1:2", "invalid non-printing character U+00A0"),
    ("a\0", "1:2", "invalid non-printing character U+0000"),
    ("a = \udcff", "1:5", "the text is not valid UTF-8"),
    ("a = 1_", "1:5", "invalid decimal literal"),
    ("a = 1e", "1:5", "invalid decimal literal"),
    ("a = 0x", "1:5", "invalid hexadecimal literal"),
    ("a = 0b12", "1:5", "invalid binary literal"),
    ("a = 017", "1:5", "a decimal integer cannot start with 0; octal is written with '0o'"),
    ("0x" + "f" * 100_000, "1:1", "hexadecimal literal is longer than 100000 characters"),
    ("a = 'b\nc'", "1:5", "unterminated string"),
    ("a = 'b\\", "1:5", "unterminated string"),
    ("a = r'''b\nc", "1:5", "unterminated triple-quoted string"),
    ("a = f'{b}\\", "1:5", "unterminated f-string"),
    (r"'a\x4'", "1:3", r"'\x' needs 2 hexadecimal digits"),
    (r"'\U00110000'", "1:2", r"'\U00110000' is not a Unicode character"),
    (r"'\N'", "1:2", r"'\N' needs a character name in braces"),
    ("b'é'", "1:3", "bytes can hold only ASCII characters"),
    ("'a' b'b'", "1:5", "bytes and string literals cannot be joined"),
    ("f'{a'", "1:3", "'{' was never closed"),
    ("f'{a:5'", "1:3", "'{' was never closed"),
    ("f'a}'", "1:4", "a single '}' in an f-string must be doubled"),
    ("f'{}'", "1:4", "expected an expression, found '}'"),
    ("f'{a!x}'", "1:6", "expected 'r', 's' or 'a' after '!', found 'x'"),
    ("f'{a! r}'", "1:7", "the conversion must come right after '!'"),
    ("f'{lambda: 1}'", "1:4", "a lambda in an f-string needs parentheses"),
    ("a = 1 +", "1:8", "expected an expression, found the end of the line"),
    ("a = [1 2]", "1:8", "expected ',' or ']', found a number"),
    ("a = b if c", "1:11", "expected 'else', found the end of the line"),
    ("print 'a'", "1:7", "expected the end of the statement, found a string"),
    ("else: a", "1:1", "expected a statement, found 'else'"),
    ("a.class", "1:3", "expected a name, found 'class'"),
    ("(*a)", "1:2", "a starred expression needs a comma here"),
    ("[*a for a in b]", "1:2", "a comprehension cannot unpack its element"),
    ("a, f() = 1", "1:4", "invalid assignment target: cannot assign to a call"),
    ("a = True = 1", "1:5", "invalid assignment target: cannot assign to True"),
    ("for 1 in a: b", "1:5", "invalid assignment target: cannot assign to a literal"),
    ("a, b += 1", "1:1", "invalid assignment target: cannot update a tuple"),
    ("[a]: int", "1:1", "invalid assignment target: cannot annotate a list"),
    ("(a.b := 1)", "1:2", "invalid assignment target: ':=' needs a plain name"),
    ("del a + b", "1:5", "cannot delete an expression"),
    ("f(a=1, b)", "1:8", "a positional argument follows a keyword argument"),
    ("f(**a, *b)", "1:8", "a positional argument follows '**' unpacking"),
    ("f(a.b=1)", "1:3", "the keyword of an argument must be a plain name"),
    ("f(a, b for b in c)", "1:6", "a generator needs parentheses unless it is the only argument"),
    ("def f(a=1, b): c", "1:12", "'b' has no default but follows a parameter with one"),
    ("def f(*): a", "1:7", "a named parameter must follow a bare '*'"),
    ("def f(*a, /): b", "1:11", "'/' cannot follow '*'"),
    ("def f(/): a", "1:7", "a parameter must come before '/'"),
    ("def f(a, /, /): b", "1:13", "'/' may appear only once"),
    ("def f(*a=1): b", "1:9", "a '*' or '**' parameter cannot have a default"),
    ("def f(**a, b): c", "1:12", "no parameter can follow the '**' parameter"),
    ("@a\nb = 1", "2:1", "expected a function or class after the decorator, found 'b'"),
    ("async a", "1:7", "expected 'def', 'for' or 'with', found 'a'"),
    ("try: a\nb", "2:1", "expected 'except' or 'finally', found 'b'"),
    ("try: a\nexcept A, B: c", "2:8", "several exception types need parentheses"),
    (
        "try: a\nexcept A: b\nexcept* B: c",
        "3:1",
        "one 'try' cannot have both 'except' and 'except*'",
    ),
    ("match a:\n  b", "2:3", "expected 'case', found 'b'"),
    ("match a:\n  case *b: c", "2:8", "a starred pattern needs a comma here"),
    ("match a:\n  case 1 as _: b", "2:13", "'_' cannot be bound here"),
    ("match a:\n  case A(b=1, c): d", "2:15", "a positional pattern follows a keyword pattern"),
    # The first error in the text wins, whether the lexer or the parser finds it.
    ("a b\n'c", "1:3", "expected the end of the statement, found 'b'"),
    ("'a\nb c", "1:1", "unterminated string"),
]


@pytest.mark.parametrize("source, where, message", ERRORS, ids=[row[2] for row in ERRORS])
def test_error(dump, source, where, message):
    assert dump(source)[0].decode() == f"{where}: syntax error: {message}"


def test_every_prefix_of_a_snippet_is_parsed_or_refused(dump):
    for output in dump(*(source[:k] for source in VALID for k in range(min(len(source), 120)))):
        assert re.match(rb"block|\d+:\d+: syntax error: ", output)


# For each way to nest: the source at depth n, and a depth that must be accepted.
NESTINGS = {
    "sum": (lambda n: "a" + "+a" * n, 1000),
    "power": (lambda n: "a" + "**a" * n, 1000),
    "sign": (lambda n: "-" * n + "a", 1000),
    "not": (lambda n: "not " * n + "a", 1000),
    "attribute": (lambda n: "a" + ".a" * n, 1000),
    "call": (lambda n: "a" + "()" * n, 1000),
    "conditional": (lambda n: "a if a else " * n + "a", 1000),
    "lambda": (lambda n: "lambda: " * n + "a", 500),
    "default": (lambda n: "lambda a=" * n + "a" + ": a" * n, 300),
    "elif": (lambda n: "if a: a\n" + "elif a: a\n" * n, 500),
    "brackets": (lambda n: "[" * n + "]" * n, 200),
    "f-string": (lambda n: "f'{" * n + "a" + "}'" * n, 200),
    "format": (lambda n: "f'" + "{a:" * n + "}" * n + "'", 200),
    "pattern": (lambda n: "match a:\n case " + "[" * n + "]" * n + ": a", 200),
    "blocks": (
        lambda n: "".join(" " * k + "if a:\n" for k in range(min(n, 200))) + " " * n + "a",
        100,
    ),
    "sums in sums": (lambda n: "(" * 100 + "a" + ("+a" * (n // 100) + ")") * 100, 1000),
}


@pytest.mark.parametrize("form", NESTINGS)
def test_nesting_is_bounded(dump, form):
    source, allowed = NESTINGS[form]
    accepted, refused = dump(source(allowed), source(50_000))
    assert accepted.startswith(b"block")
    assert re.fullmatch(rb"\d+:\d+: syntax error: .* nested more than \d+ deep", refused)


@pytest.mark.parametrize("item", ["a, ", "a and ", "a < ", "a = ", "a; ", "match\n", "f'{a=}' "])
def test_long_flat_input_has_no_limit(dump, item):
    assert dump(item * 100_000 + "f''")[0].startswith(b"block")
