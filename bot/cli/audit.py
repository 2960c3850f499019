"""`retinue log` and `retinue whitelist`: what the gate did, and what it would do."""

import asyncio
import json as jsonlib
from datetime import date as Date
from datetime import timedelta

from cyclopts import App

from bot.app import load, open_app
from bot.cli.common import existing_home, persona_named
from bot.gate import whitelist as rules
from bot.gate.gate import explain_line
from bot.gate.suggestions import suggestions
from bot.home.home import Home
from bot.home.schema import HomeError
from bot.home.text import clip, visible
from bot.store.rows import Call, Json

whitelist = App(name="whitelist", help="Ask the whitelist, or have it propose rules.")


def log(
    *,
    persona: str | None = None,
    chain: int | None = None,
    date: Date | None = None,
    last: int = -1,
    json: bool = False,
) -> None:
    """Show every tool call, with its verdict and who gave it.

    Parameters
    ----------
    persona
        Only this persona's.
    chain
        Only those of this task.
    date
        Only those of this day, as YYYY-MM-DD in the home's time zone.
    last
        Only this many of the newest.
    json
        Print JSON, with each call's input and result.
    """
    rows = asyncio.run(_calls(persona, chain, date, last))
    if json:
        print(jsonlib.dumps(rows, indent=2, ensure_ascii=False))
        return
    columns = ("time", "chain", "persona", "verdict", "by", "action")
    table = [columns, *([visible(clip(str(row[c]), 100)) for c in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


async def _calls(name: str | None, chain: int | None, day: Date | None, last: int) -> list[Json]:
    async with open_app(existing_home()) as app:
        home = app.rt.home
        since, until = 0.0, float("inf")
        if day:
            since, until = home.midnight(day), home.midnight(day + timedelta(1))
        name = found.name if (found := home.find(name or "")) else name  # it may have retired
        calls = await app.rt.journal.read.calls.log(
            persona=name, chain=chain, since=since, until=until, limit=last
        )
        text = jsonlib.dumps([_row(home, call) for call in calls], ensure_ascii=False)
        rows: list[Json] = jsonlib.loads(app.rt.journal.redact(text))
        return rows


def _row(home: Home, call: Call) -> Json:
    undecided = "waiting" if call.state != "done" else "not run"
    return {
        "id": call.id,
        "time": home.local(call.at).isoformat(timespec="seconds"),
        "chain": call.chain,
        "persona": call.persona,
        "tool": call.tool,
        "action": call.summary or call.tool,
        "input": call.input,
        "verdict": call.verdict or undecided,
        "by": call.judged_by,
        "reason": call.reason,
        "failed": call.failed,
        "result": call.result,
    }


@whitelist.command
def explain(*lines: str, persona: str | None = None) -> None:
    """Say how each shell line would be judged. Nothing is run, hooks included.

    Parameters
    ----------
    lines
        Each argument is one whole line.
    persona
        Whose workspace and rules to use. Without it, the secretary's.
    """
    home = load(existing_home()).now
    if broken := [fault for fault in home.faults if fault.file == "whitelist.yaml"]:
        raise HomeError(*broken)
    for line in lines:
        verdict = explain_line(home, persona_named(home, persona), line)
        reasons = "; ".join(map(str, verdict.reasons)) or f"allowed by the {verdict.judge}"
        print(verdict.decision.name.lower(), visible(" ".join(reasons.split())))


@whitelist.command
def suggest() -> None:
    """Propose rules from the approval history, each replayed against it."""
    found = asyncio.run(_suggestions())
    for rule in found:
        print(
            f"# For {rule.persona}: would have saved {rule.saved} cards, and passes no denied call."
        )
        print(rule.yaml)
    print(
        "Add a rule under `personas: NAME:` in whitelist.yaml." if found else "Nothing to suggest."
    )


async def _suggestions() -> list[rules.Suggestion]:
    async with open_app(existing_home()) as app:
        return await suggestions(app.rt.home, app.rt.journal.read)
