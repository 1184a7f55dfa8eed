"""Set one key of a YAML file that the user also edits."""

from pathlib import Path

import yaml

from optimizer.files.schema import dump_yaml
from optimizer.files.text import read_text, write_atomically


def set_key(path: Path, key: str, value: str | float) -> None:
    """The file holds a mapping. Its other keys and its comments stay as they were written."""
    text = read_text(path)
    mapping = yaml.compose(text, yaml.SafeLoader)
    if isinstance(mapping, yaml.MappingNode) and mapping.flow_style:
        write_atomically(path, dump_yaml({**yaml.safe_load(text), key: value}))
        return
    entry = dump_yaml({key: value})
    for name, old in mapping.value if mapping else ():
        if name.value == key:
            before = text[: name.start_mark.index]
            after = text[old.end_mark.index :]
            # Only a block scalar takes in the end of its last line.
            is_block = getattr(old, "style", None) in ("|", ">")
            write_atomically(path, before + (entry if is_block else entry.rstrip()) + after)
            return
    write_atomically(path, f"{text.rstrip()}\n{entry}")
