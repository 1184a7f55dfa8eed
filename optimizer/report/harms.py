"""What a wording's other results say against it."""

from collections.abc import Sequence

from optimizer.report.sentences.gate_reasons import gate_reasons
from optimizer.stats import signs_of_harm
from optimizer.store.confirmation import Confirmation


def harm_in(others: Sequence[Confirmation]) -> list[str]:
    return list(gate_reasons(signs_of_harm.harm_in(others)))
