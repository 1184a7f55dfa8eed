"""The clouds that Claude Code can be switched to, and the variables that belong to each."""

from collections.abc import Mapping
from dataclasses import dataclass

SWITCH = "CLAUDE_CODE_USE_"
_NO_PROVIDERS = ("POWERSHELL_TOOL", "NATIVE_FILE_SEARCH", "COWORK_PLUGINS", "CCR_V2")
"""Switches that say nothing of where requests go."""
_GOOGLE = ("GOOGLE_", "GCLOUD_", "CLOUD_ML_")


@dataclass(frozen=True)
class Cloud:
    name: str
    stem: str
    """Its own variables start with this."""
    shared: tuple[str, ...]
    """The variables of its vendor's libraries start with these."""
    needs: str | None = None
    """A variable that Claude Code cannot do without, as it sees no credential to infer it from."""

    @property
    def switch(self) -> str:
        return f"{SWITCH}{self.name}"

    @property
    def skip_auth(self) -> str:
        return f"CLAUDE_CODE_SKIP_{self.name}_AUTH"

    @property
    def base_url(self) -> str:
        return f"{self.stem}BASE_URL"


CLOUDS = (
    Cloud("BEDROCK", "ANTHROPIC_BEDROCK_", ("AWS_",)),
    Cloud("VERTEX", "ANTHROPIC_VERTEX_", (*_GOOGLE, "VERTEX_"), "ANTHROPIC_VERTEX_PROJECT_ID"),
    Cloud("FOUNDRY", "ANTHROPIC_FOUNDRY_", ("AZURE_",)),
    Cloud("MANTLE", "ANTHROPIC_BEDROCK_MANTLE_", ("AWS_",)),
    Cloud("ANTHROPIC_AWS", "ANTHROPIC_AWS_", ("AWS_",), "ANTHROPIC_AWS_WORKSPACE_ID"),
    Cloud("ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_GOOGLE_CLOUD_", _GOOGLE),
)
TOGETHER = ["BEDROCK", "MANTLE"]
"""With both on, Claude Code chooses by the model's id."""


def is_on(environ: Mapping[str, str], name: str) -> bool:
    return environ.get(name, "").strip().lower() not in ("", "0", "false", "no", "off")


def clouds_in(environ: Mapping[str, str]) -> list[Cloud]:
    return [cloud for cloud in CLOUDS if is_on(environ, cloud.switch)]


def unknown_switches(environ: Mapping[str, str]) -> list[str]:
    known = {*(cloud.switch for cloud in CLOUDS), *(SWITCH + name for name in _NO_PROVIDERS)}
    switches = [name for name in environ if name.startswith(SWITCH) and is_on(environ, name)]
    return sorted(set(switches) - known)
