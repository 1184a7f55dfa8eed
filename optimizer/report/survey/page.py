"""A survey as one offline HTML file, with no script."""

from collections import Counter

from optimizer.report.markdown import environment
from optimizer.report.results.survey import Survey
from optimizer.report.sentences.rehearsal import REHEARSAL
from optimizer.report.survey import sentences
from optimizer.report.survey.matrix import matrices


def html(survey: Survey) -> str:
    worst, whole = matrices(survey)
    template = environment().get_template("survey.html")
    return template.render(
        survey=survey,
        plain=sentences,
        rehearsal=REHEARSAL if survey.measured and survey.measured.rehearsal else "",
        losing=[skill for skill in survey.skills if skill.own_losses],
        labels=_labels(survey),
        worst=worst,
        whole=whole,
    )


def _labels(survey: Survey) -> dict[str, str]:
    """For the matrix's narrow margins: a name less its plugin's, unless that leaves two alike."""
    names = {skill.name for skill in survey.skills}
    # One of Claude Code's own skills may take a task too.
    names |= {confusion.taken_by for confusion in survey.confusions}
    short = {name: name.partition(":")[2] or name for name in names}
    counts = Counter(short.values())
    return {name: label if counts[label] == 1 else name for name, label in short.items()}
