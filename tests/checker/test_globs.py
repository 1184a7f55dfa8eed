"""Released patterns keep their meaning, in checker rules and in `paths:` frontmatter."""

import pytest

from optimizer.checks.trigger_evals.selector import glob_fits
from optimizer.files.globs import fits_rule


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
    assert fits_rule(pattern, path) is in_a_rule
    assert glob_fits(pattern, path)[0] is in_frontmatter
