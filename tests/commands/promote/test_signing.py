import sys

from tests.support import GOOD, git, wordopt, write

MAIN = {"WORDOPT_ALLOW_MAIN": "1"}
# All that git asks of gpg: a signature on standard output, and this status line.
SIGNER = """
import sys
sys.stdin.read()
print("\\n[GNUPG:] SIG_CREATED D 1 8 00 0 0", file=sys.stderr)
print("-----BEGIN PGP SIGNATURE-----\\n\\nsigned\\n-----END PGP SIGNATURE-----")
"""


def sign_with(root, tmp_path, script):
    program = write(tmp_path / "signer", f"#!{sys.executable} -S\n{script}")
    program.chmod(0o755)
    git(root, "config", "commit.gpgsign", "yes")
    git(root, "config", "gpg.program", str(program))


def test_a_promotion_and_its_revert_are_signed_and_say_that_hooks_were_skipped(confirmed, tmp_path):
    sign_with(confirmed, tmp_path, SIGNER)
    write(confirmed / ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    base = git(confirmed, "rev-parse", "HEAD")
    promoted = wordopt(confirmed, "promote", "--approve", "--json", env=MAIN).json
    assert git(confirmed, "rev-parse", "HEAD", "HEAD^").split() == [promoted["commit"], base]
    assert "gpgsig" in git(confirmed, "cat-file", "commit", "HEAD")
    assert git(confirmed, "log", "-1", "--format=%s") == "Reword description"
    assert "skipped git's commit hooks" in promoted["notes"][1]
    wordopt(confirmed, "revert", env=MAIN)
    assert "gpgsig" in git(confirmed, "cat-file", "commit", "HEAD")


def test_a_key_that_fails_keeps_the_commit_off_the_checked_out_branch(confirmed, tmp_path):
    sign_with(confirmed, tmp_path, "raise SystemExit(2)")
    assert "commit.gpgsign" in wordopt(confirmed, "promote", "--approve", env=MAIN, code=1).err
    assert GOOD not in (confirmed / "plugin/skills/draw/SKILL.md").read_text()
    promoted = wordopt(confirmed, "promote", "--approve", "--json").json
    assert promoted["branch"].startswith("wordopt-sandbox-")
    assert "could not sign" in promoted["notes"][1]
