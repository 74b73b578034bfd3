"""Small functions that are tests in themselves: each must do under Triode what it does alone."""

import copy
import functools
from typing import NamedTuple

import oracle
import pytest

import triode


class Call(NamedTuple):
    arguments: tuple
    raises: type[Exception] | None = None


def raising(exception, *arguments):
    """A call, for `agrees`, on which the function is meant to raise."""
    return Call(arguments, exception)


def agrees(*calls, cpu=False, exact=False):
    """Makes a test of a function. Each call is a tuple of arguments, one argument, or `raising`."""
    calls = [c if type(c) is Call else Call(c if type(c) is tuple else (c,)) for c in calls]

    def make_test(function):
        @pytest.mark.parametrize("mode", ["interpreter", "shuffled", *["cpu"] * cpu])
        def test(mode):
            for arguments, raises in calls:
                inputs = functools.partial(copy.deepcopy, arguments)
                oracle.agree(function, inputs, mode, raises=raises, exact=exact)

        return test

    return make_test


def refused(pattern, *arguments):
    """Makes a test that a function is refused, with a message that points into it."""

    def make_test(function):
        def test():
            with pytest.raises(triode.CompileError, match=pattern) as raised:
                triode.jit(function).program(*arguments)
            assert f"{function.__code__.co_filename}:" in str(raised.value)

        return test

    return make_test
