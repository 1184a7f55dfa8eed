"""The run flags are declared once, and each verb takes just its own."""

import inspect
import pydoc

import pytest

import wordopt


@pytest.mark.parametrize(
    ("verb", "keyword"),
    [
        ("tune", "ussd"),
        ("tune", "flags"),
        ("grid", "neutral"),
        ("confirm", "plan"),
        ("test", "resume"),
        ("survey", "reps"),
        ("rescore", "cells"),
        ("draft", "hours"),
        ("review", "usd"),
    ],
)
def test_a_keyword_that_a_verb_does_not_take_is_never_ignored(tmp_path, verb, keyword):
    with pytest.raises(TypeError, match=rf"{verb}\(\).*'{keyword}'"):
        getattr(wordopt, verb)(tmp_path, **{keyword: 1})


def test_help_shows_and_explains_every_flag():
    parameters = inspect.signature(wordopt.tune).parameters
    assert {"usd", "on_finish", "try_", "plan", "cancel"} <= parameters.keys()
    assert (parameters["usd"].default, parameters["resume"].default) == (None, False)
    page = pydoc.render_doc(wordopt.tune, renderer=pydoc.plaintext)
    explained = {line.split(":")[0].strip() for line in page.splitlines()}
    assert parameters.keys() <= explained
