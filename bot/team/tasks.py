"""A handed-over task's life: it begins, may pause, and returns one result to whoever asked."""

from collections.abc import Sequence

from bot.agent import chat, checkout, checks, lifecycle
from bot.agent.runtime import Ended, Runtime, workspace_of
from bot.home.home import Home
from bot.home.text import as_data, clip, visible
from bot.home.words import Phrase
from bot.store.journal import Tx
from bot.store.rows import Chain, Conversation, Turn
from bot.team import limits, questions
from bot.team.notices import contained

KINDS = ("task", "oneshot")
GATHER_SECONDS = 60
"""How long a result waits for the others of its fan-out."""
GRACE_SECONDS = 1800
RETURNS = 2
"""How often a result that fails the output checks goes back to its author."""


async def start(tx: Tx, home: Home, task: Conversation) -> Conversation:
    task = await lifecycle.begin(tx, task, task.state["text"], task.state.get("sources"))
    chain, requester = await tx.chains.get(task.chain or 0), task.setup["path"][-1]
    if chain.origin == "owner":
        receiver = limits.receiver(task)
        text = home.say(
            "team.handoff", requester=requester, persona=receiver, task=clip(task.brief, 80)
        )
        await tx.outbox.say(chain.place, chain.persona, text, tone="line")
    await _gather(tx, task)
    return task


async def _gather(tx: Tx, task: Conversation) -> None:
    """A result that came before the rest of its fan-out had been sent waits for them too."""
    for letter in await tx.letters.unread(task.parent or 0):
        if letter.kind == "result" and letter.chain == task.chain and not letter.not_before:
            await tx.letters.change(letter, not_before=tx.now() + GATHER_SECONDS)


async def ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    task = ended.conversation
    if ended.failure:
        report = rt.home.say(ended.failure)
        if ended.text:
            report += "\n\n" + rt.home.say("turn.before_failure", text=ended.text)
        await finish(tx, rt.home, task, "failed", report)
        return
    if not await goes_on(tx, rt.home, task, ended.text):
        await _hand_in(tx, rt.home, task, ended.text.strip() or "(no report was given)")


async def _hand_in(tx: Tx, home: Home, task: Conversation, text: str) -> None:
    found: list[Phrase] = []
    if task.state.get("checked"):
        found = checks.findings(home, checks.REPORT, text, await checks.of_work(tx, task), [])
    returned = task.state.get("returned", 0)
    if not found or returned >= RETURNS:
        await finish(tx, home, task, "done", text, found=found)
        return
    await tx.conversations.change(task, state=task.state | {"returned": returned + 1})
    note = (
        "[Your result was not delivered, because it failed the checks below. Put that right, then "
        f"give the whole result again.]\n{_listed(found)}"
    )
    await tx.letters.send(task, note)


def _listed(found: Sequence[Phrase]) -> str:
    """Fenced, since findings quote a model's words."""
    return as_data("output checks", "\n".join(f"- {finding}" for finding in found))


async def goes_on(tx: Tx, home: Home, task: Conversation, reply: str) -> bool:
    """Whether a turn's reply is not yet the result, because something is still to come."""
    await questions.answer_all(tx, home, task, reply)
    return bool(
        task.state.get("waiting")
        or await tx.conversations.unfinished_under(task.id)
        or await tx.letters.unread(task.id)
        or await tx.calls.in_background(task.id)
    )


async def finish(
    tx: Tx,
    home: Home,
    task: Conversation,
    outcome: str,
    text: str,
    *,
    found: Sequence[Phrase] = (),
    sources: Sequence[str] = (),
) -> None:
    """`sources` are outside origins of the text, beside those of what the task itself read."""
    await lifecycle.end_conversation(tx, home, task, outcome)
    await questions.release(tx, task)
    chain = await tx.chains.get(task.chain or 0)
    requester = await questions.requester_of(tx, task)
    if requester is None:
        await _tell_owner(tx, home, chain, task, outcome, text)
        if found:
            said = [home.say("check.remaining", persona=task.persona), *map(home.say, found)]
            await tx.outbox.say(chain.place, task.persona, visible("\n".join(said)))
        return
    author = task.persona if task.kind == "task" else "a one-shot agent"
    if pipeline := task.state.get("pipeline"):
        author = f"the pipeline {pipeline}"
    giver = "you" if requester.id == task.parent else task.setup["path"][-1]
    verb = {"done": "is finished", "failed": "failed", "stalled": "stalled and was ended"}[outcome]
    lines = [
        f'[The task that {giver} gave {author}, "{clip(task.brief, 100)}", {verb}. This needs no '
        "answer or thanks.]",
        as_data(author, text),
        *await _denials(tx, task),
    ]
    if found:
        lines += [
            "[This result failed the output checks. Say so if you pass it on.]",
            _listed(found),
        ]
    siblings = [
        c for c in await tx.conversations.unfinished_under(requester.id) if c.chain == chain.id
    ]
    await tx.letters.send(
        requester,
        "\n".join(lines),
        chain=chain.id,
        kind="result",
        sources=[*sources, *await questions.sources_of(tx, task)],
        not_before=tx.now() + GATHER_SECONDS if siblings else 0,
    )


async def _tell_owner(
    tx: Tx, home: Home, chain: Chain, task: Conversation, outcome: str, text: str
) -> None:
    if outcome == "done":
        await chat.speak(tx, chain.place, task.persona, text)
    else:
        said = home.say("turn.failed", persona=task.persona, why=text)
        await tx.outbox.say(chain.place, task.persona, said)


async def _denials(tx: Tx, task: Conversation) -> list[str]:
    """The requester hears of these from code, whatever the delegate chose to say."""
    turns = {t.id for t in await tx.turns.of_chain(task.chain or 0) if t.conversation == task.id}
    return [
        f"[The owner denied: {call.summary}{f'. Their reason: {call.reason}' * bool(call.reason)}]"
        for call in await tx.calls.denied_by_owner(task.chain or 0)
        if call.turn in turns
    ]


async def end_stalled(rt: Runtime) -> None:
    """Waiting for the owner, a sub-task, a checkout or a background command is no stall."""
    home, now, stalled = rt.home, rt.journal.now(), rt.journal.read.conversations.stalled
    for task in await stalled("task", now - questions.UNANSWERED_SECONDS):
        if task.state.get("waiting") == "requester":
            async with contained(rt, f"/trace {task.chain}"), rt.journal.write() as tx:
                await questions.pass_up(tx, home, await tx.conversations.get(task.id))
    hours = home.settings.delegation.stall_hours
    for kind in KINDS:
        for found in await stalled(kind, now - hours * 3600):
            async with contained(rt, f"/trace {found.chain}"), rt.journal.write() as tx:
                task = await tx.conversations.get(found.id)
                if task.ended is None and not await _excused(tx, home, task):
                    await finish(tx, home, task, "stalled", home.say("team.stalled", hours=hours))


async def _excused(tx: Tx, home: Home, task: Conversation) -> bool:
    return bool(
        await tx.conversations.unfinished_under(task.id)
        or await tx.calls.in_background(task.id)
        or any(letter.kind == "result" for letter in await tx.letters.unread(task.id))
        or await _turn_excuses(tx, home, task)
    )


async def _turn_excuses(tx: Tx, home: Home, task: Conversation) -> bool:
    if not (turn := await tx.turns.open_in(task.id)):
        return False
    if turn.not_before:
        return await _queued(tx, home, task, turn)
    return await _reprieved(tx, home, task)


async def _reprieved(tx: Tx, home: Home, task: Conversation) -> bool:
    """A running turn may have only just been let go on, by the end of a wait or of downtime."""
    overdue = tx.now() - task.state.get("overdue", 0)
    if overdue > home.settings.delegation.stall_hours * 3600:  # never, or on an earlier occasion
        await tx.conversations.change(task, state=task.state | {"overdue": tx.now()})
        return True
    return bool(overdue < GRACE_SECONDS)


async def _queued(tx: Tx, home: Home, task: Conversation, turn: Turn) -> bool:
    """Behind a chain that is not queued itself. Two that wait on each other must stall."""
    if not (persona := home.personas.get(task.persona)):
        return False
    other = await checkout.holder_of(tx, home, workspace_of(persona, task), turn.chain)
    return not other or not any(t.not_before for t in await tx.turns.open() if t.chain == other.id)
