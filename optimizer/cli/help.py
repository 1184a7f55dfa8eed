"""What `wordopt --help` lists: the verbs, grouped by the job that they serve."""

from typing import Any

from typer.core import TyperGroup

JOBS = {
    "Try it": ["demo"],
    "Find what needs work": ["survey", "reach", "usage"],
    "Set up": ["init", "draft", "lock", "check"],
    "Tune": ["tune", "confirm"],
    "Read the result": ["status", "report", "log", "show", "runs", "compare"],
    "Ship it": ["promote", "review", "revert", "monitor"],
    "Guard against changes": ["test", "export"],
    "Measure by hand": ["grid", "sandbox", "grade", "rescore"],
    "Look after the history": ["push", "prune"],
}


class ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """A long line is wrapped, where click would cut it off."""
        width = max(map(len, self.commands))
        for job, verbs in JOBS.items():
            rows = [(verb.ljust(width), self.commands[verb].help or "") for verb in verbs]
            with formatter.section(job):
                formatter.write_dl(rows)
