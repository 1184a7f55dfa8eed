"""Who pays, and which of the user's variables a cell may see."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from optimizer.errors import ProviderStop

REHEARSAL = "rehearsal"
_CREDENTIALS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
"""In Claude Code's order of precedence."""
_NAMES = {
    *_CREDENTIALS,
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_CUSTOM_HEADERS",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
}
_CLOUDS = {
    "BEDROCK": ("AWS_", "ANTHROPIC_BEDROCK_"),
    "VERTEX": ("GOOGLE_", "GCLOUD_", "CLOUD_ML_", "VERTEX_", "ANTHROPIC_VERTEX_"),
    "FOUNDRY": ("AZURE_", "ANTHROPIC_FOUNDRY_"),
}
_MODEL_CHOICES = (
    "ANTHROPIC_DEFAULT_",
    "ANTHROPIC_BEDROCK_REGION_PREFIX",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "CLOUD_ML_REGION",
    "VERTEX_REGION_",
)
"""With the cloud itself, these decide what an alias means and what it costs."""
_SECRET_WORDS = ("KEY", "TOKEN", "SECRET", "HEADERS", "PASSWORD")
_SHORTEST_SECRET = 6
"""Redacting anything shorter would garble ordinary text."""
_NO_CREDENTIAL = """no credential is set, and cells cannot use your Claude Code login.
  With an API key (console.anthropic.com):  export ANTHROPIC_API_KEY=...
  With a subscription:  run `claude setup-token`, then export CLAUDE_CODE_OAUTH_TOKEN=...
  With neither:  add --rehearse, which is free and uses a stand-in model."""
_NO_SPEND = """WORDOPT_NO_SPEND is set, so no credential may be used here.
  In Claude Code, wordopt's plugin sets it, and lifts it only for a plain `wordopt ... --usd N`
  that the user approves. Anything else that spends is for the user to run in a terminal."""


@dataclass(frozen=True, repr=False)
class Access:
    """The variables that reach a model. Nothing else of the user's environment reaches a cell."""

    env: Mapping[str, str]
    rehearsal: bool = False
    named: str | None = None
    """The back end, where it is known from elsewhere than these variables."""
    remote_credential: str | None = None
    """The variable that pays, where workers hold it."""
    remote_choices: Mapping[str, str] | None = None
    """The workers' `choices`."""

    @classmethod
    def from_environment(cls, environ: Mapping[str, str] = os.environ) -> "Access":
        prefixes = ["ANTHROPIC_DEFAULT_"]
        for cloud in _clouds_in(environ):
            prefixes += [*_CLOUDS[cloud], f"CLAUDE_CODE_USE_{cloud}", f"CLAUDE_CODE_SKIP_{cloud}"]
        passed_on = {
            name: value
            for name, value in environ.items()
            if value and (name.upper() in _NAMES or name.startswith(tuple(prefixes)))
        }
        return cls(passed_on)

    @classmethod
    def loopback(cls, url: str) -> "Access":
        return cls({"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": url}, rehearsal=True)

    @property
    def choices(self) -> dict[str, str]:
        """The variables that choose models. None is a credential or an address."""
        if self.remote_choices is not None:
            return dict(self.remote_choices)
        chosen = {name: self.env[name] for name in self.env if name.startswith(_MODEL_CHOICES)}
        if self.cloud:
            chosen[f"CLAUDE_CODE_USE_{self.cloud}"] = "1"
        return chosen

    def on_loopback(self, url: str) -> "Access":
        """The same models as on this back end, from a local server and with no credential."""
        env = self.choices
        clouds = _clouds_in(env)
        if not clouds:
            return Access({**env, **Access.loopback(url).env}, rehearsal=True)
        env[f"ANTHROPIC_{clouds[0]}_BASE_URL"] = url
        env[f"CLAUDE_CODE_SKIP_{clouds[0]}_AUTH"] = "1"
        # Nothing may go looking for an account, a project or a metadata server.
        env["ANTHROPIC_BASE_URL"] = url
        env["ANTHROPIC_VERTEX_PROJECT_ID"] = "loopback"
        env["METADATA_SERVER_DETECTION"] = "none"
        env["AWS_ENDPOINT_URL"] = url
        env["AWS_EC2_METADATA_DISABLED"] = "true"
        return Access(env, rehearsal=True)

    @property
    def cloud(self) -> str | None:
        return next(iter(_clouds_in(self.env)), None)

    @property
    def credential(self) -> str | None:
        """The variable that pays."""
        if self.cloud:
            return f"CLAUDE_CODE_USE_{self.cloud}"
        for name in _CREDENTIALS:
            if name in self.env:
                return name
        return self.remote_credential

    @property
    def subscription(self) -> bool:
        return self.credential == "CLAUDE_CODE_OAUTH_TOKEN"

    def required(self) -> "Access":
        if os.environ.get("WORDOPT_NO_SPEND") and not self.rehearsal:
            raise ProviderStop(_NO_SPEND, stopped="provider")
        if self.credential is None:
            raise ProviderStop(_NO_CREDENTIAL, stopped="provider")
        return self

    @property
    def backend(self) -> str:
        """Cells from different back ends never mix."""
        if self.named:
            return self.named
        if self.rehearsal:
            return REHEARSAL
        address = urlsplit(self.env.get("ANTHROPIC_BASE_URL", ""))
        host = address.netloc.rpartition("@")[2]
        return (self.cloud or host or "api.anthropic.com").lower()

    @cached_property
    def _secrets(self) -> list[str]:
        """The longest first, since one may hold another."""
        found = set()
        for name, value in self.env.items():
            if any(word in name for word in _SECRET_WORDS):
                found.add(value)
            login_in_url = value.partition("://")[2].rpartition("@")[0]
            found.add(login_in_url)
        escaped_in_json = {json.dumps(value)[1:-1] for value in found}
        secrets = [value for value in found | escaped_in_json if len(value) >= _SHORTEST_SECRET]
        return sorted(secrets, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[credential]")
        return text


def _clouds_in(environ: Mapping[str, str]) -> list[str]:
    return [
        cloud
        for cloud in _CLOUDS
        if environ.get(f"CLAUDE_CODE_USE_{cloud}", "") not in ("", "0", "false")
    ]
