"""The dollars that the user has stated in a conversation, and the credential that would pay."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

NO_SPEND = "WORDOPT_NO_SPEND"
"""While it is set, wordopt itself refuses to use a credential."""
OWN_CREDENTIALS = {
    "WORDOPT_API_KEY": "ANTHROPIC_API_KEY",
    "WORDOPT_OAUTH_TOKEN": "CLAUDE_CODE_OAUTH_TOKEN",
}
"""Claude Code keeps its OAuth token from commands, and would itself use an ANTHROPIC_API_KEY."""
CREDENTIALS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
_CLOUDS = (
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
)
_OFF = ("", "0", "false", "no", "off")

_NUMBER = r"(?<![\d.,:])(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:[.,]\d{1,2})?)(?![.,:]?\d)"
_AMOUNT = re.compile(
    rf"(?:\$|\busd[ =]?) ?{_NUMBER}"
    rf"|{_NUMBER}[ -]?(?:\$(?!\d)|usd\b|(?:us )?d[oó]l+ar|bucks?\b|доллар|美元|ドル|달러)"
    rf"|\A\s*(?:/wordopt:\w+\s+)?{_NUMBER}\s*\Z",
    re.IGNORECASE,
)


def amounts_in(text: str) -> list[Decimal]:
    """Figures that are marked as dollars, or a figure that is the whole message."""
    figures = ["".join(groups) for groups in _AMOUNT.findall(text)]
    without_thousands = [re.sub(r",(?=\d{3})", "", figure) for figure in figures]
    # Saying a figure twice does not double it.
    return sorted({Decimal(figure.replace(",", ".")) for figure in without_thousands})


class Allowance:
    """What is left of the amounts in the user's latest message that had any."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def left(self) -> list[Decimal]:
        try:
            return sorted(map(Decimal, json.loads(self.file.read_text())))
        except FileNotFoundError:
            return []

    def hear(self, text: str) -> None:
        if amounts := amounts_in(text):
            self._write(amounts)

    def take(self, usd: Decimal) -> bool:
        """Takes it from the smallest amount that covers it, if one does."""
        amounts = self.left()
        for place, amount in enumerate(amounts):
            if usd <= amount:
                amounts[place] -= usd
                self._write(amounts)
                return True
        return False

    def _write(self, amounts: list[Decimal]) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(json.dumps([str(amount) for amount in amounts]))


def payer(environ: Mapping[str, str]) -> str | None:
    """The variable that pays: one that is set for wordopt alone, or else as wordopt chooses."""
    clouds = [name for name in _CLOUDS if environ.get(name, "").strip().lower() not in _OFF]
    keys = [name for name in (*OWN_CREDENTIALS, *CREDENTIALS) if environ.get(name)]
    return next(iter(clouds + keys), None)
