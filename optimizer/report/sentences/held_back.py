"""What a push left out, since it would have published the user's own work."""

from collections.abc import Mapping, Sequence

from optimizer.files.english import counted, first_few
from optimizer.files.text import one_line


def unpushed_commits(commits: Sequence[str], remote: str) -> str:
    names = first_few([commit[:7] for commit in commits], 3)
    return f"{counted(len(commits), 'commit')} of yours that {remote} lacks ({names})"


def held_back_lines(
    commits: Sequence[str], wording: Mapping[str, Sequence[str]], remote: str
) -> list[str]:
    lines = []
    if commits:
        lines.append(
            f"Held back the candidates' commits, which sit on {unpushed_commits(commits, remote)}."
        )
    for run, surfaces in wording.items():
        lines.append(
            f"Held back run {one_line(run)} and any audit log that names it, since it began from "
            f"wording that {remote} lacks ({one_line(first_few(surfaces), 300)})."
        )
    return lines
