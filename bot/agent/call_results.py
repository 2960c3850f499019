"""Turning what a tool returned or raised into a call's result, and storing it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from bot.gate import approvals, hooks, host_cards
from bot.home.i18n import Phrase
from bot.store.journal import Tx
from bot.store.migrate import StoreError
from bot.store.rows import Call, CallEnding, Effect, Output
from bot.tools import display
from bot.tools.base import Context, Result, ToolError
from bot.tools.sealed.network import SealedResult

log = logging.getLogger(__name__)

CHANGED, REFUSED = Phrase("card.because_changed"), Phrase("card.because_refused")
"""Why an approved call did not run, as its card shows it."""


async def settle(tx: Tx, call: Call, result: Result, **noted: Any) -> Call:
    """Store a call's result, and mark the call done. `noted` are other columns to set."""
    return await tx.calls.change(
        call,
        **noted | {"marker": call.marker if result.later else None},
        state="done",
        result=tx.session.redact(result.text).strip("\n") or display.NO_OUTPUT,
        output=_stored_output(result, tx.session.redact) if call.scripted else None,
        pictures=list(result.pictures),
        failed=result.failed,
        ending=result.ending,
        effect=result.effect,
        source=result.source,
    )


async def finish(tx: Tx, context: Context, call: Call, result: Result) -> Call:
    """Store a call's result, and hold it on a card if it was refused new hosts."""
    call = await settle(tx, call, result)
    if result.ending is CallEnding.STALE:
        await approvals.note_not_run(tx, context.home, [call], CHANGED)
    if isinstance(result, SealedResult) and result.hosts:
        return await host_cards.ask(tx, context, call, result.hosts)
    return call


def _stored_output(result: Result, redact: Callable[[str], str]) -> Output:
    """Return a result's output as it is stored, with secrets masked."""
    output = result.output.copy() if result.output else Output(text=result.text)
    if result.failed and not result.output:
        output["flaw"] = "failed"
    if len(output["text"]) > display.MAX_OUTPUT:
        return Output(text=redact(result.text), flaw="cut")
    output["text"] = redact(output["text"])
    if "errors" in output:
        output["errors"] = redact(output["errors"])
    return output


def unfinished(call: Call) -> Effect:
    """Return the receipt's line for a call that began and whose end nobody saw."""
    harmless = call.repeatable or call.verdict == "allowed"
    return call.effect if harmless else Effect(command=call.summary, exit=None)


async def attempt(work: Callable[[], Awaitable[Result]], context: Context) -> Result:
    """Run a tool's work and its `post_tool` hooks. An error becomes a failed result."""
    try:
        result = await work()
    except StoreError:
        raise
    except Exception as error:
        result = failure(error)
    if not result.output and not result.failed:  # hooks add their remarks to the text
        result = replace(result, output=Output(text=result.text))
    return result if result.later else await hooks.after(context, result)


def failure(error: Exception) -> Result:
    ending = error.ending if isinstance(error, ToolError) else None
    return Result(explained(error), failed=True, ending=ending)


def explained(error: Exception) -> str:
    """Word an error for the model, and log it if it points to a fault in the tool."""
    if isinstance(error, ToolError):
        return str(error)
    if not isinstance(error, OSError | ValueError):
        log.error("A tool failed", exc_info=error)
    return f"The tool failed: {type(error).__name__}: {error}"
