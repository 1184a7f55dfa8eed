"""The user's own command at the end of a run, however the run ended."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any, TypeVar

from optimizer.errors import WordoptError
from optimizer.files.text import MAX_TEXT_BYTES
from optimizer.measure.progress import Progress
from optimizer.results import Result

R = TypeVar("R", bound=Result)
SECONDS = 300


def followed_by(command: str | None, work: Callable[[], R], progress: Progress) -> R:
    if not command:
        return work()
    facts: dict[str, Any] = {}
    try:
        result = work()
        facts = result.as_json()
        return result
    except (WordoptError, OSError) as error:
        facts = {**getattr(error, "data", {}), "error": str(error)}
        raise
    finally:
        _run(command, facts, progress)


def _run(command: str, facts: dict[str, Any], progress: Progress) -> None:
    """The facts go to the command as JSON and as variables, never into its text."""
    named = {
        f"WORDOPT_{key.upper()}": str(facts.get(key) or "") for key in ("run", "verdict", "stopped")
    }
    # A file, since a child that the command leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                command,
                shell=True,
                input=json.dumps(facts).encode(),
                stdout=output,
                stderr=output,
                env=os.environ | named,
                timeout=SECONDS,
                check=True,
            )
        except subprocess.SubprocessError as error:
            progress.say(f"wordopt: --on-finish failed: {error}")
        output.seek(0)
        printed = output.read(MAX_TEXT_BYTES).decode(errors="replace").rstrip()
    if printed:
        progress.say(printed)
