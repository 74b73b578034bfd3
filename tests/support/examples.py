"""Small functions that are tests in themselves: each must do under Triode what it does alone."""

import copy

import oracle
import pytest

import triode


def agrees(*calls, cpu=False):
    """Makes a test of a function. Each call is a tuple of arguments, or a single argument."""

    def make_test(function):
        @pytest.mark.parametrize("mode", ["interpreter", "shuffled", *["cpu"] * cpu])
        def test(mode):
            for call in calls:
                arguments = call if type(call) is tuple else (call,)
                oracle.agree(function, lambda given=arguments: copy.deepcopy(given), mode)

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
