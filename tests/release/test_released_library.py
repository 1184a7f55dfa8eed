"""Every public name of each release still takes its arguments, and has its attributes."""

import pytest

from tests.release.comparison import assert_kept
from tests.release.grammar import library
from tests.release.harness import FIRST, RELEASES, stored

LIBRARIES = {release: stored("library", release) for release in RELEASES if release != FIRST}
NEW_DEFAULTS = {("reach", "selector"): "'any-cue'"}
"""Changed on purpose. The changelog gives the upgrade step for each."""


def each_of(part: str):
    names = [(release, name) for release, public in LIBRARIES.items() for name in public[part]]
    return pytest.mark.parametrize(("release", "name"), names)


def positional(parameters: dict) -> list[str]:
    return [name for name, parameter in parameters.items() if parameter["by_position"]]


@pytest.fixture(scope="module")
def today():
    return library()


@each_of("functions")
def test_a_function_takes_the_released_arguments(today, release, name):
    released = LIBRARIES[release]["functions"][name]
    parameters = today["functions"][name]

    # A parameter may gain a default, or another way to be given.
    promised = {
        key: {trait: value for trait, value in parameter.items() if value}
        for key, parameter in released.items()
    }
    for key in promised:
        if (name, key) in NEW_DEFAULTS:
            promised[key]["default"] = NEW_DEFAULTS[name, key]
    assert_kept(promised, parameters)
    assert positional(parameters)[: len(positional(released))] == positional(released)
    added = parameters.keys() - released.keys()
    assert [key for key in added if parameters[key]["default"] is None] == []


@each_of("classes")
def test_a_class_keeps_its_attributes_bases_and_exit_code(today, release, name):
    released = LIBRARIES[release]["classes"][name]
    described = today["classes"][name]

    assert set(released["attributes"]) - set(described["attributes"]) == set()
    assert set(released["bases"]) <= set(described["bases"])
    assert described["exit_code"] == released["exit_code"]
