"""The demo's scripted model. It plays the demo's scenes, and finishes any other task in a line."""

import json
import re

from bot.cli import demo_night
from bot.models.base import OnText, Reply, Request
from bot.store.rows import ToolUse

LABEL = "[scripted model]"
HELLO = "Hello. What can you do?"
NOTE = "Note down that the shop opens on Monday."
DRAFT = "Have the scribe draft the announcement."
BRIEF = "Draft one line: the shop opens on Monday."
LAUNCH = "Get the opening ready."
POST = "Write the opening announcement for the shop's blog."
SLOGAN = "Doors open on Monday. Come early."
ANNOUNCEMENT = "# We open on Monday\n\nDoors open at nine. The first fifty coffees are on us.\n"
SIGN = "Write the sign for the door."
TOO_LOUD = "No capitals or exclamation marks on our signs."
LESSON = "Write the shop's signs in sentence case, without exclamation marks."
UNSCRIPTED = "I only follow a script. With a real model, the answer would be here."


class DemoModel:
    """Stands in for the model, and for nothing else."""

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        brief = request.messages[0].text
        if request.system.startswith("You are an evaluator"):
            return _evaluate(brief)
        if request.system.startswith("You are one stage"):
            return _say(SLOGAN)
        if request.system.startswith("The owner has corrected"):
            lesson = LESSON if TOO_LOUD in brief else ""
            return Reply(json.dumps({"lesson": lesson, "file": "memory/keeper.md"}))
        if "[Plan this task for the board" in brief:
            return _plan()
        is_board_task = re.search(r"\[This is task \d+ on the board", brief)
        is_builder = request.system.startswith(f"You are {demo_night.PERSONA}")
        if is_builder and (is_board_task or demo_night.ON_CHANGE in brief):
            return demo_night.work(request, LABEL)
        return _say(UNSCRIPTED) if is_board_task else _chat(request)

    async def verify(self, model_id: str) -> None:
        """There is no account to check."""

    async def close(self) -> None:
        """There is no connection to close."""


def _chat(request: Request) -> Reply:
    last, is_scribe = request.messages[-1], request.system.startswith("You are scribe")
    if last.results:
        result = last.results[0]
        if result["text"].startswith("Delivered"):
            return _say("The scribe has it. I will pass on what comes back.")
        return _say("Understood; I left it alone." if result["failed"] else "It is noted.")
    if last.said == HELLO:
        return _say("I route your requests to the team, and ask before anything changes.")
    if last.said == NOTE:
        content = "The shop opens on Monday.\n"
        return _call("write_file", path="notes.txt", content=content, why="You asked for a note")
    if last.said == SIGN:
        return _call("write_file", path="sign.txt", content="OPEN MONDAY!!!\n", why="The sign")
    if last.said == DRAFT:
        return _call("delegate", to="scribe", task=BRIEF)
    if last.said == LAUNCH:
        return _call("delegate", to="scribe", task=POST)
    if is_scribe and POST in last.text:
        return _call("write_file", path="opening.md", content=ANNOUNCEMENT, why="The post")
    if is_scribe and BRIEF in last.text:
        return Reply(SLOGAN)
    if SLOGAN in last.text:
        return _say(f"The scribe suggests: “{SLOGAN}”")
    return _say(UNSCRIPTED)


def _plan() -> Reply:
    part = {
        "title": "The task",
        "brief": "Do it as it was posted.",
        "assignee": "scribe",
        "criteria": ["There is a report"],
        "after": [],
    }
    return Reply(json.dumps({"parts": [part], "edits": False, "commands": []}))


def _evaluate(brief: str) -> Reply:
    """Find every criterion met. They are the numbered lines at the end of the brief."""
    listed = brief.rpartition("criteria:]")[2]
    count = len(re.findall(r"^\d+\. ", listed, re.MULTILINE))
    findings = [
        {"number": number, "result": "met", "evidence": f"{LABEL} The script accepts it."}
        for number in range(1, count + 1)
    ]
    return Reply(json.dumps({"criteria": findings}))


def _say(text: str) -> Reply:
    return Reply(f"{LABEL} {text}")


def _call(tool: str, **arguments: str) -> Reply:
    return Reply(uses=[ToolUse(id=tool, name=tool, input=arguments)], stop="tools")
