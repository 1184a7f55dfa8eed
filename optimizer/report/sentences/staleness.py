"""What went stale since a run, and why."""

from optimizer.files.english import first_few
from optimizer.files.text import one_line
from optimizer.measure.staleness import Staleness


def staleness_lines(found: Staleness | None) -> list[str]:
    if found is None:
        return []
    causes = []
    if found.claude_code:
        causes.append("Claude Code was {}, and is now {}".format(*found.claude_code))
    causes += [f"{alias} was {old}, and is now {new}" for alias, (old, new) in found.models.items()]
    if found.always_seen:
        causes.append(f"what every run sees or runs has changed in {first_few(found.always_seen)}")
    if found.seen:
        causes.append(f"they loaded or could have read {first_few(found.seen)}, now changed")
    if found.tasks:
        causes.append(f"tasks or their fixtures have changed ({first_few(found.tasks)})")
    runs = f"{found.cells:,} stored runs of {found.run}"
    lines = [f"{found.stale:,} of the {runs} are stale: {'; '.join(causes)}."]
    if not found.stale:
        lines = [f"All {runs} still hold: none saw the change to {first_few(found.unseen)}."]
    if found.new_without_tasks:
        names = first_few(found.new_without_tasks)
        lines.append(f"New, and with no task yet: {names}. `wordopt draft` writes some.")
    return [one_line(line, 1000) for line in lines]
