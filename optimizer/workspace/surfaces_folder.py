"""`surfaces/`: a text file for each surface. The plugin is the source; this is what git diffs."""

from pathlib import Path

from optimizer.files.text import write_atomically
from optimizer.plugin.surfaces.surface import Wording


def mirror_files(wording: Wording) -> dict[str, bytes]:
    return {f"surfaces/{name}.md": f"{text}\n".encode() for name, text in wording.items()}


def stale_mirrors(root: Path, wording: Wording) -> list[str]:
    return [
        name
        for name, data in mirror_files(wording).items()
        if not (root / name).is_file() or (root / name).read_bytes() != data
    ]


def write_mirror(root: Path, wording: Wording) -> None:
    for name, data in mirror_files(wording).items():
        write_atomically(root / name, data)
