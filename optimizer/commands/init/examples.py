"""The shipped workspaces, each made whole with its plugin."""

import re
from dataclasses import dataclass
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.schema import suggestion
from optimizer.files.tree import File, moved, read_tree
from optimizer.workspace.config import CONFIG
from optimizer.workspace.snapshot import FOLDERS


@dataclass(frozen=True)
class Example:
    folder: str
    demo_cells: int = 290
    """The demo's limit. A cell takes one core about half a second."""
    demo_models: tuple[str, ...] = ()
    """If given, the demo runs on these, and has `demo_cells` for each model and rep."""
    demo_jobs: int | None = None
    """The search takes another path with more runs at once, and the README shows this one."""


EXAMPLES = {
    "changelog": Example(
        "examples/changelog", demo_cells=400, demo_models=("sonnet",), demo_jobs=2
    ),
    "os-vault": Example("."),
    "os-adr": Example("examples/os-adr"),
}


def example_files(name: str) -> dict[str, File]:
    if name not in EXAMPLES:
        raise BadInput(f'there is no example "{name}"; {suggestion(name, list(EXAMPLES))}')
    package = Path(__file__).resolve().parents[2]
    shipped = package / "shipped"  # A wheel holds them here, and a checkout at its root.
    if not shipped.is_dir():
        shipped = package.parent
    source = shipped / EXAMPLES[name].folder
    plugin = f"plugins/{name}"
    config = (source / CONFIG).read_text("utf-8")
    config = re.sub(r"(?m)^plugin: .*$", f"plugin: {plugin}", config)
    files = {CONFIG: File(config.encode())}
    files |= moved(read_tree(shipped / plugin), plugin)
    for folder in FOLDERS:
        files |= moved(read_tree(source / folder), folder)
    return files
