"""A model that answers one prompt with text: the proposer's, the judge's and the critic's."""

import json
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import BaseModel

from optimizer.claude.access import Access
from optimizer.claude.executor import Executor
from optimizer.claude.faults import API_ERROR, DECLINED, NO_ANSWER, Fault, api_fault, fault_of
from optimizer.claude.job import Job
from optimizer.claude.price import Model
from optimizer.claude.transcript import Transcript, text_of
from optimizer.workspace.config import Caps
from optimizer.workspace.typed_commands import as_sent

if TYPE_CHECKING:
    import anthropic

SECONDS = 600.0
THINKING_TOKENS = 16_000
"""Models think by default, and that counts against the cap on their output."""
CUT_OFF = "the reply was cut off"
_SILENCE_SECONDS = 180.0
_WHOLE = ("end_turn", "stop_sequence")


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    max_tokens: int = 4000
    """The least that is worth asking for. Room to think is added, as far as the budget allows."""
    shape: type[BaseModel] | None = None
    """The JSON that is wanted. Not every back end enforces it, so the reply is read leniently."""
    partial: bool = False
    """Whether a reply that was cut off is still of use."""


@dataclass(frozen=True)
class Answer:
    text: str
    usd: float
    cut_off: bool = False


class TextModel(Protocol):
    """One attempt, which raises a `Fault` if it fails. The caller owns retries and the budget."""

    def answer(self, model: Model, prompt: Prompt, seconds: float) -> Answer: ...


class Ask(Protocol):
    """A text model with retries and the budget built in. Raises `Fault` or `LimitReached`."""

    def __call__(self, prompt: Prompt, /) -> str: ...


class SdkModel:
    def __init__(self, access: Access, stop: threading.Event) -> None:
        self._access = access
        self._stop = stop
        self._unstructured: set[str] = set()
        """The models for which structured outputs did not work."""

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        from optimizer.claude.clients import plain_client

        return plain_client(self._access, self._access.base_url)

    def answer(self, model: Model, prompt: Prompt, seconds: float) -> Answer:
        """On its own thread, since the SDK times out only each read and cannot be told to stop."""
        result: Future[Answer] = Future()

        def call() -> None:
            try:
                result.set_result(self._answer(model, prompt, seconds))
            except BaseException as error:
                result.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        deadline = time.monotonic() + seconds
        while not wait([result], 0.2).done:
            if self._stop.is_set() or time.monotonic() > deadline:
                raise Fault("broken", NO_ANSWER, f"{seconds:.0f} s")
        return result.result()

    def _answer(self, model: Model, prompt: Prompt, seconds: float) -> Answer:
        plain = replace(prompt, shape=None)
        if prompt.shape is None or model.id in self._unstructured:
            return self._request(model, plain, seconds)
        try:
            return self._request(model, prompt, seconds)
        except Fault as fault:
            rejected = fault.cause == API_ERROR and fault.usd == 0
            if not rejected:
                raise
        # Gateways word their rejections as they like. If this works, the schema was the cause.
        answer = self._request(model, plain, seconds)
        self._unstructured.add(model.id)
        return answer

    def _request(self, model: Model, prompt: Prompt, seconds: float) -> Answer:
        message = self._message(model, prompt, seconds)
        usd = model.price(message.usage.model_dump())
        if message.stop_reason is None:
            raise Fault("broken", API_ERROR, "the stream ended early")
        if message.stop_reason == "refusal":
            raise Fault("declined", DECLINED, usd=usd)
        if message.stop_reason == "schema_enforcement_failed":
            self._unstructured.add(model.id)
            raise Fault("broken", "the schema could not be enforced", usd=usd)
        text = "".join(block.text for block in message.content if block.type == "text")
        return Answer(self._access.redact(text), usd, cut_off=message.stop_reason not in _WHOLE)

    def _message(self, model: Model, prompt: Prompt, seconds: float) -> "anthropic.types.Message":
        import anthropic

        options: dict[str, Any] = {"system": prompt.system}
        if prompt.shape:
            schema = anthropic.transform_schema(prompt.shape)
            options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        begun = False
        try:
            with self._client.messages.stream(
                model=model.id.removesuffix("[1m]"),
                max_tokens=prompt.max_tokens,
                messages=[{"role": "user", "content": prompt.user}],
                timeout=min(seconds, _SILENCE_SECONDS),
                **options,
            ) as stream:
                begun = True
                return stream.get_final_message()
        except anthropic.APIStatusError as error:
            said = self._access.redact(error.message)
            fault = api_fault(error.status_code, said, str(error.body))
            raise (fault if begun else replace(fault, usd=0.0)) from None
        except Exception as error:
            # A torn stream surfaces as whatever the transport or the parser raises.
            unreachable = (
                type(error) is anthropic.APIConnectionError
                and "Connect" in type(error.__cause__).__name__
            )
            detail = self._access.redact(str(error))
            raise Fault("busy" if unreachable else "broken", API_ERROR, detail) from None


class CliModel:
    """`claude -p` as a plain text model, for credentials that only Claude Code can use."""

    def __init__(self, executor: Executor, stop: threading.Event) -> None:
        self._executor = executor
        self._stop = stop

    def answer(self, model: Model, prompt: Prompt, seconds: float) -> Answer:
        flags = ("--tools", "", "--system-prompt", prompt.system, "--setting-sources", "")
        env = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(prompt.max_tokens)}
        caps = Caps(turns=2, seconds=seconds)
        # A prompt quotes tasks and replies, in which Claude Code would follow an `@path`.
        turns = (as_sent(prompt.user),)
        job = Job(turns, model.alias, flags=flags, env=env, caps=caps, settled=_cut_off)
        transcript = self._executor.run(job, self._stop)
        usd = model.cost(transcript)
        if _cut_off(transcript):
            return Answer(transcript.reply, usd, cut_off=True)
        if fault := fault_of(transcript):
            is_priced = usd > 0 or _was_rejected(transcript)
            raise replace(fault, usd=usd if is_priced else None)
        return Answer(transcript.reply, usd)


def _cut_off(transcript: Transcript) -> bool:
    """Claude Code would have the model go on, three times over, and the parts need not join up."""
    for event in transcript.events:
        message = event.get("message")
        if event.get("isSynthetic") and text_of(message).startswith("Output token limit hit"):
            return True
        if isinstance(message, dict) and message.get("stop_reason") == "max_tokens":
            return True
        if event.get("error") == "max_output_tokens":
            return True
    return False


def _was_rejected(transcript: Transcript) -> bool:
    return any(result.get("api_error_status") for result in transcript.results)


def quoted(data: Any) -> str:
    """Untrusted text as JSON with no angle bracket, so that it cannot close the tag around it."""
    text = json.dumps(data, ensure_ascii=False, indent=1)
    return text.replace("<", "\\u003c").replace(">", "\\u003e")
