"""SessionStart hook: print the session note and the vault's path, and rebuild the vault's index."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

SESSION_NOTE = Path(__file__).with_name("session-note.md")
CONVENTIONS = "vault-conventions.md"
INDEX = "INDEX.txt"
HEAD_CHARS = 8192
FRONTMATTER = re.compile(r"---[ \t]*\n(.*?\n)---", re.DOTALL)
SUMMARY = re.compile(r"^summary:[ \t]*(?:[>|][-+]?)?(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


def summary_of(note: Path) -> str:
    """Return the note's summary on one line, reading only the start of the file."""
    try:
        with note.open(encoding="utf-8-sig", errors="replace") as file:
            frontmatter = FRONTMATTER.match(file.read(HEAD_CHARS))
    except OSError:
        return "(unreadable)"
    found = SUMMARY.search(frontmatter[1]) if frontmatter else None
    text = " ".join(found[1].split()) if found else ""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    return text or "(no summary)"


def rebuild_index(vault: Path) -> None:
    """Write one line a note, its path and summary, unless the index already says the same."""
    lines = []
    for folder, subfolders, names in os.walk(vault):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            if name.endswith(".md") and name != CONVENTIONS:
                note = Path(folder, name)
                lines.append(f"{note.relative_to(vault).as_posix()}\t{summary_of(note)}\n")
    content = "".join(sorted(lines)).encode("utf-8", "replace")
    index = vault / INDEX
    if index.is_file() and index.read_bytes() == content:
        return
    # Sessions can start at the same moment, so each writes its own file and swaps it in whole.
    draft = vault / f".{INDEX}.{os.getpid()}"
    try:
        draft.write_bytes(content)
        draft.replace(index)
    finally:
        draft.unlink(missing_ok=True)


def location_line(vault: Path | None) -> str:
    """Say where the vault is, or what the user must do to have one."""
    if vault is None:
        return "Vault path: none. To use the vault, the user must set OS_VAULT_PATH to a folder and restart."
    if not vault.is_dir():
        return f"Vault path: {vault} (no such folder: create it, or correct OS_VAULT_PATH)"
    return f"Vault path: {vault}"


def main() -> None:
    setting = os.environ.get("OS_VAULT_PATH")
    vault = Path(os.path.abspath(os.path.expanduser(setting))) if setting else None

    # Bytes, so that the note arrives verbatim whatever the locale.
    note = SESSION_NOTE.read_bytes()
    if note and not note.endswith(b"\n"):
        note += b"\n"
    sys.stdout.buffer.write(note + location_line(vault).encode("utf-8", "replace") + b"\n")
    sys.stdout.buffer.flush()

    if vault and vault.is_dir() and not os.environ.get("OS_VAULT_SKIP_REBUILD"):
        try:
            rebuild_index(vault)
        except OSError as error:
            print(f"os-vault: could not rebuild {INDEX}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
