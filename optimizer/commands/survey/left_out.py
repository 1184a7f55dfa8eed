"""The skills under a surveyed folder that the survey would otherwise say nothing of."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from optimizer.files.ignored import PACKAGES
from optimizer.files.text import one_line
from optimizer.files.tree import LITTER
from optimizer.plugin.dependencies import is_workspace
from optimizer.plugin.installed import personal_folder
from optimizer.plugin.layout import layout_of
from optimizer.report.results.survey import SurveyedSkill

_MAX_NAMED = 5


def unsurveyed(where: Sequence[Path], skills: Sequence[SurveyedSkill]) -> Iterator[str]:
    """A warning for each folder that has some. A user's home is not searched."""
    surveyed = {os.path.realpath(skill.path) for skill in skills}
    for root in where:
        if not root.is_dir() or personal_folder(root) or layout_of(root) == "personal":
            continue
        left = [path for path in _skill_files(root) if os.path.realpath(path) not in surveyed]
        if left:
            names = [one_line(path.relative_to(root).as_posix()) for path in left[:_MAX_NAMED]]
            more = f" and {len(left) - len(names):,} more" if len(left) > len(names) else ""
            yield (
                f"{root.resolve().name}: not surveyed, since a session with this folder does not "
                f"start with them: {', '.join(names)}{more}; "
                "to add one, pass --plugin with its folder"
            )


def _skill_files(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        passed_over = {*LITTER, *PACKAGES, *(["worktrees"] if folder.endswith(".claude") else [])}
        inner[:] = sorted(
            name
            for name in set(inner) - passed_over
            if os.access(Path(folder, name), os.X_OK) and not is_workspace(Path(folder, name))
        )
        if "SKILL.md" in names:
            yield Path(folder, "SKILL.md")
