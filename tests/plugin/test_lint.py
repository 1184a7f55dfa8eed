from dataclasses import replace

import pytest

from optimizer.plugin.surfaces.lint import lint
from optimizer.plugin.surfaces.style import WordingStyle
from optimizer.workspace.lock import open_locked
from tests.support import ROOT

PLUGIN = open_locked(ROOT).plugin
NOTE = PLUGIN.baseline["hook-note"]
TASKS = ["The nightly job in sync_orders.py fails whenever the disk is nearly full."]


@pytest.mark.parametrize(
    ("surface", "text", "cause", "message"),
    [
        (
            "hook-note",
            PLUGIN.baseline["hook-note"].replace(" ", "  "),
            "duplicate",
            "already tried",
        ),
        ("hook-note", "- Save what you learn.", "unusable", "list item"),
        ("hook-note", "Otherwise, save it.", "unusable", "starts in the middle"),
        ("hook-note", "Save what you learn and", "unusable", "ends in the middle"),
        ("hook-note", "", "unusable", "empty"),
        ("write-description", "word " * 300, "unusable", "too long"),
        ("claude-md", "## Vault", "unusable", "lost the placeholder $OS_VAULT_PATH"),
        ("hook-note", '{"note": "x"}', "unusable", "starts like JSON"),
        ("hook-note", "Red \x1b[31m", "unusable", "control characters"),
        ("hook-note", "API Error: 429 rate limited", "unusable", "error message"),
        ("hook-note", "I'm sorry, I can't do that.", "unusable", "error message"),
        ("hook-note", "Act whenever the disk is nearly full.", "copied", "copies the phrase"),
        ("hook-note", "Mind sync_orders.py too.", "copied", "copies the identifier sync_orders.py"),
        ("write-description", "Use for <x>.", "unusable", "&lt;"),
        ("a duplicate copies the", "Text.", "unusable", "not a tuned text"),
    ],
)
def test_the_lint_gives_its_reason(surface, text, cause, message):
    refusal = lint(PLUGIN.baseline | {surface: text}, PLUGIN, TASKS, [PLUGIN.baseline])
    assert refusal.cause == cause
    assert message in refusal.message


@pytest.mark.parametrize(
    ("style", "text", "problem"),
    [
        ({"forbid": ["you must"]}, "YOU\nMust save it.", 'adds "you must"'),
        ({"forbid": ["must"]}, "Save the mustard.", None),
        ({"forbid": ["必ず"]}, "これを必ず保存する。", "adds"),
        ({"max_characters": len(NOTE) + 3}, f"{NOTE} Do it.", "style.max_characters"),
        # The present note breaks these already.
        ({"forbid": ["vault"], "max_characters": 5}, NOTE[:-1], None),
        ({"forbid": ["vault"]}, f"{NOTE} Vault.", "adds"),
        ({"max_characters": 5}, f"{NOTE} Do it.", "too long"),
    ],
)
def test_an_edit_may_not_break_the_style_further(style, text, problem):
    plugin = replace(PLUGIN, style=WordingStyle(**style))
    refusal = lint(plugin.baseline | {"hook-note": text}, plugin)
    assert problem in refusal.message if problem else refusal is None


def test_wording_about_errors_is_not_an_error_message():
    text = "Error messages that reveal how a tool behaves: use os-vault:write, e.g. after a fix."
    assert lint(PLUGIN.baseline | {"hook-note": text}, PLUGIN, TASKS, [PLUGIN.baseline]) is None
