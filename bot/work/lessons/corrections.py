"""Noting that the owner has corrected some work, in the transaction that does it.

What is noted here is all that a model will learn of the work, so it holds only the owner's own
words and descriptions that code writes. A command, a path or a report could repeat a web page.
"""

import shutil

from bot.home.home import Home
from bot.home.pipeline import Pipeline
from bot.home.text import clip
from bot.memory import TEAM
from bot.store.board import Task
from bot.store.branches import Branch, BranchStatus
from bot.store.journal import Tx
from bot.store.kinds import RunState
from bot.store.lessons import CorrectionKind, Lesson, LessonStatus
from bot.store.payloads import StagePayload
from bot.store.results import WorkResult
from bot.store.rows import Call, Card, Conversation, Event, Turn

HOUSE_RULES = f"memory/{TEAM}.md"
SAID_CHARS, TITLE_CHARS = 2000, 300


async def note_denial(tx: Tx, home: Home, card: Card, reason: str, place: str) -> None:
    """Note the owner's reason for denying a card. Only the first reason counts."""
    calls = [call for call in await tx.calls.on_card(card.id) if not call.scripted]
    if not calls or not reason.strip():
        return
    work = await tx.conversations.caller_of(card.own_conversation)
    tools = ", ".join(dict.fromkeys(_tool_of(home, call) for call in calls))
    await _note(
        tx,
        "denied",
        key=f"card:{card.id}",
        persona=card.persona,
        place=place,
        said=reason,
        summary=f"The owner denied a request to use {tools}.",
        title=card.summary,
        request=(await tx.chains.get(card.chain)).task,
        files=await _files_of(tx, work, card.chain),
    )


async def note_stage_sent_back(tx: Tx, card: Card, notes: str, place: str) -> None:
    """Note a reply to a pipeline's card, unless it only answers a stage's question."""
    if not isinstance(card.payload, StagePayload) or "go_on" in card.choices:
        return
    run = await tx.conversations.get(card.own_conversation)
    state = run.state_as(RunState)
    if card.payload.stage in Pipeline.model_validate(state.plan).set_up:
        return  # it corrects a setting, which the run saves
    await _note(
        tx,
        "sent_back",
        key=f"card:{card.id}",
        persona=card.persona,
        place=place,
        said=notes,
        summary=f"The owner sent back the work of the pipeline {state.pipeline}.",
        title=card.summary,
        request=state.request or state.text,
        files=[HOUSE_RULES],  # the one file that reaches every stage
    )


async def note_result_sent_back(tx: Tx, result: WorkResult, words: str, place: str) -> None:
    """Note the owner's reply to a result that waits on a branch."""
    if not words.strip():
        return
    branch, work = await tx.branches.get(result.branch), await tx.conversations.get(result.worker)
    await _note(
        tx,
        "sent_back",
        persona=branch.persona,
        place=place,
        said=words,
        summary="The owner sent back a finished change to a project.",
        title=branch.title,
        request=branch.title,
        files=await _files_of(tx, work, work.chain),
    )


async def note_task_comment(tx: Tx, task: Task, words: str, place: str) -> None:
    """Note a comment that is about to send a task's result back. Other comments only steer."""
    result = await tx.results.of_task(task.id)
    if result and (await tx.branches.get(result.branch)).status is BranchStatus.READY:
        await note_result_sent_back(tx, result, words, place)
    elif task.state == "done":
        own = [f"memory/{task.assignee}.md"] if task.assignee and not task.pipeline else []
        await _note(
            tx,
            "sent_back",
            persona=task.assignee or task.voice,
            place=place,
            said=words,
            summary="The owner reopened a finished task.",
            title=task.title,
            request=task.title,
            files=[*own, HOUSE_RULES, *await _skills_used(tx, task.chain)],
        )


async def note_undo(tx: Tx, turn: Turn, names: list[str], tap: Event) -> None:
    """Note an Undo of a turn's changes to the named files, if a model made them."""
    work = await tx.conversations.caller_of(turn.conversation)
    if work.setup.script:
        return
    await _note(
        tx,
        "undone",
        key=f"turn:{turn.id}",
        persona=work.persona,
        at=tap.at,  # the owner's next message may have arrived already
        place=tap.place,
        said="",
        summary="The owner undid all changes that were made to files.",
        title=", ".join(names),
        request=(await tx.chains.get(turn.chain)).task,
        files=await _files_of(tx, work, turn.chain),
    )


async def note_discard(tx: Tx, branch: Branch, tap: Event) -> None:
    """Note that the owner has discarded a result."""
    if not (result := await tx.results.of_branch(branch.id)):
        return
    work = await tx.conversations.get(result.worker)
    await _note(
        tx,
        "discarded",
        key=_key_of(branch),
        persona=branch.persona,
        at=tap.at,
        place=tap.place,
        said="",
        summary="The owner discarded a finished change to a project.",
        title=branch.title,
        request=branch.title,
        files=await _files_of(tx, work, work.chain),
    )


async def forget_discard(tx: Tx, branch: Branch) -> None:
    """Draw no lesson from a Discard that the owner has taken back."""
    noted = await tx.lessons.keyed(_key_of(branch))
    if noted and noted.status is LessonStatus.NOTED:
        await tx.lessons.change(noted, status=LessonStatus.NOTHING, key=None)


def _key_of(branch: Branch) -> str:
    return f"branch:{branch.id}:{branch.round}"


async def _note(
    tx: Tx,
    kind: CorrectionKind,
    *,
    key: str | None = None,
    at: float = 0,
    persona: str,
    place: str,
    said: str,
    summary: str,
    title: str,
    request: str,
    files: list[str],
) -> None:
    """Store a correction. `request` is kept only if the owner typed those very words."""
    if key and await tx.lessons.keyed(key):
        return
    redact = tx.session.redact
    opening = redact(request).strip().partition("\n")[0][:TITLE_CHARS].removesuffix("…")
    if opening and await tx.lessons.owner_typed(opening):
        summary += f" They had asked: {opening}"
    await tx.lessons.add(
        Lesson(
            kind=kind,
            key=key,
            at=at,
            persona=persona,
            place=place,
            said=redact(said).strip()[:SAID_CHARS],
            summary=summary,
            title=clip(redact(title), TITLE_CHARS),
            files=files,
        )
    )


def _tool_of(home: Home, call: Call) -> str:
    """Name a call's tool, in words that neither a model nor a server has chosen."""
    if call.tool not in home.tools:
        return "an MCP server's tool"
    if call.tool == "shell" and call.subject.isalnum() and shutil.which(call.subject):
        return f"shell, to run {call.subject}"
    return call.tool


async def _files_of(tx: Tx, work: Conversation, chain: int | None) -> list[str]:
    """List the files that such work reads, and so those in which a lesson would reach it."""
    own = [f"memory/{work.persona}.md"] if work.setup.memory else []
    return [*own, HOUSE_RULES, *await _skills_used(tx, chain)]


async def _skills_used(tx: Tx, chain: int | None) -> list[str]:
    """List the skills that a chain loaded. Drafting drops any that is not in the home."""
    calls = await tx.calls.of_chain(chain) if chain else []
    loaded = [call for call in calls if call.tool == "use_skill" and not call.failed]
    names = [call.input.get("name") for call in loaded if isinstance(call.input, dict)]
    return list(dict.fromkeys(f"skills/{str(name).strip()}/SKILL.md" for name in names))
