"""Scripted verdicts for the statistics, on tasks and models whose ids are numbers."""

from optimizer.checker.verdict import Verdict

VERDICTS = {1: Verdict("pass"), 0: Verdict("fail"), None: Verdict("error")}
"""By score."""


def numbered(positive):
    return {str(task): flag for task, flag in enumerate(positive)}


def scoring(score):
    """A measure, from a function of one request whose task and model are integers."""
    return lambda requests: [
        VERDICTS[score(each._replace(task=int(each.task), model=int(each.model)))]
        for each in requests
    ]
