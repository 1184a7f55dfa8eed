"""SessionStart hook: print the session note, but only in a project that has docs/adr/."""

import os
import sys
from pathlib import Path

SESSION_NOTE = Path(__file__).with_name("session-note.md")


def main() -> None:
    project = Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    if (project / "docs" / "adr").is_dir():
        # Bytes, so that the note arrives verbatim whatever the locale.
        sys.stdout.buffer.write(SESSION_NOTE.read_bytes())


if __name__ == "__main__":
    main()
