"""The owner's hooks: programs that see every call, and can only tighten."""

import json
import logging
import os
import re
import stat
import sys
from dataclasses import replace
from pathlib import Path

from bot.gate import shipped_hooks
from bot.gate.verdict import Decision, Ruling
from bot.home.encoding import clean, clean_json
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.store.rows import Json, Reason
from bot.tools import environment, process
from bot.tools.base import Context, Result

log = logging.getLogger(__name__)
REASON_CHARS = 500
EDITORS_COPY = re.compile(r"^\.|[~#]$")
"""A hidden file, or an editor's backup, which is as executable as the hook that it was."""
HOOK_CODES = ("gate.hook", "gate.hook_failed", "gate.hook_slow")


async def before(context: Context) -> list[Ruling]:
    """Run the `pre_tool` hooks and return their objections. The first denial ends the run."""
    rulings: list[Ruling] = []
    try:
        hooks = _hooks(context, "pre_tool")
    except OSError as error:
        return [Ruling(Decision.ASK, _unreadable(error))]
    for hook in hooks:
        if ruling := _ruling(hook.stem, await _run(hook, context, {})):
            rulings.append(ruling)
            if ruling.decision is Decision.DENY:
                break
    return rulings


async def after(context: Context, result: Result) -> Result:
    """Run the `post_tool` hooks, and return the result with their remarks added.

    A hook speaks to the model by exiting with 2. Any other failure is reported too.
    """
    response = {"tool_response": context.journal.redact(result.text), "failed": result.failed}
    remarks = []
    try:
        hooks = _hooks(context, "post_tool")
    except OSError as error:
        hooks = []
        remarks.append(str(_unreadable(error)))
    for hook in hooks:
        done = await _run(hook, context, response)
        if done.status != 0:
            if done.status == 2:
                remarks.append(f"hook {hook.stem}: {clip(done.errors, REASON_CHARS)}")
            else:
                remarks.append(str(_fault(hook.stem, done)))
            log.warning("post_tool %s", remarks[-1])
    return replace(result, text="\n".join([result.text, *(f"[{remark}]" for remark in remarks)]))


def any_ask_by_same_hook(ask: Reason) -> Reason | None:
    """Return the reason that stands for every ask of this one's hook, if a hook gave it."""
    if ask["code"] not in HOOK_CODES:
        return None
    return Reason(code="gate.hook_any", values={"name": ask["values"]["name"]})


def _hooks(context: Context, stage: str) -> list[Path]:
    """List a stage's hooks. Raises OSError if there may be some that cannot be seen."""
    folder = context.home.root
    (folder / "state.db").stat()  # a home that has gone is not a home without hooks
    for name in ("hooks", stage):
        if name not in os.listdir(folder):  # noqa: PTH208 - a Path for each entry is slow
            return []
        folder /= name
    paths = sorted(path for path in folder.iterdir() if not EDITORS_COPY.search(path.name))
    files = [path for path in paths if stat.S_ISREG(path.stat().st_mode)]  # a broken link raises
    return [path for path in files if path.suffix == ".py" or os.access(path, os.X_OK)]


def _unreadable(error: OSError) -> Phrase:
    return Phrase("accident.hooks_unreadable", error=f"{error.filename}: {error.strerror}")


async def _run(hook: Path, context: Context, more: Json) -> process.Finished:
    call, home = context.call, context.home
    event = {"persona": call.persona, "tool_name": call.tool, "tool_input": call.input}
    event |= {"cwd": str(context.directory), **more}
    text = clean(json.dumps(event, ensure_ascii=False))
    if done := shipped_hooks.run(hook, text):
        return done
    try:
        return await process.run(
            [sys.executable, str(hook)] if hook.suffix == ".py" else [str(hook)],
            cwd=home.root,
            env=environment.minimal() | {"RETINUE_HOME": str(home.root), "PYTHONUTF8": "1"},
            seconds=home.settings.limits.hook_seconds,
            stdin=text.encode(),
            separate_errors=True,
        )
    except OSError as error:
        remedy = "it needs a #! line that names a program, and Unix line ends"
        return process.Finished(126, "", f"cannot be started ({error.strerror}); {remedy}")


def _ruling(name: str, done: process.Finished) -> Ruling | None:
    """Turn a hook's exit status and output into its objection, if it has one."""
    if done.status == 2:
        return _objection(Decision.DENY, name, done.errors)
    if done.status != 0:
        return Ruling(Decision.ASK, _fault(name, done))
    if '"decision"' not in done.output:
        return None
    try:
        printed = clean_json(json.loads(done.output))
        decision, reason = printed["decision"], str(printed.get("reason", ""))
    except (ValueError, TypeError, KeyError):
        return _objection(Decision.ASK, name, done.output)
    if decision == "allow":
        return None
    return _objection(Decision.DENY if decision == "deny" else Decision.ASK, name, reason)


def _objection(decision: Decision, name: str, reason: str) -> Ruling:
    said = clip(reason, REASON_CHARS) or Phrase("gate.no_reason")
    return Ruling(decision, Phrase("gate.hook", name=name, reason=said))


def _fault(name: str, done: process.Finished) -> Phrase:
    if done.status is None:
        return Phrase("gate.hook_slow", name=name)
    error = clip(done.errors[-REASON_CHARS:], REASON_CHARS)  # a traceback ends with its point
    return Phrase("gate.hook_failed", name=name, status=done.status, error=error)
