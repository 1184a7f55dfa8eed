"""The SDK's client for a back end. It authenticates as Claude Code would, by the same route."""

import os
import ssl
from functools import lru_cache
from typing import Any

import anthropic
import httpx2

from optimizer.claude.access import CERTIFICATES, Access
from optimizer.claude.clouds import Cloud, is_on

_AZURE_SCOPE = "https://cognitiveservices.azure.com/.default"


def plain_client(access: Access, url: str) -> anthropic.Anthropic:
    """The SDK alone would send a key as a bearer token, and Claude Code as `x-api-key`."""
    token = access.env.get("ANTHROPIC_AUTH_TOKEN")
    headers: dict[str, Any] = {"authorization": f"Bearer {token}" if token else anthropic.omit}
    if "ANTHROPIC_API_KEY" in access.env and not access.clouds:
        headers["x-api-key"] = access.env["ANTHROPIC_API_KEY"]
    options = _options(access)
    options["default_headers"] = headers | access.headers
    # With no key of its own, it would look for one in the user's files.
    return anthropic.Anthropic(api_key="unused", base_url=url, **options)


def client_for(access: Access, cloud: Cloud | None, region: str | None) -> Any:
    """Cells share it, with its connections and its tokens. `region` is Vertex's."""
    return _client(tuple(access.env.items()), cloud, region)


@lru_cache(maxsize=16)
def _client(variables: tuple[tuple[str, str], ...], cloud: Cloud | None, region: str | None) -> Any:
    """The vendors' libraries find their credentials in this process's variables and HOME."""
    env = dict(variables)
    access = Access(env)
    if cloud is None:
        return plain_client(access, access.base_url)
    url = env.get(cloud.base_url)
    if url and is_on(env, cloud.skip_auth):
        return plain_client(access, url)
    options = _options(access)
    options["base_url"] = url
    aws_region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION")
    match cloud.name:
        case "BEDROCK":
            endpoint = env.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME") or env.get("AWS_ENDPOINT_URL")
            options["base_url"] = url or endpoint
            return anthropic.AnthropicBedrock(aws_region=aws_region or "us-east-1", **options)
        case "MANTLE":
            return anthropic.AnthropicBedrockMantle(aws_region=aws_region or "us-east-1", **options)
        case "ANTHROPIC_AWS":
            return anthropic.AnthropicAWS(aws_region=aws_region, **options)
        case "VERTEX":
            return anthropic.AnthropicVertex(region=region or "global", **options)
        case "ANTHROPIC_GOOGLE_CLOUD":
            return anthropic.AnthropicGoogleCloud(**options)
    if token := env.get("ANTHROPIC_FOUNDRY_AUTH_TOKEN"):
        options["azure_ad_token_provider"] = lambda: token
    elif "ANTHROPIC_FOUNDRY_API_KEY" not in env:
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

        provider = get_bearer_token_provider(DefaultAzureCredential(), _AZURE_SCOPE)
        options["azure_ad_token_provider"] = provider
    return anthropic.AnthropicFoundry(**options)


def _options(access: Access) -> dict[str, Any]:
    http = httpx2.Client(transport=_Route(access), trust_env=False, follow_redirects=True)
    return {"http_client": http, "max_retries": 0, "default_headers": access.headers}


class _Route(httpx2.BaseTransport):
    """Through the proxy that a cell would use, trusting the certificates that it would trust."""

    def __init__(self, access: Access) -> None:
        self._access = access
        trusted = httpx2.create_ssl_context(trust_env=False)
        for file in filter(os.path.isfile, (access.env.get(name, "") for name in CERTIFICATES)):
            trusted.load_verify_locations(file)
        self._direct = self._transport(trusted, None)
        self._proxied = self._transport(trusted, access.proxy) if access.proxy else self._direct

    @staticmethod
    def _transport(trusted: ssl.SSLContext, proxy: str | None) -> httpx2.HTTPTransport:
        unlimited = httpx2.Limits(max_connections=None)
        return httpx2.HTTPTransport(verify=trusted, proxy=proxy, limits=unlimited)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        is_proxied = self._access.proxy_for(str(request.url))
        return (self._proxied if is_proxied else self._direct).handle_request(request)
