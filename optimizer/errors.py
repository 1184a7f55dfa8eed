"""The errors that a user can meet. The command line makes each a message and an exit code."""

from typing import Any, Literal

Limit = Literal["usd", "time", "cells"]
_LIMIT_NAMES: dict[Limit, str] = {
    "usd": "the dollar limit",
    "time": "the time limit",
    "cells": "the limit on runs",
}


class WordoptError(Exception):
    """Says what was wrong, where, and what to do next. `data` joins the `--json` object."""

    exit_code = 1

    def __init__(self, message: str, **data: Any) -> None:
        super().__init__(message)
        self.data = data


class CheckFailed(WordoptError):
    """A check or the lock failed."""


class TooManyErrors(CheckFailed):
    """So many of a test's runs were errors that it checked too little."""

    exit_code = 4


class BadInput(WordoptError):
    """A file, flag or name that the user gave cannot be used."""

    exit_code = 2


class ProviderStop(WordoptError):
    """Login, credit or the provider's limits ended the run. It can be resumed."""

    exit_code = 3


class Interrupted(WordoptError):
    """A signal ended the run. It can be resumed."""

    exit_code = 130


class LimitReached(WordoptError):
    """The user's own limit leaves no room for the next piece of work."""

    exit_code = 0

    def __init__(self, limit: Limit) -> None:
        super().__init__(limit)
        self.limit: Limit = limit

    def __str__(self) -> str:
        return f"{_LIMIT_NAMES[self.limit]} is reached"


class DiskError(WordoptError):
    """A file or the ledger could not be read or written."""

    @classmethod
    def because(cls, cause: Exception) -> "DiskError":
        return cls(f"{cause}; check the disk's free space and the folder's permissions")
