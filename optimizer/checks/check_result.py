"""What one check found."""

from dataclasses import dataclass, field

from optimizer.errors import CheckFailed


@dataclass(frozen=True)
class CheckResult:
    gate: str
    """The check's name, under the key that the JSON gives it."""
    summary: str = ""
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """About this machine or the repository, not the workspace, so `--strict` passes them."""

    def require(self) -> None:
        if self.failures:
            lines = [f"check {self.gate} failed:", *self.failures]
            raise CheckFailed("\n  ".join(lines), gate=self.gate, failures=self.failures)
