"""Who pays, and which of the user's variables a cell may see."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from optimizer.claude.clouds import CLOUDS, TOGETHER, Cloud, clouds_in, is_on, unknown_switches
from optimizer.errors import ProviderStop

REHEARSAL = "rehearsal"
_CREDENTIALS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
"""In Claude Code's order of precedence."""
CERTIFICATES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE")
_PROXIES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")
"""The first that is set serves every request."""
_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
_NAMES = {*_CREDENTIALS, *CERTIFICATES, *_PROXIES, _HEADERS, "ANTHROPIC_BASE_URL", "NO_PROXY"}
_PROJECTS = ("GCLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
_HARMLESS = (*_PROJECTS, "ANTHROPIC_AWS_WORKSPACE_ID", "ANTHROPIC_BEDROCK_SERVICE_TIER")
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
_NO_CREDENTIAL = """no credential is set, and runs cannot use your Claude Code login.
  With an API key (console.anthropic.com):  export ANTHROPIC_API_KEY=...
  With a subscription:  run `claude setup-token`, then export CLAUDE_CODE_OAUTH_TOKEN=...
  With neither:  add --rehearse, which is free and uses a stand-in model."""
_NO_SPEND = """WORDOPT_NO_SPEND is set, so no credential may be used here.
  In Claude Code, wordopt's plugin sets it, and lifts it only for a plain `wordopt ... --usd N`
  that the user approves. Anything else that spends is for the user to run in a terminal."""


@dataclass(frozen=True, repr=False)
class Access:
    """The variables that reach a model. `credentials` says what a cell gets of them."""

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
        for cloud in clouds_in(environ):
            prefixes += [*cloud.shared, cloud.stem, cloud.switch, cloud.skip_auth]
        prefixes += unknown_switches(environ)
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
        return chosen | {cloud.switch: "1" for cloud in self.clouds}

    def on_loopback(self, url: str) -> "Access":
        """The same models as on this back end, from a local server and with no credential."""
        return Access(self.pointed_at(url, key="dummy"), rehearsal=True)

    def pointed_at(self, url: str, key: str) -> dict[str, str]:
        """The variables with which Claude Code asks `url` for this back end's models."""
        env = self.choices | {"ANTHROPIC_BASE_URL": url}
        clouds = clouds_in(env)
        if not clouds:
            return env | {"ANTHROPIC_API_KEY": key}
        for cloud in clouds:
            env |= {cloud.base_url: url, cloud.skip_auth: "1"}
        # Nothing may go looking for an account, a project or a metadata server.
        env["ANTHROPIC_VERTEX_PROJECT_ID"] = "loopback"
        env["ANTHROPIC_AWS_WORKSPACE_ID"] = "loopback"
        env["METADATA_SERVER_DETECTION"] = "none"
        env["AWS_ENDPOINT_URL"] = url
        env["AWS_EC2_METADATA_DISABLED"] = "true"
        return env

    @property
    def clouds(self) -> list[Cloud]:
        return clouds_in(self.env)

    @property
    def cloud(self) -> str | None:
        return next((cloud.name for cloud in self.clouds), None)

    @property
    def base_url(self) -> str:
        return self.env.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com")

    @property
    def headers(self) -> dict[str, str]:
        lines = (line.partition(":") for line in self.env.get(_HEADERS, "").splitlines())
        return {name.strip().lower(): value.strip() for name, colon, value in lines if colon}

    @property
    def proxy(self) -> str | None:
        """Claude Code speaks no SOCKS."""
        given = (self.env[name] for name in _PROXIES if name in self.env)
        urls = (url if "://" in url else f"http://{url}" for url in given)
        return next((url for url in urls if url.startswith("http")), None)

    def proxy_for(self, url: str) -> str | None:
        exempt = self.env.get("no_proxy") or self.env.get("NO_PROXY", "")
        host = urlsplit(url).netloc.rpartition("@")[2]
        listed = ",".join(exempt.replace("*.", ".").split())
        return None if proxy_bypass_environment(host, {"no": listed}) else self.proxy

    @property
    def harmless(self) -> dict[str, str]:
        """The variables that shape requests and hold no secret, as Anthropic's own headers do."""
        env = self.choices | {name: self.env[name] for name in _HARMLESS if name in self.env}
        own = [f"{name}: {value}" for name, value in self.headers.items() if _is_anthropics(name)]
        return env | ({_HEADERS: "\n".join(own)} if own else {})

    @property
    def kept_from_cells(self) -> str | None:
        """A secret that Claude Code could take only from its environment, so that needs a relay."""
        if self.clouds or self.credential == "ANTHROPIC_AUTH_TOKEN":
            return self.credential
        if not all(map(_is_anthropics, self.headers)):
            return _HEADERS
        if "@" in urlsplit(self.base_url).netloc:
            return "the login in ANTHROPIC_BASE_URL"
        if "@" in (self.proxy_for(self.base_url) or ""):
            return "the proxy's password"
        return None

    @cached_property
    def refusal(self) -> str | None:
        """Why no cell may run with these variables, and the cure."""
        if unknown := unknown_switches(self.env):
            known = ", ".join(cloud.switch for cloud in CLOUDS)
            return (
                f"{unknown[0]} is set, and wordopt does not know that back end, so runs would go "
                f"elsewhere; unset it, and set ANTHROPIC_BASE_URL or one of {known}"
            )
        if len(self.clouds) > 1 and [cloud.name for cloud in self.clouds] != TOGETHER:
            both = " and ".join(cloud.switch for cloud in self.clouds)
            return f"{both} are set; unset all but the one that is to pay"
        for cloud in self.clouds:
            if is_on(self.env, cloud.skip_auth) and cloud.base_url not in self.env:
                return f"{cloud.skip_auth} is set; set {cloud.base_url} to your gateway too"
            if cloud.needs and cloud.needs not in self.env:
                return f"{cloud.switch} is set; set {cloud.needs} too"
        for url in (self.base_url, self.proxy):
            if url and not _is_an_address(url):
                return (
                    f'"{self.redact(url)}" is no address; write ANTHROPIC_BASE_URL and '
                    "HTTPS_PROXY as https://HOST or http://HOST:PORT"
                )
        if self.subscription and self.kept_from_cells:
            return (
                f"{self.kept_from_cells} would be open to the plugin's hooks, since a "
                "subscription's requests may not be relayed; remove it, or pay with "
                "ANTHROPIC_API_KEY"
            )
        return None

    @property
    def credential(self) -> str | None:
        """The variable that pays."""
        if self.clouds:
            return self.clouds[0].switch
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
        if self.refusal:
            raise ProviderStop(self.refusal, stopped="provider")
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


def _is_anthropics(header: str) -> bool:
    return header.startswith("anthropic-")


def _is_an_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
