"""What in a frontmatter keeps its text from the model. This explains; the binary decides."""

import re

from optimizer.checks.delivery.results import Placement, left_out
from optimizer.files.text import one_line
from optimizer.plugin import frontmatter
from optimizer.plugin.lenient_yaml import UNINDENTED, YamlProblem

NO_DESCRIPTION = "it has no description"
_MEANT_AS_FRONTMATTER = re.compile(r"(?s)---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"""["']?[\w-]+["']?:(\s|$)""")
_NEAR_KEY = re.compile(r"""(?im)^[ \t]*["']?desc\w*["']?[ \t]*[:=]""")
_PROSE_BEGUN = re.compile(r"""(?m)^[\w-]+: +[^\s"'|>].*(?:: | #).*\n*\Z""")
_QUOTED = re.compile(r"""(?s)"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")


def _unix(text: str) -> str:
    return re.sub(r"\r*\n|\r", "\n", text.removeprefix("\ufeff"))


def _as_typed(text: str, key: str) -> str:
    """A field's value with its quotes and comments, up to a `---` that has a line of its own."""
    block = _MEANT_AS_FRONTMATTER.match(_unix(text))
    entries = re.findall(rf"(?m)^{key}:(.*\n(?:[ \t]+.*\n|\n)*)", block[1] if block else "")
    return entries[-1].strip() if entries else ""


def cut_short(text: str, key: str, listed: str) -> Placement | None:
    """Words of a field that are read as YAML's own marks, and so are not in the listing."""
    value = re.sub(r"(?m)\n[ \t]*#.*", "", _as_typed(text, key))
    sees = f'the model sees "{one_line(listed, 60)}"' if listed else NO_DESCRIPTION
    if "---" in value and "---" not in listed:
        return _dashes(sees)
    if value.startswith(('"', "'", "|", ">")):
        return None
    comment = re.search(r"(?:^|\s)(#.*)", value)
    if comment and " ".join(comment[1].split()) not in " ".join(listed.split()):
        detail = f"` #` starts a comment: {sees}"
        return left_out("yaml-comment", detail, f"put the {key} in double quotes")
    tag = re.match(r"!\w\S*", value)
    if tag and tag[0] not in listed:
        detail = f"`{tag[0]}` is read as a YAML tag: {sees}"
        return left_out("yaml-tag", detail, f"put the {key} in double quotes")
    return None


def _dashes(sees: str) -> Placement:
    detail = f"`---` ends the frontmatter even in mid-line: {sees}"
    return left_out("dashes-end-frontmatter", detail, "replace --- with a dash or a comma")


def why_no_description(text: str) -> Placement | None:
    """For a file whose description did not arrive. None if its frontmatter is not to blame."""
    if _has_description(text):
        return None
    if "\0" in text:
        return left_out("not-utf-8", NO_DESCRIPTION, "save the file as UTF-8")
    source = _unix(text)
    if "\r" in text and _has_description(source):
        return _line_ends(text)
    block = _MEANT_AS_FRONTMATTER.match(source)
    if block is None:
        return _no_block(source)
    near = _NEAR_KEY.search(block[1])
    if near is None:
        return None
    if "---" in block[1]:
        return _dashes(NO_DESCRIPTION)
    if fault := frontmatter.fault(source):
        return _not_yaml(source, fault)
    return _wrong_field(source, near[0])


def _has_description(text: str) -> bool:
    return frontmatter.fault(text) is None and bool(frontmatter.field(text, "description"))


def _line_ends(text: str) -> Placement:
    if re.search(r"\r(?!\n)", text):
        detail = "lines end in a lone CR, which Claude Code does not take for a line end"
    else:
        fault = frontmatter.fault(text)
        line = f"line {fault.line}" if fault else "a line"
        detail = f"{line} is not valid YAML, which Claude Code forgives only without CRLF"
    return left_out("line-ends", f"{detail}: {NO_DESCRIPTION}", "save the file with LF line ends")


def _no_block(source: str) -> Placement | None:
    fix = "make `---` the file's first line, with nothing else on it"
    if re.match(r"\s+---\s*\n", source):
        return left_out("blank-line-before-frontmatter", NO_DESCRIPTION, fix)
    if re.match(r"---[ \t]*\n", source):
        fix = "end the frontmatter with a `---` line"
        return left_out("unclosed-frontmatter", NO_DESCRIPTION, fix)
    # Further down, or in a fence, it would be an example.
    top = "\n".join(source.partition("\n```")[0].split("\n")[:10])
    if re.search(r"(?ms)^\W?(?:---|\+\+\+).*^description *[:=]", top):
        return left_out("frontmatter-not-first", NO_DESCRIPTION, fix)
    return None


def _not_yaml(source: str, fault: YamlProblem) -> Placement:
    line = source.split("\n")[fault.line - 1]
    where = f'line {fault.line}, "{one_line(line, 40)}",'

    def loss(cause: str, what: str, fix: str) -> Placement:
        return left_out(cause, f"{where} {what}, so {NO_DESCRIPTION}", fix)

    value = _as_typed(source, "description")
    if fault.problem != UNINDENTED and value.startswith(("'", '"')):
        quoted = _QUOTED.match(value)
        if not quoted or not re.fullmatch(r"(?:\s+#.*)*", value[quoted.end() :]):
            fix = "close the description's quote, and escape those inside it"
            return left_out("unclosed-quote", NO_DESCRIPTION, fix)
    if "escape" in fault.problem or "hexdecimal" in fault.problem:
        return loss("bad-escape", "has a backslash in double quotes", "write it as `\\\\`")
    if re.match(r"[\w-]+:[^\s/]", line):
        return loss("invalid-frontmatter", "has no space after its colon", "add one")
    if fault.problem == UNINDENTED or (line[:1].strip() and not _KEY.match(line)):
        return loss("unindented-line", "is not indented", "indent it by two spaces")
    if re.match(r" *\t", line):
        return loss("indentation", "is indented with a tab", "indent with spaces")
    above = "\n".join(source.split("\n")[: fault.line - 1])
    if line.startswith(" ") and _PROSE_BEGUN.search(above):
        fix = "put the whole value in double quotes"
        return loss("invalid-frontmatter", "goes on with a value that holds `: ` or ` #`", fix)
    if line.startswith(" ") and ("block" in fault.problem or "key" in fault.problem):
        return loss("indentation", "is out of line with those above", "indent it as they are")
    if re.match(r" +[\w-]+: ", line) and line.count(": ") == 1 and "mapping" in fault.problem:
        fix = "unindent it if it is a key, or else put the whole value in double quotes"
        return loss("indentation", "is a key inside the value above", fix)
    fix = "put that value in double quotes"
    return loss("invalid-frontmatter", f"is not valid YAML ({fault.problem})", fix)


def _wrong_field(source: str, key: str) -> Placement | None:
    if isinstance(frontmatter.fields(source).get("description"), list | dict):
        detail = "its description is read as a list or a mapping, and dropped"
        return left_out("description-not-text", detail, "write it as one text in double quotes")
    if "description" in frontmatter.fields(source):
        return None
    if key.lstrip() == "description:" and key[0].isspace():
        detail = "`description:` is indented, and so belongs to the key above"
        return left_out("indentation", detail, "start it at the beginning of its line")
    fix = "write `description: `, in lower case and with a space after it"
    return left_out("misspelt-key", f"`{key.strip()}` is not read as the description", fix)
