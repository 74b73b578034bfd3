"""Makes a failing sample as small as it can while it still fails."""

import ast
import copy
import dataclasses


def smaller_statements(statement):
    yield []
    if isinstance(statement, ast.If | ast.While):
        yield statement.body
        yield statement.orelse
    if isinstance(statement, ast.For):
        yield [*ast.parse(f"{ast.unparse(statement.target)} = 0").body, *statement.body]


def smaller_expressions(node):
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return
    if isinstance(node, ast.Call):
        yield from node.args
        if isinstance(node.func, ast.Attribute):
            yield node.func.value
    elif isinstance(node, ast.Tuple):
        yield from node.elts
    else:
        yield from (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    if not isinstance(node, ast.Constant | ast.Name | ast.Attribute):
        yield ast.Constant(1)


def edits(tree, kind, alternatives):
    """Each node of a kind with something to put in its place, outermost first."""
    nodes = [node for node in ast.walk(tree) if isinstance(node, kind)]
    return [(node, other) for node in nodes for other in alternatives(node)]


def edited(tree, old, new):
    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return new if node is old else self.generic_visit(node)

    # The memo keeps `old` itself in the copy, where it can be recognised.
    return ast.unparse(Replace().visit(copy.deepcopy(tree, {id(old): old})))


def shrink_body(sample, fails, go_on, kind, alternatives):
    position = 0
    tree = ast.parse(sample.body)
    while go_on() and position < len(found := edits(tree, kind, alternatives)):
        candidate = dataclasses.replace(sample, body=edited(tree, *found[position]))
        if is_python(candidate) and fails(candidate):
            sample, tree = candidate, ast.parse(candidate.body)
        else:
            position += 1
    return sample


def is_python(sample):
    try:
        sample.function()
    except SyntaxError:
        return False
    return True


def shrink(sample, fails, go_on=lambda: True):
    simpler = [{"calls": (sizes,)} for sizes in sample.calls]
    simpler += [{"layouts": {}}, {"dtypes": {}}, {"aliases": {}}]
    for change in simpler:
        if go_on() and fails(candidate := dataclasses.replace(sample, **change)):
            sample = candidate
    before = None
    while before != sample:
        before = sample
        sample = shrink_body(sample, fails, go_on, ast.stmt, smaller_statements)
        sample = shrink_body(sample, fails, go_on, ast.expr, smaller_expressions)
    used = sample.parameters
    return dataclasses.replace(
        sample,
        dtypes={name: dtype for name, dtype in sample.dtypes.items() if name in used},
        layouts={name: layout for name, layout in sample.layouts.items() if name in used},
    )
