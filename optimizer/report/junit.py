"""JUnit XML, which CI systems show as test results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from optimizer.files.own_reports import marked
from optimizer.files.text import visible

CaseState = Literal["failure", "error", "skipped"]
_TOTALS: dict[str, CaseState] = {"failures": "failure", "errors": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class JunitCase:
    group: str
    name: str
    state: CaseState | None = None
    """None if it passed."""
    message: str = ""
    output: Sequence[str] = ()


def junit_xml(name: str, cases: Iterable[JunitCase], *, in_suites: bool = False) -> str:
    """One `<testsuite>`, which `in_suites` puts inside a `<testsuites>`."""
    suite = ElementTree.Element("testsuite", name=name)
    for case in cases:
        names = {"classname": _xml_text(case.group), "name": _xml_text(case.name)}
        element = ElementTree.SubElement(suite, "testcase", names)
        if case.state:
            ElementTree.SubElement(element, case.state, message=_xml_text(case.message))
        if case.output:
            ElementTree.SubElement(element, "system-out").text = _xml_text("\n".join(case.output))
    suite.set("tests", str(len(suite)))
    for total, state in _TOTALS.items():
        suite.set(total, str(len(suite.findall(f"testcase/{state}"))))
    root = suite
    if in_suites:
        root = ElementTree.Element("testsuites", suite.attrib)
        root.append(suite)
    ElementTree.indent(root)
    return marked(ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n")


def _xml_text(text: str) -> str:
    """XML cannot hold every character, and a file's name may hold any."""
    encodable = visible(text).encode(errors="replace").decode()
    return encodable.replace("\ufffe", "?").replace("\uffff", "?")
