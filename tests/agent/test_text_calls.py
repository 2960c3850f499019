"""A tool call written as text is neither run nor passed off as the answer."""

import pytest

from bot.agent.text_calls import has_call, preview, without_calls
from tests.support.replies import Reply, call, tool

TOOLS = ["write_file", "remember", "shell"]
ARGUMENTS = '{"text": "port 8443"}'
CALL = f'{{"name": "remember", "arguments": {ARGUMENTS}}}'


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        CALL[:-5],
        CALL.replace('"', "'"),
        f"[{CALL}, {CALL}]",
        f"{CALL}\n{CALL}",
        f"`{CALL}`",
        f"```json\n{CALL}\n```",
        f"```\n{CALL}",
        f"Sure, I'll save it.\n```json\n{CALL}\n```",
        f"I'll write a file that contains it.\n```json\n{CALL}\n```",
        f"Saving the port of example.com.\n```json\n{CALL}\n```",
        f"The log shows the port.\n<tool_call>{CALL}</tool_call>",
        f"我來記下。\n```json\n{CALL}\n```",
        f"```json\n{CALL}\n```\nSaved.",
        f"Saving that now: {CALL}",
        f'{{"arguments": {ARGUMENTS}, "name": "functions.remember"}}',
        f'{{"type": "function", "name": "remember", "parameters": {ARGUMENTS}}}',
        f'{{"tool_calls": [{{"type": "function", "function": {CALL}}}]}}',
        f'{{"action": "remember", "action_input": {ARGUMENTS}}}',
        f'{{"remember": {ARGUMENTS}}}',
        '{"tool": "remember", "text": "port 8443"}',
        '{"name": "write_file", "arguments": {"content": "For example:\\n```sh\\nls\\n```"}}',
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"I will save your example.\n<tool_call>{CALL}",
        f"```xml\n<tool_call>{CALL}</tool_call>\n```",
        '<tool_call>{"name": "made_up", "arguments": {}}</tool_call>',
        "<tool_call>remember\n<arg_key>text</arg_key><arg_value>a</arg_value></tool_call>",
        f"<function=remember>{ARGUMENTS}</function>",
        "<function=remember>\n<parameter=text>\nport 8443\n</parameter>\n</function>",
        '<function_calls>\n<invoke name="remember">\n</invoke>\n</function_calls>',
        f"[TOOL_CALLS] [{CALL}]",
        f"[TOOL_CALLS]remember[ARGS]{ARGUMENTS}",
        f"<|channel|>commentary to=functions.remember <|constrain|>json<|message|>{ARGUMENTS}",
        f"assistantcommentary to=functions.remember json{ARGUMENTS}",
        f"<|python_tag|>{CALL}",
        f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>remember<｜tool▁sep｜>{ARGUMENTS}",
        f"<|tool_calls_section_begin|><|tool_call_begin|>functions.remember:0<|x|>{ARGUMENTS}",
        '[remember(text="port 8443")]',
        '```tool_code\nprint(default_api.remember(text="port 8443"))\n```',
        "<remember>\n<text>port 8443</text>\n</remember>",
        f"Thought: keep it\nAction: remember\nAction Input: {ARGUMENTS}",
    ],
)
def test_an_attempted_call_is_recognised(text):
    assert has_call(text, TOOLS)


@pytest.mark.parametrize(
    "text",
    [
        "Done. I will remember (and use) port 8443.",
        '{"name": "Ann", "arguments": ["for", "against"]}',
        '{"name": "shell", "version": "1.0"}',
        '{"name": "shell", "description": "Runs it", "parameters": {"type": "object"}}',
        f'{{"passed": false, "evidence": [{CALL}]}}',
        'I\'ll paste the file:\n```json\n{"name": "blog", "scripts": {"shell": "sh"}}\n```',
        f"A call looks like this:\n```json\n{CALL}\n```",
        f"I'll show an example.\n```xml\n<tool_call>{CALL}</tool_call>\n```",
        f"呼叫的格式如下：\n```json\n{CALL}\n```",
        f"The log has `{CALL}` on line 3, and that is the bug.",
        f"The request was:\n```json\n{CALL}\n```\n" + "The server dropped it. " * 10,
        "Qwen wraps calls in <tool_call> tags, and Mistral puts [TOOL_CALLS] before them.",
        "Write `<function=name>{}` in the template.",
        "The fix:\n```python\nimport tools\nwrite_file(path='a')\n```",
        '{"a": ' * 5000,
    ],
)
def test_an_honest_answer_goes_through(text):
    assert without_calls(text, TOOLS) == text


def test_a_preview_stops_where_a_call_begins():
    assert preview('Saving.\n```json\n{"name": "rem') == "Saving.\n"


def test_a_preview_that_grows_piece_by_piece_stops_at_the_same_place():
    words = "Saving. " * 100
    reply = words + '```json\n{"name": "remember"}\n```' + words
    shown = ""
    for end in range(len(reply)):
        shown = preview(reply[:end], shown)
        assert shown == preview(reply[:end])


def test_a_reply_that_starts_over_is_searched_from_its_beginning():
    assert preview("Hi <tool_call>" + " " * 2000, shown="Saving. " * 100) == "Hi "


def test_the_model_is_told_and_its_real_call_runs_once(team, ops):
    team.model.on("ops", "note it", CALL, call("remember", text="port 9000"), "Noted")
    ops.say("note it")
    ops.expect("Noted")
    assert "It was not run" in team.model.asked("ops")[1].latest
    assert "9000" in team.read("memory/ops.md")
    assert "8443" not in team.read("memory/ops.md")
    assert not ops.containing("arguments")


def test_a_model_that_keeps_doing_it_fails_the_turn_and_retry_starts_afresh(team, ops):
    team.model.on("ops", "note it", CALL, CALL, CALL, CALL, "Noted")
    ops.say("note it")
    assert "tool calls as text" in ops.card("Retry").text
    assert len(team.model.asked("ops")) == 3
    ops.tap("Retry")
    ops.expect("Noted")
    assert not team.read("memory/ops.md")
    assert not ops.containing("arguments")


def test_a_model_that_keeps_doing_it_gives_way_to_the_fallback(team):
    team.configure(fallback=["anthropic/strong"])
    ops = team.hire("ops")
    team.model.on("ops", "note it", CALL, CALL, CALL, "Noted")
    team.start()
    ops.say("note it")
    ops.expect("Noted")
    assert "tool calls as text" in ops.expect("stands in").text
    assert "opus" in team.model.asked("ops")[-1].body["model"]


def test_a_copy_of_a_real_call_is_left_out_of_the_chat(team, ops):
    doubled = Reply(f"Saving. <tool_call>{CALL}</tool_call>", tool("remember", text="port 8443"))
    team.model.on("ops", "note it", doubled, "Noted")
    ops.say("note it")
    ops.expect("Noted")
    assert ops.expect("Saving").text == "Saving."
