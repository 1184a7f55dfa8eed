"""Write a run's reports where the user wants them."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.own_reports import marked
from optimizer.files.text import write_atomically
from optimizer.report import markdown as documents
from optimizer.report.analysis import Analysis
from optimizer.report.call_timing import Calls
from optimizer.report.explain_run import Audience, Explainer, gate_of
from optimizer.report.page import document
from optimizer.report.page.sources import read_sources
from optimizer.report.results.run import RunSummary, summarise
from optimizer.results import INTERNAL
from optimizer.store.run_store import RunStore
from optimizer.store.task_kinds import noted_kinds
from optimizer.workspace.config import read_config


@dataclass(frozen=True)
class Report(RunSummary):
    html: str | None
    """The file, if one was asked for."""
    note: str | None
    """The same."""
    markdown: str | None
    """The text, if it was asked for."""
    written: list[str]
    calls: Calls
    """In which reply the calls came, on the tuning tasks."""
    analysis: Analysis = field(metadata=INTERNAL, repr=False)


def write_reports(
    root: Path,
    run: str | None,
    html: Path | None,
    file: Path | None,
    *,
    note: bool,
    markdown: bool,
    audience: Audience = "file",
) -> Report:
    if file and note == markdown:
        raise BadInput(
            f"{file}: a file goes with either --note or --markdown; "
            f"for a web page use --html {file}"
        )
    run_store = RunStore(root)
    stored_run = run_store.load(run_store.latest(run))
    analysis = Analysis(
        stored_run,
        run_store.ledger.cells(stored_run.run),
        noted_kinds(run_store.ledger, stored_run.run),
    )
    gate = gate_of(run_store, stored_run.run)
    explainer = Explainer(run_store)
    explanation = explainer.of(stored_run, audience)

    outputs = {}
    if html:
        sources = read_sources(root)
        outputs[html] = marked(
            document.html(analysis, explanation, gate, run_store.ledger, sources)
        )
    note_path = _note_path(run_store, stored_run.run.id, file) if note else None
    if note_path:
        plugin = (root / read_config(root).plugin).resolve().name
        outputs[note_path] = documents.note(analysis, explanation, gate, plugin)
    body = documents.markdown(analysis, explanation, gate) if markdown else None
    if body and file:
        outputs[file] = marked(body)
    for path, text in outputs.items():
        if path.is_dir():
            raise BadInput(f"{path}: is a folder; name a file")
        write_atomically(path, text)
    return Report(
        **vars(summarise(stored_run, explainer.of(stored_run), gate)),
        html=str(html) if html else None,
        note=str(note_path) if note_path else None,
        markdown=body,
        written=[str(path) for path in outputs],
        calls=analysis.calls,
        analysis=analysis,
    )


def _note_path(run_store: RunStore, run: str, given: Path | None) -> Path:
    if given and not given.is_dir():
        return given
    folder = given or Path(os.environ.get("OS_VAULT_PATH") or run_store.ledger.folder / run)
    return folder / f"wordopt-{run}.md"
