"""Rows from a Markdown page: its tables, and the lists under titles such as "Should trigger"."""

import re
import textwrap
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from optimizer.errors import BadInput
from optimizer.workspace.importing.labels import ImportRow, ImportSource, Section, polarity, under
from optimizer.workspace.importing.tables import Table

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_LISTS = ("bullet_list", "ordered_list")
_LEAD_IN = 7
"""The level of a line that introduces a list, which is below that of any heading."""
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)(?:\[[ xX]\]\s+|[✅❌✓✗✔✘]\ufe0f?\s*)?")
_WRAPPED = r'"([^"]+)"|“([^”]+)”|«([^»]+)»|`([^`]+)`|\*\*([^*]+)\*\*|\*([^*]+)\*'
_REMARKED = re.compile(rf"(?P<query>{_WRAPPED})\s*(?:[—–→]|--?>|- |\(.*\)$).*", re.DOTALL)
_POINTS_TO = re.compile(r"(.*\S)\s*(?:→|->|=>)\s*`?([\w:-]+)`?", re.DOTALL)
_FIELD = re.compile(r"(\s*[-*+] )?(\*\*)?(\w[\w ?-]{0,30})(?:\*\*)?:(?:\*\*)?(?: +|$)(.*)")
_NOTES = re.compile(r"(?i)\W*(notes?|why|rationale|what to|.*criteria)\b")


def markdown_rows(text: str, source: ImportSource) -> list[ImportRow]:
    from markdown_it import MarkdownIt  # Slow to import, and seldom needed.
    from markdown_it.tree import SyntaxTreeNode

    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    lines = text.split("\n")
    tokens = [token for token in parser.parse(text) if token.map]
    fenced = {n for token in tokens if token.type == "fence" for n in range(*token.map or ())}
    ends = [t.map[0] for t in tokens if t.map and t.markup[:1] == "#" and t.nesting == 1]
    cases: dict[int, dict[str, str]] = {}
    for start, end in pairwise([0, *ends, len(lines)]):
        if found := _cases(lines, range(start, end), fenced, source):
            cases |= found
            lines[min(found) : end] = [""] * (end - min(found))
    page = _Page(lines, source, cases)
    # Markdown would add a lead-in with no blank line above it to the last item of a list.
    marked = [
        "###### lead-in" if number in page.lead_ins or number in cases else line
        for number, line in enumerate(lines)
    ]
    for block in SyntaxTreeNode(parser.parse("\n".join(marked))).children:
        page.read(block)
    return page.rows


def _cases(
    lines: list[str], span: range, fenced: set[int], source: ImportSource
) -> dict[int, dict[str, str]]:
    """The records under one heading that are written as `**Input:** text`, by their first lines."""
    found = {n: match for n in span if n not in fenced and (match := _FIELD.match(lines[n]))}
    found = {n: match for n, match in found.items() if match[2] or source.role(match[3])}
    roles = {source.role(match[3]) for match in found.values()}
    if "query" not in roles or (len(found) == 1 and next(iter(found.values()))[1]):
        return {}
    cases: dict[int, dict[str, str]] = {}
    case: dict[str, str] = {}
    for start, end in pairwise([*found, span.stop]):
        key = found[start][3]
        if not cases or key in case:
            case = cases[start] = {}
        text = "\n".join([found[start][4], *lines[start + 1 : end]]).strip()
        if source.role(key) == "query" and _MARKER.match(text):
            return {}  # It introduces a list of queries.
        fence = re.match(r"(?s)(```+)\w*\n(.*?)\n\s*\1", text)
        is_prose = source.role(key) == "query" and text[:1] not in '>"“'
        text = fence[2] if fence else re.split(r"\n---" if is_prose else r"\n\n|\n---", text)[0]
        case[key] = _unwrapped(re.sub(r"(?m)^ *> ?", "", text) if text[:1] == ">" else text)
    return cases


class _Page:
    def __init__(
        self, lines: list[str], source: ImportSource, cases: dict[int, dict[str, str]]
    ) -> None:
        self.cases = cases
        self.lines = lines
        self.source = source
        self.lead_ins = {number for number in range(len(lines)) if self._is_lead_in(number)}
        self.rows: list[ImportRow] = []
        self.titles: list[tuple[int, Section]] = [(0, Section())]  # By level, outermost first.
        self.table: Table | None = None
        self.after_list = False

    def read(self, block: "SyntaxTreeNode") -> None:
        start, end = _span(block)
        section = self.titles[-1][1]
        if start in self.cases:
            self.rows.append(ImportRow(self._where(start), self.cases[start], section))
        elif start in self.lead_ins:
            self._open(_LEAD_IN, self.lines[start])
        elif block.type == "heading":
            self._open(int(block.tag[1]), block.children[0].content)
        elif block.type in _LISTS:
            self._list(block, section)
            self.after_list = True
        elif block.type == "table" or self.lines[start].lstrip().startswith("|"):
            # A blank line ends a table, and leaves its other rows as a paragraph.
            if block.type == "table" or self.table is None:
                cells = (cell for line in self.lines[start:end] for cell in line.split("|"))
                telling = any(
                    polarity(c) is not None or _unwrapped(c) in self.source.skills for c in cells
                )
                self.table = Table(self.source, section, "write each | in a text as \\|", telling)
            self._table(self.table, start, end)
        elif section.positive is not None and block.type not in ("hr", "html_block"):
            self._note(start, "text that is in no list or table")
            self.after_list |= block.type in ("blockquote", "fence")  # It may be the query.

    def _is_lead_in(self, number: int) -> bool:
        line = self.lines[number]
        below = "".join(self.lines[number + 1 : number + 2])
        is_plain = re.match(r"[^\s#>`<]", line) and "|" not in line and not _MARKER.match(line)
        if not is_plain or re.fullmatch(r"(=+|-+)\s*", below):
            return False
        looks_so = line.rstrip("*_ ").endswith(":") or re.fullmatch(r"\*\*[^*]+\*\*\s*", line)
        return bool(looks_so) or under(line, Section(), self.source.skills).positive is not None

    def _open(self, level: int, title: str) -> None:
        previous = self.titles[-1][1]
        self.titles = [each for each in self.titles if each[0] < level]
        outer = self.titles[-1][1]
        section = under(title, outer, self.source.skills)
        if level == _LEAD_IN and under(title, Section(), self.source.skills).positive is None:
            if _NOTES.match(title):
                section = replace(section, positive=None)
            elif not self.after_list:  # It explains the title above.
                section = under(title, previous, self.source.skills)
            elif title.rstrip("*_ ").endswith(":") and not title.startswith("**"):
                section = replace(section, positive=None)  # A sentence may turn the label round.
        self.titles.append((level, section))
        self.table = None
        self.after_list = False

    def _table(self, table: Table, start: int, end: int) -> None:
        for number in range(start, end):
            line = self.lines[number].strip()
            if re.fullmatch(r"[|:\s-]*", line):
                continue
            parts = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line))
            cells = [re.sub(r"<br ?/?>", "\n", part).replace("\\|", "|") for part in parts]
            self.rows += table.rows(self._where(number), list(map(_unwrapped, cells)))
        if not table.header:
            self._note(start, "a table with no column of queries, or none of labels")

    def _list(self, block: "SyntaxTreeNode", section: Section) -> None:
        unlabelled = []
        for item in block.children:
            start, end = _span(item)
            inner = [child for child in item.children[1:] if child.type in _LISTS]
            text = self._text(item, start, _span(inner[0])[0] if inner else end)
            opened = under(text, section, self.source.skills)
            is_title = section.positive is None or opened != section or text.endswith((":", "**"))
            if inner and is_title and not re.match('["“`]', text):
                for child in inner:
                    self._list(child, opened)
            elif section.positive is None:
                unlabelled.append(start)
            elif inner and text == _unwrapped(text):
                raise BadInput(
                    f"{self._where(start)}: has a list inside it; "
                    "end a title with a colon, or put a query in quotes"
                )
            elif text:
                self._item(start, text, section)
                if inner:
                    self._note(start, "the list inside it")
        if unlabelled:
            self._note(unlabelled[0], 'a list under no title such as "Should trigger"')

    def _text(self, item: "SyntaxTreeNode", start: int, end: int) -> str:
        """An item as it was typed, but that the lines of a lone paragraph are joined."""
        first = _MARKER.sub("", self.lines[start], count=1).strip()
        rest = textwrap.dedent("\n".join(self.lines[start + 1 : end])).rstrip()
        if sum(child.type not in _LISTS for child in item.children) > 1:
            return f"{first}\n{rest}".strip()
        return " ".join([first, *map(str.strip, rest.split("\n"))]).strip()

    def _item(self, line: int, text: str, section: Section) -> None:
        fields = {}
        if (pointed := _POINTS_TO.fullmatch(text)) and pointed[2] in self.source.skills:
            text, fields["expect_skill"] = pointed.groups()
        elif (remarked := _REMARKED.fullmatch(text)) and text[0] in '"“«':
            text = remarked["query"]
            self._note(line, "the remark after its quoted query")
        self.rows.append(
            ImportRow(self._where(line), {"query": _unwrapped(text), **fields}, section)
        )

    def _where(self, line: int) -> str:
        return f"{self.source.path}:{line + 1}"

    def _note(self, line: int, what: str) -> None:
        self.source.not_carried.append(f"{self._where(line)}: {what}")


def _span(node: "SyntaxTreeNode") -> tuple[int, int]:
    assert node.map is not None  # Only inline nodes have none.
    return node.map


def _unwrapped(text: str) -> str:
    """Without the quotes, backticks or emphasis that stand around all of it."""
    text = text.strip()
    while wrapped := re.fullmatch(_WRAPPED, text):
        text = next(filter(None, wrapped.groups())).strip()
    return text
