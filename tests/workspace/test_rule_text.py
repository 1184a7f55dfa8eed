"""Rules in plain words."""

from optimizer.workspace.rule_text import described
from optimizer.workspace.rules import Rule


def test_tools_that_a_server_s_pattern_covers_are_not_named_again():
    rule = Rule.model_validate({"mcp": ["mcp__easel__*", "mcp__easel__draw", "mcp__shop__buy"]})
    assert described(rule) == "calls the MCP tool mcp__easel__* or mcp__shop__buy"
