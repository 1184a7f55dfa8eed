"""Finding Claude Code behind links, wrappers and version managers' shims."""

import pytest

from optimizer.claude.binary import find_binary
from optimizer.errors import BadInput
from tests.support import BINARY, write

CHOSEN = '"$(cat "$HOME/chosen")"'


@pytest.fixture
def home(tmp_path, monkeypatch):
    write(tmp_path / "home/chosen", str(BINARY))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def script(path, body):
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path


def found_through(path, monkeypatch):
    monkeypatch.delenv("WORDOPT_CLAUDE")
    monkeypatch.setenv("PATH", str(path.parent), prepend=":")
    return find_binary(prefer_bundled=False)


def test_a_link_to_a_manager_that_goes_by_its_own_name_is_followed(home, tmp_path, monkeypatch):
    body = f'case "$0" in */claude) exec {CHOSEN} "$@";; *) echo "mise 2026.1";; esac'
    manager = script(tmp_path / "mise", body)
    link = tmp_path / "bin/claude"
    link.parent.mkdir()
    link.symlink_to(manager)
    assert found_through(link, monkeypatch) == BINARY
    assert [path.name for path in home.iterdir()] == ["chosen"]


@pytest.mark.parametrize(
    ("place", "body"),
    [
        ("bin/claude", f'echo Starting; {CHOSEN} "$@"; exit $?'),
        ("shims/claude", f'exec "{BINARY}" "$@"'),
    ],
    ids=["needs HOME and stays on as the parent", "works anywhere but could be updated"],
)
def test_a_shim_is_followed(home, tmp_path, monkeypatch, place, body):
    assert found_through(script(tmp_path / place, body), monkeypatch) == BINARY


def test_a_wrapper_that_works_in_a_cell_is_kept(home, tmp_path, monkeypatch):
    wrapper = script(tmp_path / "bin/claude", f'export EXTRA=1; exec "{BINARY}" "$@"')
    assert found_through(wrapper, monkeypatch) == wrapper


def test_a_shim_with_no_version_says_what_to_set(home, tmp_path, monkeypatch):
    shim = script(tmp_path / "shims/claude", "echo No version is set >&2; exit 126")
    with pytest.raises(BadInput, match=r"No version is set.*WORDOPT_CLAUDE"):
        found_through(shim, monkeypatch)
