"""Loop limits. They count hand-offs in the journal, so no wording or restart resets them."""

import unicodedata

from bot.home.home import Home
from bot.home.persona import fold
from bot.home.words import Phrase
from bot.store.journal import Tx
from bot.store.rows import Button, Chain, Conversation, Notice
from bot.team.notices import notify

HOUR = 3600


async def tripped(tx: Tx, home: Home, chain: Chain, task: Conversation) -> Phrase | None:
    """The limit that this hand-off would pass. Counts start again after the owner's Continue."""
    limits, path = home.settings.delegation, task.setup["path"]
    floor = chain.state.get("continued_after", 0)
    earlier = [c for c in await tx.conversations.of_chain(chain.id) if _counts(c, floor)]
    first_turn = (await tx.turns.of_chain(chain.id))[0].id
    later = [c for c in (*earlier, task) if c.state["turn"] != first_turn]
    if len(later) > limits.per_chain:
        return Phrase("team.limit_chain", limit=limits.per_chain)
    if any(_identity(c) == _identity(task) for c in earlier):
        return Phrase("team.limit_repeat", persona=receiver(task))
    if task.kind != "task":
        return None
    if task.persona in path:
        return Phrase("team.limit_path", persona=task.persona)
    if len(path) > limits.depth:
        return Phrase("team.limit_depth", limit=limits.depth)
    if sum(_pair(c) == _pair(task) for c in earlier) >= limits.per_pair:
        return Phrase("team.limit_pair", limit=limits.per_pair)
    recent = [c for c in await tx.conversations.since("task", tx.now() - HOUR) if _counts(c, floor)]
    if sum(_pair(c) == _pair(task) for c in recent) >= limits.per_pair_hourly:
        return Phrase("team.limit_hourly", limit=limits.per_pair_hourly)
    return None


def _counts(conversation: Conversation, floor: int) -> bool:
    """Only what a model's call began has the calling turn in its state."""
    return "turn" in conversation.state and conversation.id > floor


def _pair(task: Conversation) -> set[str]:
    return {task.persona, task.setup["path"][-1]}


def _identity(task: Conversation) -> tuple[object, ...]:
    """The same words for another project, model or pipeline are another task, whoever asks."""
    spaced = (" " if unicodedata.category(c).startswith("P") else c for c in fold(task.brief))
    words = "".join(spaced).split()
    where = task.setup.get("workspace"), task.setup.get("model"), task.state.get("pipeline")
    return task.kind, task.persona, where, words, task.state.get("files")


def receiver(task: Conversation) -> Phrase | str:
    if pipeline := task.state.get("pipeline"):
        return Phrase("pipeline.named", name=pipeline)
    return Phrase("team.oneshot") if task.kind == "oneshot" else task.persona


async def report(tx: Tx, home: Home, chain: Chain, task: Conversation, why: Phrase) -> None:
    """Tell the owner once for each chain, and keep the refused hand-off for their Continue."""
    if "refused" in chain.state:
        return
    await tx.chains.change(chain, state=chain.state | {"refused": vars(task)})
    requester = task.setup["path"][-1]
    text = home.say("team.loop", requester=requester, persona=receiver(task), why=why)
    command = f"/continue {chain.id}"
    buttons = [Button(label=home.say("team.continue"), command=command)]
    if chain.origin == "owner":
        await tx.outbox.say(chain.place, chain.persona, text, buttons=buttons)
        await tx.notices.add(Notice(kind="loop", persona=requester, text=text, sent=True))
    else:  # it may wait for the digest, which has no room for its button
        text = f"{text} ({command})"
        await notify(tx, home, "loop", requester, text, urgent=True, buttons=buttons)


async def lift(tx: Tx, chain: Chain) -> Conversation | None:
    """Give a chain a fresh allowance. Returns the hand-off that was refused, if one is waiting."""
    state = dict(chain.state)
    if chain.stopped or not (refused := state.pop("refused", None)):
        return None
    newest = await tx.conversations.newest()
    state |= {"continued_after": newest, "continued_at": tx.now()}
    await tx.chains.change(chain, state=state)
    return Conversation(**refused)
