import functools
import itertools
import re

import typer
from markdown_it import MarkdownIt

from optimizer.cli.main import app
from tests.support import ROOT

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [
    *(ROOT / name for name in ("README.md", "CHANGELOG.md", "claude-code/README.md")),
    *MANUAL,
    *sorted((ROOT / "benchmarks").glob("*.md")),
]
COMMAND = re.compile(r"(?:^|bin/|[&|] |run: |=\S+ )\s*wordopt (?:-C \S+ )?([a-z]+)\b([^#&|;]*)")


def test_links_lead_somewhere_and_the_architecture_page_names_every_folder():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    folders = {path.parent.name for path in (ROOT / "optimizer").glob("*/__init__.py")}
    assert (
        set(re.findall(r"(?m)^\| `(\w+)/`", (ROOT / "docs/architecture.md").read_text())) == folders
    )


@functools.cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """The ids that GitHub gives a page's headings."""
    pairs = itertools.pairwise(blocks(page))
    headings = [text.content for block, text in pairs if block.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_to_headings_find_them():
    links = [
        (page, file, anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text())
    ]
    assert len(links) > 50
    broken = [
        f"{page.name}: {file}#{anchor}"
        for page, file, anchor in links
        if anchor not in anchors(page.parent / file if file else page)
    ]
    assert broken == []


def commands(page, verbs):
    """The verb and flags of each `wordopt VERB ...` in code, and of each span `VERB ...`."""
    fenced = "".join(block.content for block in blocks(page) if block.info in ("sh", "yaml"))
    lines = fenced.replace("\\\n", " ").splitlines()
    inline = [part for block in blocks(page) for part in block.children or ()]
    spans = [part.content for part in inline if part.type == "code_inline"]
    spans += [f"wordopt {span}" for span in spans if span.partition(" ")[0] in verbs]
    for code in lines + spans:
        unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "TEXT", code)
        for verb, rest in COMMAND.findall(unquoted):
            yield verb, re.findall(r"(?<!\S)--?[a-z][\w-]*", rest)


def test_every_command_in_the_docs_has_its_verb_and_flags():
    verbs = {
        name: {"--help", *(flag for each in command.params for flag in each.opts)}
        for name, command in typer.main.get_command(app).commands.items()
    }
    found = [(page.name, *each) for page in PAGES for each in commands(page, verbs)]
    assert sum(len(flags) for _, _, flags in found) > 90
    wrong = [
        (page, verb, flags)
        for page, verb, flags in found
        if verb not in verbs or not verbs[verb].issuperset(flags)
    ]
    assert wrong == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    manual = readme[readme.index("## Manual") :]
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in manual] == []
