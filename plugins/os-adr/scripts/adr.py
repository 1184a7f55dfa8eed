"""Find, number and supersede the architecture decision records in docs/adr/."""

from __future__ import annotations

import argparse
import json
import math
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

FOLDER = "docs/adr"
GRAPH = "graphify-out/graph.json"
SHOWN = 4
TITLE_WEIGHT = 2
GRAPH_WEIGHT = 8.0
"""A link from named code outweighs a few shared words."""
FRONTMATTER = re.compile(r"\A---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
COMMON = frozenset(
    "a about add all an and any are as at be but by can do for from has have i if in into is it its make no not "
    "of on one or our py so that the their them then there they this to use was we what when which with you".split()
)


class Problem(Exception):
    """Something that the user can put right."""


@dataclass(frozen=True)
class Record:
    number: int
    path: Path
    fields: dict[str, str]
    body: str

    @property
    def name(self) -> str:
        return f"ADR-{self.number:04d}"

    @property
    def file(self) -> str:
        return f"{FOLDER}/{self.path.name}"

    @property
    def title(self) -> str:
        heading = re.search(r"^# +(.+)", self.body, re.MULTILINE)
        return heading[1].strip() if heading else self.path.stem

    @property
    def decision(self) -> str:
        section = re.search(r"^## +Decision[^\n]*\n(.*?)(?=^## |\Z)", self.body, re.MULTILINE | re.DOTALL)
        return " ".join((section[1] if section else self.body).split())[:600]

    @property
    def successor(self) -> int | None:
        number = re.search(r"\d+", self.fields.get("superseded_by", ""))
        return int(number[0]) if number else None


def project_root() -> Path:
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / FOLDER).is_dir():
            return folder
    raise Problem(f"no {FOLDER}/ in {here} or above it; create it at the project's root")


def read_records(root: Path) -> list[Record]:
    records = []
    for path in sorted((root / FOLDER).glob("*.md")):
        if number := re.match(r"(\d+)-", path.name):
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            head = FRONTMATTER.match(text)
            lines = re.findall(r"^([\w-]+):(.*)", head[0] if head else "", re.MULTILINE)
            fields = {key: value.strip(" \t\"'") for key, value in lines}
            records.append(Record(int(number[1]), path, fields, text[head.end() if head else 0 :]))
    return records


def terms(text: str) -> set[str]:
    """Words cut to a rough stem, so that "dependency" meets "dependencies"."""
    return {word.removesuffix("s")[:6] for word in re.findall(r"[^\W_]{2,}", text.lower()) if word not in COMMON}


def text_scores(records: list[Record], query: list[str]) -> dict[str, float]:
    """Each shared word counts for more the fewer ADRs have it."""
    asked = terms(" ".join(query))
    shared = {record.file: asked & terms(record.body) for record in records}
    spread = Counter(term for found in shared.values() for term in found)
    return {
        record.file: sum(
            math.log(1 + len(records) / spread[term]) * (TITLE_WEIGHT if term in terms(record.title) else 1)
            for term in sorted(shared[record.file])
        )
        for record in records
    }


def names_code(word: str, file: str, label: str) -> bool:
    """Whether a word is the file's path, a folder above it, its name or the symbol's name."""
    # A folder needs its slash: as a bare word, the package's name would link every ADR.
    is_path = "/" in word
    word, file = word.lower().replace("\\", "/").removeprefix("./").rstrip("/()"), file.lower()
    if word in (PurePosixPath(file).stem, label.lower().rstrip("()")):
        return True
    return f"/{file}".endswith(f"/{word}") or word.endswith(f"/{file}") or (is_path and file.startswith(f"{word}/"))


def graph_links(root: Path, query: list[str]) -> dict[str, set[str]]:
    """For each ADR's file, the source files that the query names and the graph links to it."""
    linked: dict[str, set[str]] = defaultdict(set)
    if not (root / GRAPH).is_file():
        return linked
    try:
        graph = json.loads((root / GRAPH).read_text(encoding="utf-8-sig"))
        nodes = {node["id"]: (node.get("source_file") or "", node.get("label") or "") for node in graph["nodes"]}
        for link in graph.get("links") or graph.get("edges") or ():
            ends = [nodes.get(link[end], ("", "")) for end in ("source", "target")]
            for (file, label), (record, _) in (ends, ends[::-1]):
                from_code = file and not file.startswith(f"{FOLDER}/") and record.startswith(f"{FOLDER}/")
                if from_code and any(names_code(word, file, label) for word in query):
                    linked[record].add(file)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        print(f"adr: {GRAPH} is unreadable ({error!r}); searching the text alone", file=sys.stderr)
    return linked


def in_force(record: Record, records: list[Record]) -> Record:
    """The end of the chain of successors. A broken or circular chain ends where it goes wrong."""
    unvisited = {other.number: other for other in records if other is not record}
    while record.successor is not None and record.successor in unvisited:
        record = unvisited.pop(record.successor)
    return record


def find(root: Path, words: list[str]) -> str:
    records = read_records(root)
    query = [*words, *" ".join(words).split()]
    scores, linked = text_scores(records, query), graph_links(root, query)
    for record in records:
        scores[record.file] += GRAPH_WEIGHT if record.file in linked else 0
    ranked = sorted((record for record in records if scores[record.file]), key=lambda record: -scores[record.file])
    # A successor goes ahead of what it replaced, even if it shares no word with the query.
    shown = {each.file: each for record in ranked[:SHOWN] for each in (in_force(record, records), record)}
    entries = []
    for record in shown.values():
        status = record.fields.get("status") or "no status"
        if record.successor is not None:
            status = f"SUPERSEDED by ADR-{record.successor:04d}"
        lines = [f"{record.name} {record.title} [{status}]", record.file]
        if record.file in linked:
            lines.append(f"linked in the graph to {', '.join(sorted(linked[record.file]))}")
        if record.successor is None:
            lines.append(record.decision)
        entries.append("\n  ".join(lines))
    if rest := [record.name for record in ranked if record.file not in shown]:
        entries.append(f"Weaker matches: {', '.join(rest)}")
    return "\n\n".join(entries) or f"None of the {len(records)} ADRs matches."


def set_fields(record: Record, **fields: str) -> None:
    """Change these frontmatter fields, and keep the rest of the file as it is."""
    raw = record.path.read_bytes().decode("utf-8-sig", "surrogateescape")
    text = raw.replace("\r\n", "\n")
    head = FRONTMATTER.match(text)
    lines, body = (head[1] or "", text[head.end() :]) if head else ("", f"\n{text}")
    for key, value in fields.items():
        lines, replaced = re.subn(rf"^{key}:.*\n(?:[ \t-].*\n)*", f"{key}: {value}\n", lines, flags=re.MULTILINE)
        lines += "" if replaced else f"{key}: {value}\n"
    text = f"---\n{lines}---\n{body}".replace("\n", "\r\n" if "\r\n" in raw else "\n")
    record.path.write_bytes(text.encode("utf-8", "surrogateescape"))


def numbered(records: list[Record], number: int) -> Record:
    found = [record for record in records if record.number == number]
    if not found:
        raise Problem(f"no ADR has the number {number:04d}; write it first, or correct the number")
    if len(found) > 1:
        raise Problem(f"{' and '.join(record.file for record in found)} share a number; renumber one")
    return found[0]


def supersede(root: Path, old_number: int, new_number: int) -> str:
    records = read_records(root)
    old, new = numbered(records, old_number), numbered(records, new_number)
    if old is new:
        raise Problem("an ADR cannot supersede itself; give the old number, then the new")
    if new.successor is not None:
        raise Problem(f"{new.name} is itself superseded; give the old number, then the new")
    if old.successor not in (None, new.number):
        raise Problem(f"{old.name} is already superseded; supersede {in_force(old, records).name} instead")
    replaced = {old.number, *(record.number for record in records if record.successor == new.number)}
    set_fields(new, supersedes=", ".join(f"ADR-{number:04d}" for number in sorted(replaced)))
    set_fields(old, status="superseded", superseded_by=new.name)
    return f"{old.name} is superseded by {new.name}."


def adr_number(text: str) -> int:
    return int(text.upper().removeprefix("ADR-"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="adr", description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("find", help="rank ADRs by text and graph").add_argument(
        "words", nargs="+", metavar="WORD-OR-PATH"
    )
    verbs.add_parser("next", help="print the next free number")
    replacing = verbs.add_parser("supersede", help="mark OLD as superseded by NEW")
    replacing.add_argument("old", type=adr_number, metavar="OLD")
    replacing.add_argument("new", type=adr_number, metavar="NEW")
    arguments = parser.parse_args()
    try:
        root = project_root()
        if arguments.verb == "find":
            output = find(root, arguments.words)
        elif arguments.verb == "next":
            output = f"{max((record.number for record in read_records(root)), default=0) + 1:04d}"
        else:
            output = supersede(root, arguments.old, arguments.new)
    except (Problem, OSError) as error:
        print(f"adr: {error}", file=sys.stderr)
        return 1
    sys.stdout.buffer.write(f"{output}\n".encode("utf-8", "replace"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
