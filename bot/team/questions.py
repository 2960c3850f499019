"""A delegate may pause with a question for its requester or the owner, a few times at most."""

from typing import Literal

from pydantic import Field

from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.home import Home
from bot.home.text import Span, as_data, clip, visible
from bot.home.words import Phrase
from bot.store.journal import Tx
from bot.store.rows import Card, Conversation, Letter
from bot.tools.base import Args, Context, JournalTool, Result, ToolError

UNANSWERED_SECONDS = 600


class AskArgs(Args):
    question: str = Field(pattern=r"\S", max_length=1200)
    to: Literal["requester", "owner"] = "requester"


class Ask(JournalTool[AskArgs]):
    name = "ask"
    description = "Pause this task with a question that you cannot settle yourself."
    args = AskArgs
    kinds = ("task", "board")

    async def apply(self, tx: Tx, args: AskArgs, context: Context) -> Result:
        task = await tx.conversations.get(context.conversation.id)
        asked, limit = task.state.get("asked", 0), context.home.settings.delegation.questions
        if task.state.get("waiting"):
            raise ToolError("Not asked: your last question is still open. End your turn.")
        if asked >= limit:
            raise ToolError(f"Not asked: a task has {limit} questions. Finish with what you know.")
        requester = await requester_of(tx, task) if args.to == "requester" else None
        waiting = "requester" if requester else "owner"
        state = task.state | {"asked": asked + 1, "waiting": waiting, "question": args.question}
        if requester:
            state["letter"] = (await _ask_requester(tx, task, requester, context, args.question)).id
        else:
            await _ask_owner(tx, context.home, task, args.question)
        await tx.conversations.change(task, state=state)
        return Result("Asked. End your turn now; the answer will come as a message.")


async def requester_of(tx: Tx, task: Conversation) -> Conversation | None:
    """Who asked for a task or, if they have ended, who asked them. None is the owner."""
    while task.parent is not None:
        if (task := await tx.conversations.get(task.parent)).ended is None:
            return task
    return None


async def _ask_requester(
    tx: Tx, task: Conversation, requester: Conversation, context: Context, text: str
) -> Letter:
    opening = (
        f'[{task.persona} has paused your task "{clip(task.brief, 100)}" with a question. Answer '
        f"by calling delegate with to={task.persona} and your answer as the task.]"
    )
    text = f"{opening}\n{as_data(task.persona, text)}"
    about = {"chain": task.chain, "kind": "result", "sources": [*context.sources]}
    return await tx.letters.send(requester, text, **about)


async def _ask_owner(tx: Tx, home: Home, task: Conversation, question: str) -> None:
    behalf = " → ".join(task.setup.get("path") or [home.say("card.you")])
    body = [
        Span("bold", home.say("card.asks", persona=task.persona, behalf=behalf)),
        Span("plain", f"\n\n{question}\n\n{home.say('team.reply_to_answer')}"),
    ]
    card = Card(
        kind="question",
        persona=task.persona,
        chain=task.chain or 0,
        conversation=task.id,
        summary=visible(clip(question, 200)),
        body=body,
        choices={"decide": home.say("team.you_decide")},
    )
    await cards.raise_card(tx, card)


async def pass_up(tx: Tx, home: Home, task: Conversation) -> None:
    """A chat's reply goes to the owner, not the delegate, so what it leaves open becomes a card."""
    chat = await requester_of(tx, task)
    idle = chat and chat.kind == "chat" and not await tx.turns.open_in(chat.id)
    if chat and idle and task in await paused_under(tx, chat):
        await _ask_owner(tx, home, task, task.state["question"])


async def decide(tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice not in ("reply", "decide"):
        return None
    text = f"[The owner answers:]\n{answer.text or 'Decide for yourself, and say what you chose.'}"
    await _resume(tx, await tx.conversations.get(card.conversation), text, [])
    return Phrase("team.answered", answer=answer.text) if answer.text else Phrase("team.you_decide")


async def paused_under(tx: Tx, requester: Conversation) -> list[Conversation]:
    """Those whose question it has read. Nothing that it said before then can be the answer."""
    unread = {letter.id for letter in await tx.letters.unread(requester.id)}
    return [
        task
        for task in await tx.conversations.unfinished_under(requester.id)
        if task.state.get("waiting") == "requester" and task.state.get("letter") not in unread
    ]


async def answer(tx: Tx, home: Home, task: Conversation, fenced: str, sources: list[str]) -> None:
    await withdraw(tx, home, task)
    await _resume(tx, task, f"[The answer to your question:]\n{fenced}", sources)


async def withdraw(tx: Tx, home: Home, task: Conversation) -> None:
    """Its question is being answered some other way than on the card."""
    await tx.conversations.change(task, state=task.state | {"waiting": None})
    for card in await tx.cards.waiting_in(task.id):
        if card.kind == "question":
            await cards.close(tx, card, "superseded", home.say("team.answered_in_chat"))


async def answer_all(tx: Tx, home: Home, requester: Conversation, text: str) -> None:
    """A task's reply to a question that it has read is its answer, or each would wait for ever."""
    if not await tx.letters.unread(requester.id) and not requester.state.get("waiting"):
        for task in await paused_under(tx, requester):
            fenced = as_data(requester.persona, text or "(no answer)")
            await answer(tx, home, task, fenced, await sources_of(tx, requester))


async def release(tx: Tx, ended: Conversation) -> None:
    """A requester that has ended will never answer."""
    for task in await paused_under(tx, ended):
        await _resume(tx, task, f"[{ended.persona} can no longer answer. Decide for yourself.]", [])


async def sources_of(tx: Tx, conversation: Conversation) -> list[str]:
    """The outside origins of what it has read, which travel with whatever it says."""
    window = await tx.windows.latest(conversation.id)
    return await tx.messages.sources(window.id) if window else []


async def _resume(tx: Tx, task: Conversation, text: str, sources: list[str]) -> None:
    await tx.conversations.change(task, state=task.state | {"waiting": None})
    await tx.letters.send(task, text, sources=sources)
