"""Correcting a persona, and scripting the lesson that a model draws from it."""

import json

from tests.support.replies import call

CUE = "The owner has corrected"
RULE = "Never deploy on a Friday."


def deny(team, chat, request="ship it", *first):
    """Has ops ask for a command, after any `first` calls, and denies it with a reason."""
    asks = call("shell", command="touch deployed", why="asked")
    team.model.on("ops", request, *first, asks, f"I did not {request}.")
    chat.say(request)
    chat.reply(card := chat.card(), "/deny not on Fridays")
    card.tapped = True
    chat.expect(f"I did not {request}.")


def teach(team, lesson=RULE, file="memory/ops.md", **more):
    team.model.on_job(CUE, json.dumps({"lesson": lesson, "file": file} | more))


def propose(team, chat, *first, **draft):
    """Goes from a denial to its proposed lesson, and gives the message that lists it."""
    deny(team, chat, "ship it", *first)
    teach(team, **draft)
    chat.say("/lessons")
    return chat.card("Keep")


def drafts(team):
    return [prompt for prompt in team.model.prompts if prompt.system.startswith(CUE)]
