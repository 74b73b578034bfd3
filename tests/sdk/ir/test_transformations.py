"""`@triode.transformation`. A registration lasts, so each script has a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[3] / "sdk/examples/loop_strips"
PRELUDE = """
from typing import Annotated

import numpy as np
import pytest

import triode
from triode import CompileError, ir

def ramp(x):
    for i in range(len(x)):
        x[i] = x[i] + i
    return x

def running(x):
    for i in range(1, len(x)):
        x[i] = x[i] + x[i - 1]

x = np.ones(100)
"""
# It changes the answer, so that a test can see which definition has been used.
SHIFT = """
@triode.transformation
class Shift:
    pattern = ir.match.assignment("store")

    def check(self):
        return ir.legal

    def apply(self, rewriter):
        rewriter.replace(self.store, self.store.op.replace(value=self.store.op.value + amount()))
"""


@pytest.fixture
def script(tmp_path):
    shutil.copy(EXAMPLE / "loop_strips.py", tmp_path)

    def run(*parts, **variables):
        (tmp_path / "script.py").write_text("".join(map(textwrap.dedent, (PRELUDE, *parts))))
        options = {"cwd": tmp_path, "env": os.environ | variables, "text": True, "timeout": 120}
        done = subprocess.run([sys.executable, "-B", "script.py"], capture_output=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_the_manuals_example_is_short_and_works_as_any_other(script):
    assert len((EXAMPLE / "loop_strips.py").read_text().splitlines()) < 25
    script("""
        program = triode.jit(ramp).program(x)
        import loop_strips

        assert "LoopStrips" in [match.name for match in program.matches()]
        step = program.apply("LoopStrips", size=8, verify=True)
        assert step.startswith("LoopStrips(size=8) at for_i") and "map (i_tile" in str(program)
        assert np.array_equal(program(x.copy()), ramp(x.copy()))
        assert "LoopStrips" in program.explain()
        program.save_recipe("strips.recipe")
        assert np.array_equal(triode.jit(ramp, recipe="strips.recipe")(x.copy()), ramp(x.copy()))

        (match,) = triode.jit(running).program(x).matches("LoopStrips")
        assert "x[i] + x[i - 1]" in match.details
        for options, cause in [
            ({"size": 0}, "script.py:.* at least one point"),
            ({"size": "many"}, "takes a 32-bit integer"),
            ({"sise": 1}, "did you mean 'size'"),
        ]:
            with pytest.raises(CompileError, match=cause):
                triode.jit(ramp).program(x).apply("LoopStrips", **options)
    """)


def test_auto_takes_it_in_its_phase_as_it_advises(script):
    script("""
        fast = triode.jit(ramp, fallback=True)
        fast(x.copy())
        applied = []

        @triode.transformation(phase="simplify")
        class Keep:
            pattern = ir.match.map("nest").where(lambda op: not op.schedule)
            schedule: Annotated[str, "which"] = "vector"
            sizes: list[int] = [1]

            def advise(self):
                return {"schedule": "sequential", "sizes": (2, 3)}

            def check(self):
                return ir.legal

            def apply(self, rewriter):
                applied.append(self.sizes)
                rewriter.replace(self.nest, self.nest.op.replace(schedule=self.schedule))

        steps = fast.program(x).optimize(verify=True)
        assert any(step.startswith("Keep(schedule=sequential, sizes=[2, 3])") for step in steps)
        assert np.array_equal(fast(x.copy()), ramp(x.copy())) and applied == [[2, 3]] * 2
    """)


def test_containers_are_captured_and_rounding_is_declared(script):
    script("""
        @triode.transformation(phase="simplify")
        class Loose:
            pattern = ir.match.map("producer").that(ir.has_no_locals).writes(
                ir.match.temporary("between").read_only_by(ir.match.op("consumer"))
            )

            def check(self):
                assert self.between in self.consumer.op.reads
                return ir.changes_rounding(self.producer, f"it loosens {self.between.name}")

            def apply(self, rewriter):
                pass

        program = triode.Program(ir.parse('''program p(N: index, x: f64[N]) strict {
          temp t: f64[N]
          map (i in 0:N) { t[i] = x[i] }
          map (i in 0:N) { x[i] = t[N - 1 - i] }
        }'''))
        (match,) = program.matches("Loose")
        assert match.refusal is None and "it loosens t" in match.departure
        assert not any("Loose" in step for step in program.optimize())
    """)


def test_verification_names_a_wrong_step(script):
    script(
        SHIFT,
        """
        amount = lambda: 1
        with pytest.raises(CompileError, match="Shift at .* changes the result"):
            triode.jit(ramp, recipe=["Shift"], verify=True)(x)
    """,
    )


def test_an_edit_of_it_or_of_a_helper_takes_effect_despite_the_cache(script, tmp_path):
    main = 'print(triode.jit(ramp, recipe=["Shift"])(x)[0])'
    helped = ("import helper\namount = lambda: helper.amount()\n", SHIFT, main)
    for table, code, wanted in [("[1]", "T[0]", 2), ("[2]", "T[0]", 3), ("[2]", "-T[0]", -1)]:
        (tmp_path / "helper.py").write_text(f"T = {table}\ndef amount(): return {code}\n")
        assert script(*helped) == f"{wanted}.0\n"
    assert "cache hit" in script(*helped, TRIODE_LOG="info")


def test_a_new_definition_reaches_a_function_that_is_compiled_already(script):
    script(
        SHIFT,
        """
        amount = lambda: 1
        fast = triode.jit(ramp, recipe=["Shift"])
        assert fast(x.copy())[0] == 2
    """,
        SHIFT.replace("+ amount()", "- amount()"),
        "assert fast(x.copy())[0] == 0",
    )


def test_a_fault_names_its_line_and_changes_nothing(script):
    printed = script("""
        def define(check, apply, phase="manual"):
            members = {"pattern": ir.match.loop("loop"), "check": check, "apply": apply}
            triode.transformation(phase=phase)(type("Faulty", (), members))

        def interrupt(*_):
            raise KeyboardInterrupt

        legal, kept = lambda self: ir.legal, []
        program = triode.jit(ramp).program(x)
        before = str(program)
        for check, apply, cause in [
            (lambda self: 1 / 0, print, r"Faulty failed.*script.py:\\d+: ZeroDivisionError"),
            (lambda self: None, print, "must return ir.legal"),
            (legal, lambda self, rw: rw.replace(self.loop, self.loop.op.body), "not defined"),
            (legal, lambda self, rw: kept.append((rw, self.loop)) or self.lost, "AttributeError"),
        ]:
            define(check, apply)
            with pytest.raises(CompileError, match=cause):
                program.apply("Faulty")
            assert str(program) == before
        kept[0][0].erase(kept[0][1])
        define(interrupt, print)
        with pytest.raises(KeyboardInterrupt):
            program.apply("Faulty")
        assert str(program) == before

        define(lambda self: 1 / 0, print, "simplify")
        assert np.array_equal(triode.jit(ramp)(x.copy()), ramp(x.copy()))
    """)
    assert "the transformation Faulty failed" in printed


def test_a_class_that_is_no_transformation_is_refused(script):
    script("""
        whole = {"pattern": ir.match.op("op"), "check": print, "apply": print}
        for name, members, cause in [
            ("A", {}, "needs a `pattern`"),
            ("A", whole | {"check": None}, "needs a method `check`"),
            ("A", whole | {"op": 1}, "would be hidden"),
            ("A", whole | {"__annotations__": {"n": int}}, "needs a default"),
            ("A", whole | {"__annotations__": {"n": int}, "n": "1"}, "not of its type"),
            ("MapFusion", whole, "give the class another name"),
        ]:
            with pytest.raises((TypeError, CompileError), match=cause):
                triode.transformation(type(name, (), members))
        with pytest.raises(CompileError, match="the phases are"):
            triode.transformation(phase="late")(type("A", (), whole))
    """)


def test_the_matches_of_a_long_program_are_sought_on_several_threads(script):
    script("""
        import loop_strips

        body = "loop (i in 0:N) { x[i] = 1.0 }\\n" * 600
        program = triode.Program(ir.parse(f"program p(N: index, x: f64[N]) {{ {body} }}"))
        assert sum(match.name == "LoopStrips" for match in program.matches()) == 600
    """)


def test_the_driver_takes_a_python_file_as_a_plugin(triode_cli):
    plugin = ["--plugin-path", EXAMPLE / "loop_strips.py"]
    own = json.loads(triode_cli("plugins", "--json", *plugin).stdout)["plugins"][0]
    assert own["name"] == "loop_strips.py" and own["provides"][0]["parameters"][0]["name"] == "size"
    step = ["--apply", "LoopStrips(size=4)", "--verify"]
    done = triode_cli("opt", EXAMPLE / "example.py", "-D", "n=9", *step, *plugin)
    assert "map (i_tile" in done.stdout and "verified" in done.stderr, done.stderr
