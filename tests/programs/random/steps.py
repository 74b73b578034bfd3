"""Random steps of a recipe, from whichever transformations the plugins provide."""

import functools
import json
import subprocess

from built import DRIVER

import triode

# Beyond so many characters, further steps only test the patience of the analyses.
BLOATED = 12_000


@functools.cache
def transformations():
    """The parameters of each, by its name."""
    listing = subprocess.run([DRIVER, "plugins", "--json"], capture_output=True, check=True).stdout
    return {
        entry["name"]: entry["parameters"]
        for plugin in json.loads(listing)["plugins"]
        for entry in plugin["provides"]
        if entry["kind"] == "transformation" and not entry["alias_of"]
    }


def random_parameters(declared, rng):
    """The default sizes suit large arrays, and would leave these in one piece."""
    chosen = {}
    for parameter in declared:
        name, kind, default = (parameter[key] for key in ("name", "type", "default"))
        if kind == "bool" and rng.random() < 0.2:
            chosen[name] = default != "true"
        elif kind == "int" and (int(default) > 3 or rng.random() < 0.3):
            chosen[name] = rng.randint(1, 3)
        elif name == "tiling_type" and rng.random() < 0.3:
            chosen[name] = "NumberOfTiles"
        elif kind == "int list" and default != "[]":
            chosen[name] = [rng.randint(1, 3)]
    return chosen


def random_step(program, rng, shunned=()):
    """A legal match and its parameters. By name first, so that rare matches get their turn."""
    if len(str(program)) > BLOATED:
        return None
    for name in rng.sample(sorted(transformations()), len(transformations())):
        if name.startswith(shunned):
            continue
        parameters = random_parameters(transformations()[name], rng)
        try:
            matches = program.matches(name, **parameters)
        except triode.CompileError as error:
            if not any(parameter in str(error) for parameter in parameters):
                raise
            continue
        # A step that changes rounding would rightly give another answer.
        if legal := [match for match in matches if match.refusal is None and not match.departure]:
            return rng.choice(legal), parameters
    return None
