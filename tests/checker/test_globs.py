"""Released patterns keep their meaning, in checker rules and in `paths:` frontmatter."""

import random
import re

import pytest

from optimizer.checker.rules import matches
from optimizer.checks.trigger_evals.selector import glob_fits

WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
TEXT = [*"aaab/////..A[]!\\(){},|@+-^~ é", "..", "./", "[ab]", "[!a]", "@(a)", "1..3"]
SYNTAX = ["*", "*", "?", "**", "**", "**/", "/**", "{a,b}", "{a}", "{,/}", "{*,{a,./}}", "{1..3}"]


def released_rule(pattern, path):
    parts = {"/**": "(?:/.*)?", **WILDCARDS}
    pieces = re.split(r"(/\*\*$|\*\*/|\*\*|\*|\?)", pattern)
    expression = "".join(parts.get(piece) or re.escape(piece) for piece in pieces)
    return re.fullmatch(expression, path) is not None


def released_expressions(pattern):
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if braces:
        choices = [pattern.replace(braces[0], part, 1) for part in braces[1].split(",")]
        return [each for choice in choices for each in released_expressions(choice)]
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", pattern.removeprefix("./").strip("/"))
    return [re.compile("".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces))]


def released_frontmatter(pattern, path):
    expressions = released_expressions(pattern)
    parts = path.split("/")
    runs = ["/".join(parts[i:j]) for i in range(len(parts)) for j in range(i + 1, len(parts) + 1)]
    from_the_root = any(each.fullmatch(path) for each in expressions)
    anywhere = any(each.fullmatch(run) for each in expressions for run in runs)
    return from_the_root, anywhere


def near_match(pieces, noise):
    """A path made from the pattern's own pieces, since a wholly random one seldom fits."""
    path = ""
    for piece in pieces:
        if piece in SYNTAX or noise.random() < 0.1:
            path += "".join(noise.choices([*TEXT, "\n"], k=noise.randrange(3)))
        else:
            path += piece
    return path


def test_random_patterns_fit_what_they_did_in_the_release():
    noise = random.Random(0)
    answers = []
    for _ in range(1000):
        pieces = [noise.choice(noise.choice((TEXT, SYNTAX))) for _ in range(noise.randrange(6))]
        pattern = "".join(pieces)
        for path in (pattern, *(near_match(pieces, noise) for _ in range(8))):
            assert matches(pattern, path) == released_rule(pattern, path), (pattern, path)
            assert glob_fits(pattern, path) == released_frontmatter(pattern, path), (pattern, path)
            answers.append(matches(pattern, path))
    assert 0.2 < sum(answers) / len(answers) < 0.8


@pytest.mark.parametrize(
    ("pattern", "path", "in_a_rule", "in_frontmatter"),
    [
        ("vault/**", "vault/a/b.md", True, True),
        ("vault/**", "vault", True, False),
        ("vault/**", "vaults", False, False),
        ("*.{md,txt}", "a.txt", False, True),
        ("*.{md,txt}", "a.{md,txt}", True, False),
        ("*.{md}", "a.md", False, True),
        ("v{1..3}", "v2", False, False),
        ("**/*.md", ".hidden/.a.md", True, True),
        ("**/*.md", "a.md", True, True),
        ("*.md", "a/b.md", False, False),
        ("a?b", "a/b", False, False),
        ("vault/**.md", "vault/a/b.md", True, True),
        ("app/[id].ts", "app/[id].ts", True, True),
        ("app/[id].ts", "app/i.ts", False, False),
        ("!a", "b", False, False),
        ("!a", "!a", True, True),
        ("a\\*", "a\\b", True, True),
        ("a\\*", "a*", False, False),
        ("**/hosts", "/etc/hosts", True, True),
        ("/etc/*", "/etc/hosts", True, False),
        ("/etc/*", "etc/hosts", False, True),
        ("./src/", "src", False, True),
        ("*.MD", "a.md", False, False),
        ("**", "", True, True),
    ],
)
def test_what_a_pattern_means_in_each_place(pattern, path, in_a_rule, in_frontmatter):
    assert matches(pattern, path) is in_a_rule
    assert glob_fits(pattern, path)[0] is in_frontmatter
