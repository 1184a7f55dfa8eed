from optimizer.claude.transcript import Call, ReplyStart, Speech, ToolResult, Transcript, UserTurn


def answer(message_id, block, parent=None, model="haiku"):
    message = {"id": message_id, "model": model, "content": [block]}
    return {"type": "assistant", "message": message, "parent_tool_use_id": parent}


def text(said):
    return {"type": "text", "text": said}


def test_the_walk_gives_each_part_in_order_and_counts_only_claude_s_own_replies():
    result = {"type": "tool_result", "tool_use_id": "t", "content": "Found."}
    events = [
        answer("a", {"type": "thinking", "thinking": "Hm."}),
        answer("a", {"type": "tool_use", "id": "t", "name": "Agent", "input": {}}),
        answer("s", text("Looking."), parent="t"),
        {"type": "user", "message": {"content": [result]}},
        answer("b", text("Done.")),
        {"type": "result"},
        answer("c", text("API Error"), model="<synthetic>"),
    ]
    transcript = Transcript(("One.", "Two."), events)

    assert [(each.part, each.reply, each.in_last_turn) for each in transcript.moments] == [
        (UserTurn("One."), 0, False),
        (ReplyStart(), 1, False),
        (Call("Agent", {}, "Found.", failed=False, denied=False, subagent=False, id="t"), 1, False),
        (Speech("Looking.", subagent=True, by_model=True), 1, False),
        (ToolResult("Found.", failed=False), 1, False),
        (ReplyStart(), 2, False),
        (Speech("Done.", subagent=False, by_model=True), 2, False),
        (UserTurn("Two."), 0, True),
        (ReplyStart(), 1, True),
        (Speech("API Error", subagent=False, by_model=False), 1, True),
    ]
    assert transcript.reply == "Done."
