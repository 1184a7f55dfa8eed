"""What the models' aliases stood for, which depends on the back end and on Claude Code."""

from collections.abc import Mapping


def models_line(resolved: Mapping[str, str], claude_code: str) -> str:
    models = [name if name == alias else f"{name} ({alias})" for alias, name in resolved.items()]
    return f"Models: {', '.join(models)}, through Claude Code {claude_code}."
