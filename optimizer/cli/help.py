"""What `wordopt --help` lists: the verbs of the main path, and the others by name."""

from typing import Any

from typer.core import TyperGroup

MAIN_PATH = ("demo", "survey", "tune", "status", "report", "promote", "test")


class MainPathFirst(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """A long line is wrapped, where click would cut it off."""
        rows = [(verb, (self.commands[verb].help or "").partition("\n")[0]) for verb in MAIN_PATH]
        with formatter.section("Verbs"):
            formatter.write_dl(rows)
        with formatter.section("More, each with its own --help"):
            formatter.write_text(" ".join(sorted(self.commands.keys() - MAIN_PATH)))
