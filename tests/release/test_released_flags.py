"""Every verb, argument and flag of each release still parses, the hidden ones too."""

import pytest

from tests.release.comparison import assert_kept
from tests.release.grammar import ROOT_COMMAND, commands, grammar_of
from tests.release.harness import RELEASES, stored

GRAMMARS = {release: stored("grammar", release) for release in RELEASES}
VERBS = [(release, verb) for release, grammar in GRAMMARS.items() for verb in grammar]
# A number that is in every released range is also a name and a path.
VALUE = "1"
ANY_NUMBER = -1


@pytest.fixture(scope="module")
def today():
    return commands()


@pytest.mark.parametrize(("release", "verb"), VERBS)
def test_a_verb_takes_the_released_arguments_and_flags(today, release, verb):
    released = GRAMMARS[release][verb]
    grammar = grammar_of(today[verb])

    assert_kept(released["flags"], grammar["flags"])
    assert len(grammar["arguments"]) >= len(released["arguments"])
    for old, new in zip(released["arguments"], grammar["arguments"], strict=False):
        assert new["values"] in (old["values"], ANY_NUMBER)


@pytest.mark.parametrize(("release", "verb"), VERBS)
def test_released_command_lines_parse(today, release, verb):
    released = GRAMMARS[release][verb]
    required = [VALUE for argument in released["arguments"] if argument["required"]]
    lines = [required, [VALUE for _ in released["arguments"]]]
    for spelling, flag in released["flags"].items():
        if spelling != "--version":
            lines.append([*required, spelling, *[VALUE] * flag["values"]])

    for line in lines:
        # This parses and converts the values, and does not run the verb.
        context = today[verb].make_context(verb, list(line))
        assert context.args == [], line


@pytest.mark.parametrize("flag", ["-h", "--help", "--version"])
def test_help_and_version_exit_with_0(today, flag, capsys):
    with pytest.raises(SystemExit) as ending:
        today[ROOT_COMMAND].main([flag], prog_name="wordopt")

    assert ending.value.code == 0
    assert "wordopt" in capsys.readouterr().out
