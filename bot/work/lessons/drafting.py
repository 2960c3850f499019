"""Asking a model what the owner's corrections teach: ahead of the digest, or on `/lessons`.

Each correction gets one request with no tools. The model reads what `corrections.py` noted, and
rules that the owner wrote or approved. It sees no transcript, no skill and no persona's memory,
since any of those may repeat a web page or a command's output.
"""

import asyncio
import contextlib
from dataclasses import replace
from functools import partial

from pydantic import Field, model_validator

from bot.agent import lifecycle, stalls
from bot.agent.outcomes import Aborted, Ended, Truncated
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.prompt import LANGUAGES
from bot.agent.runtime import Kind, Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, visible
from bot.memory import edits
from bot.memory.document import MARK, gist
from bot.memory.quotes import body
from bot.store.journal import Tx
from bot.store.kinds import LessonState
from bot.store.lessons import Lesson, LessonStatus, memory_of
from bot.store.rows import OWNER, Chain, Conversation, Json, Setup
from bot.team import lesson_messages
from bot.tools.base import ToolError
from bot.work.answers import BadReplyError, JsonReply
from bot.work.lessons import amending
from bot.work.lessons.corrections import HOUSE_RULES, SAID_CHARS
from bot.work.lessons.likeness import alike

AT_ONCE = 10
"""How many corrections are read in one go. The rest wait for the next."""
MODEL_SECONDS = 120.0
BAD_REPLIES = 3
LESSON_CHARS = 300
RULES_SHOWN = 30
REASON_SECONDS = 600
"""What the owner writes this soon after an Undo or a Discard may be the reason for it."""
DIGEST_MARK = "lessons-drafted"

SYSTEM = """\
The owner has corrected work by {name}, an AI persona ({role}). Decide whether the correction \
teaches a rule that would spare them the same correction in other work. A change of mind, a matter \
of timing or a detail of this one job teaches nothing, and neither does a correction whose reason \
you would have to guess. Most corrections teach nothing.

Write the rule as one imperative sentence that stands alone, of at most {chars} characters, in the \
language of the owner's words (by default {language}). Make it no broader than what they said. \
Choose the narrowest of the files that will reach the work it is about."""


class Draft(JsonReply):
    lesson: str = Field(description="empty if there is none")
    file: str = Field("", description="one of those listed")
    replaces: int = Field(0, description="the numbered rule that it contradicts, or 0")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, reply: Json) -> Json:
        """Read null or "" as "none", which is what a model means by them."""
        given = {name: value for name, value in reply.items() if value not in (None, "")}
        return {"lesson": ""} | given if "lesson" in reply else given


async def start(rt: Runtime, place: str, persona: str) -> int:
    """Begin drafting lessons for the corrections that await it. Return how many were begun.

    Unless the place is `OWNER`, the proposals are listed there when the last draft ends.
    """
    if not await _due(rt.journal.read, place):
        return 0
    rules = await _rules(rt)
    async with rt.journal.write() as tx:
        if due := await _due(tx, place):
            task = rt.home.say("lesson.task")
            chain = Chain(place=place, persona=persona, task=task, origin=LessonState.kind)
            chain = await tx.chains.add(chain)
            for lesson in due:
                await _begin(tx, rt.home, chain, lesson, rules)
    return len(due)


async def holds_up_digest(rt: Runtime, day: str) -> bool:
    """Begin the drafts for a day's digest, once. Return whether it must still wait for them."""
    read = rt.journal.read
    if await read.key_values.get(DIGEST_MARK) != day and await start(
        rt, OWNER, rt.home.secretary.name
    ):
        async with rt.journal.write() as tx:
            await tx.key_values.set(DIGEST_MARK, day)
    drafts = await read.conversations.since(LessonState.kind, rt.journal.now() - MODEL_SECONDS)
    return any(draft.ended is None for draft in drafts)


async def _due(tx: Tx, place: str) -> list[Lesson]:
    return [row for row in await tx.lessons.to_draft() if row.is_visible_at(place)][:AT_ONCE]


async def _rules(rt: Runtime) -> list[tuple[str, str]]:
    """Return the file and text of each entry that a lesson may replace.

    They are the house rules that have no outside source, and the kept lessons in memories.
    """
    kept = await rt.journal.read.lessons.having(LessonStatus.KEPT)
    own = {(lesson.file, gist(lesson.text)) for lesson in kept}
    rules = []
    for file in dict.fromkeys([HOUSE_RULES, *(lesson.file for lesson in kept)]):
        if not memory_of(file):
            continue
        with contextlib.suppress(OSError):  # Keep reports a file that cannot be read
            document = await amending.read(rt, file)
            entries = await asyncio.to_thread(amending.replaceable, document)
            texts = [entry.text for entry in entries if len(entry.text) <= LESSON_CHARS + 20]
            texts = [text for text in texts if file == HOUSE_RULES or (file, gist(text)) in own]
            texts = [t for t in texts if not MARK.search(t) and rt.journal.redact(t) == t]
            rules += [(file, text) for text in texts[-RULES_SHOWN:]]
    return rules


async def _begin(
    tx: Tx, home: Home, chain: Chain, lesson: Lesson, rules: list[tuple[str, str]]
) -> None:
    persona = home.personas.get(lesson.persona) or home.secretary
    files = [file for file in lesson.files if amending.is_in_use(home, file)]
    lesson = await tx.lessons.change(lesson, files=files)
    if lesson.is_a_tap:
        words = await tx.lessons.typed_next(lesson.place, lesson.at, REASON_SECONDS)
        lesson = await tx.lessons.change(lesson, said=words[:SAID_CHARS])
    system = SYSTEM.format(
        name=persona.name,
        role=persona.profile.role or "no stated role",
        chars=LESSON_CHARS,
        language=LANGUAGES[home.settings.language],
    )
    setup = Setup(
        system=system,
        memory=False,
        house_rules=False,
        forget=True,
        tools=[],
        steps=1,
        deadline=tx.now() + MODEL_SECONDS,  # so a spent budget ends it, and raises no card
        unattended=True,
        receipt=False,
    )
    state = LessonState(lesson=lesson.id, rules=[rule for rule in rules if rule[0] in files])
    work = Conversation(persona=persona.name, chain=chain.id, setup=setup, state=state)
    refused = await tx.lessons.having(LessonStatus.REFUSED, LessonStatus.UNDONE)
    work = await lifecycle.begin(tx, work, _brief(lesson, state, refused[-RULES_SHOWN:]))
    await tx.lessons.change(lesson, drafting=work.id)


def _brief(lesson: Lesson, state: LessonState, refused: list[Lesson]) -> str:
    """Word the one request. Nothing but these three may go into it."""
    numbered = enumerate(state.rules, 1)
    said = "What they wrote next, maybe about something else"
    sections = {
        said if lesson.is_a_tap else "Their words": [lesson.said] if lesson.said else [],
        "The files": [f"{file}: {_reach(file)}" for file in lesson.files],
        "Rules in force": [f"{number}. ({file}) {body(text)}" for number, (file, text) in numbered],
        "The owner refused these, so propose nothing like them": [row.text for row in refused],
    }
    parts = ["\n".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([lesson.summary, *parts, Draft.instruction()])


def _reach(file: str) -> str:
    if file == HOUSE_RULES:
        return "the house rules, read by every persona and pipeline"
    return "read by this persona alone" if memory_of(file) else "a skill that it used"


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_give_up, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
    )


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    state = ended.conversation.state_as(LessonState)
    lesson = await tx.lessons.get(state.lesson)
    try:
        await _propose(tx, lesson, state, Draft.read(ended.text))
    except (BadReplyError, ToolError):
        await _count_bad_reply(tx, lesson)
    await lifecycle.end_conversation(tx, rt.home, ended.conversation, "done")
    await _list_if_last(tx, rt.home, ended.chain)


async def _give_up(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    """Leave the correction for the next time. An outage or a spent budget costs it no try."""
    work = aborted.conversation
    if isinstance(aborted.outcome, Truncated):
        await _count_bad_reply(tx, await tx.lessons.get(work.state_as(LessonState).lesson))
    await lifecycle.end_conversation(tx, rt.home, work, aborted.outcome.stored_as)
    await _list_if_last(tx, rt.home, aborted.chain, aborted.why)


async def _propose(tx: Tx, lesson: Lesson, state: LessonState, draft: Draft) -> None:
    text = edits.one_line(draft.lesson, tx.session.redact)
    if not gist(text):
        await tx.lessons.change(lesson, status=LessonStatus.NOTHING)
        return
    # A model may leave out the folder.
    file = next((file for file in lesson.files if f"/{file}".endswith(f"/{draft.file}")), "")
    outdates = ""
    if 0 < draft.replaces <= len(state.rules):
        file, outdates = state.rules[draft.replaces - 1]
    if file not in lesson.files or len(text) > LESSON_CHARS:
        raise BadReplyError("the lesson is too long, or its file is not one of those listed")
    if await _is_known(tx, state, file, text):
        await tx.lessons.change(lesson, status=LessonStatus.NOTHING)
        return
    await tx.lessons.change(
        lesson, status=LessonStatus.PROPOSED, file=file, text=text, outdates=outdates
    )


async def _is_known(tx: Tx, state: LessonState, file: str, text: str) -> bool:
    """Return whether a rule was turned down for any file, or waits or stands in this one."""
    refused = await tx.lessons.having(LessonStatus.REFUSED, LessonStatus.UNDONE)
    if any(alike(text, row.text) for row in refused):
        return True
    reaching = (file, HOUSE_RULES)
    waiting = await tx.lessons.having(LessonStatus.PROPOSED)
    if any(row.file in reaching and alike(text, row.text, share=1) for row in waiting):
        return True
    # One changed word may be the whole point, so only a rule's own words count as standing.
    kept = [(row.file, row.text) for row in await tx.lessons.having(LessonStatus.KEPT)]
    standing = [*state.rules, *(rule for rule in kept if not memory_of(rule[0]))]
    return any(where in reaching and gist(rule) == gist(text) for where, rule in standing)


async def _count_bad_reply(tx: Tx, lesson: Lesson) -> None:
    tries = lesson.tries + 1
    status = LessonStatus.NOTHING if tries >= BAD_REPLIES else LessonStatus.NOTED
    await tx.lessons.change(lesson, tries=tries, status=status)


async def _list_if_last(tx: Tx, home: Home, chain: Chain, why: Phrase | None = None) -> None:
    """Answer the `/lessons` that began a chain of drafts, once all of them have ended."""
    drafts = await tx.conversations.of_chain(chain.id)
    if chain.place == OWNER or any(draft.ended is None for draft in drafts):
        return
    post = await lesson_messages.proposed(tx, home, chain.place, chain.persona)
    reason = [Span("plain", "\n" + visible(home.say(why)))] if why else []
    await tx.outbox.add(replace(post, body=[*post.body, *reason]))
