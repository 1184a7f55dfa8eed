"""dspy on wordopt's own text-model seam, so that its calls are paced and charged like any other."""

from functools import cache
from typing import Any

import dspy
from dspy import lm15
from pydantic import BaseModel, create_model

from optimizer.claude.faults import Fault
from optimizer.claude.text_model import Ask, Prompt
from optimizer.errors import WordoptError
from optimizer.search.proposal import MalformedReply


class _JsonAlone(dspy.JSONAdapter):  # type: ignore[misc]
    def user_message_output_requirements(self, signature: Any) -> str:
        """dspy's own asks for JSON whose fields are "valid Python"."""
        fields = ", ".join(f"`{name}`" for name in signature.output_fields)
        return f"Respond with one JSON object, with these fields in this order: {fields}."


class _Engine:
    def __init__(self, ask: Ask, shape: type[BaseModel]) -> None:
        self._ask = ask
        self._shape = shape
        self.stop: Exception | None = None

    def complete(self, request: Any) -> Any:
        user = "\n\n".join(part.text for message in request.messages for part in message.parts)
        system = (
            request.system
            if isinstance(request.system, str)
            else "".join(p.text for p in request.system or ())
        )
        try:
            text = self._ask(Prompt(system, user, max_tokens=8000, shape=self._shape))
        except (Fault, WordoptError, OSError) as stop:
            self.stop = stop  # dspy wraps what an engine raises, and the caller needs it as it was.
            raise
        message = lm15.Message(role="assistant", parts=(lm15.TextPart(text=text),))
        return lm15.Response(
            id=None, model=request.model, message=message, finish_reason="stop", usage=lm15.Usage()
        )


@cache
def _shape_of(signature: Any) -> type[BaseModel]:
    outputs: dict[str, Any] = {
        name: (field.annotation, ...) for name, field in signature.output_fields.items()
    }
    return create_model("Reply", **outputs)


def predict(signature: Any, ask: Ask, **inputs: str) -> Any:
    """Raises a `Fault` if the reply does not fit the signature."""
    engine = _Engine(ask, _shape_of(signature))
    try:
        lm = dspy.LM("wordopt/model", engine=engine, cache=False, num_retries=0)
        with dspy.context(lm=lm, adapter=_JsonAlone(), disable_history=True, trace=None):
            return dspy.Predict(signature)(**inputs)
    except Exception as error:
        raise engine.stop or MalformedReply(type(error).__name__) from None
