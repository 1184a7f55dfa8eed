"""What `init` does with skills that are not listed when a conversation starts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from optimizer.checks.delivery.artifacts import with_documents
from optimizer.plugin.plugin import Plugin, nested_in
from optimizer.plugin.waiting_skills import file_to_read


def with_nested_skills(plugin: Plugin, asked: Sequence[str]) -> tuple[Plugin, list[str]]:
    """With those of its subfolders' skills that `--skill` names, and a note for each other."""
    whole = with_documents(plugin)
    named = {whole.skills[whole.skill_names[name]] for name in asked if name in whole.skill_names}
    chosen = whole.nested_skills & named
    notes = [
        f"{file}: is listed only once Claude reads a file in {nested_in(file)}/, so it is left "
        f"out; `--skill {name}` tunes it"
        for name, file in whole.skills.items()
        if file in whole.nested_skills - chosen
    ]
    files = {**plugin.files, **{file: whole.files[file] for file in chosen}}
    return replace(plugin, files=files, nested_skills=chosen), notes


def late_or_lost(plugin: Plugin, targets: Sequence[str]) -> Iterator[str]:
    for name, file in plugin.skills.items():
        if other := plugin.displaced.get(file):
            yield f"{file}: is not listed, since {other} gets the same name; rename one"
        elif path := file_to_read(plugin, file):
            then = f"it is left out; `--skill {name}` tunes it"
            if name in targets:
                then = "its tasks must lead Claude to one, in their project"
            yield f"{file}: is listed only once Claude reads a file such as {path}, so {then}"
