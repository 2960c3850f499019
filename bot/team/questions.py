"""A persona's question: a task may pause with one, and any may offer the owner options to tap."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, as_data, clip, visible
from bot.store.journal import Tx
from bot.store.kinds import AskingState, ChatState, Question
from bot.store.payloads import QuestionPayload
from bot.store.rows import Card, Conversation, Letter
from bot.team.options import option_label
from bot.tools.base import Args, Context, JournalTool, Result, ToolError

UNANSWERED_SECONDS = 600


class AskArgs(Args):
    question: str = Field(pattern=r"\S", max_length=1200)
    """The question."""
    options: list[Annotated[str, Field(pattern=r"\S", max_length=80)]] = Field(
        default_factory=list, max_length=6, description="Answers to tap"
    )
    to: Literal["requester", "owner"] = "requester"
    """Who is asked: whoever handed the task over, or the owner."""


class Ask(JournalTool[AskArgs]):
    name = "ask"
    description = (
        "Ask what you cannot settle. A task pauses. In a chat, use it only to offer options."
    )
    args = AskArgs
    kinds = ("chat", "task", "board")

    async def apply(self, tx: Tx, args: AskArgs, context: Context) -> Result:
        work = await tx.conversations.get(context.conversation.id)
        options = list(dict.fromkeys(clip(tx.session.redact(one), 80) for one in args.options))
        question = Question(text=args.question, options=options, to="owner")
        if isinstance(work.state, ChatState):
            if not options:
                raise ToolError("Not asked: it has no options. Just ask in your reply.")
            await _ask_owner(tx, context.home, work, context.call.chain, question)
            return Result("Asked. End your turn without repeating it; the answer will follow.")
        state, limit = work.state_as(AskingState), context.home.settings.delegation.questions
        if state.question:
            raise ToolError("Not asked: your last question is still open. End your turn.")
        if state.questions_asked >= limit:
            raise ToolError(f"Not asked: a task has {limit} questions. Finish with what you know.")
        requester = await requester_of(tx, work) if args.to == "requester" else None
        if requester:
            letter = await _ask_requester(tx, work, requester, context, _in_full(question))
            question = replace(question, to="requester", letter=letter.id)
        else:
            await _ask_owner(tx, context.home, work, work.own_chain, question)
        state = replace(state, question=question, questions_asked=state.questions_asked + 1)
        await tx.conversations.set_state(work, state)
        return Result("Asked. End your turn now; the answer will come as a message.")


def open_question(work: Conversation) -> Question | None:
    """Return the question that a conversation has paused with, if it has."""
    return work.state.question if isinstance(work.state, AskingState) else None


def awaited(work: Conversation) -> Literal["requester", "owner"] | None:
    """Return whose answer a conversation is waiting for, if anyone's."""
    question = open_question(work)
    return question.to if question else None


async def _close_question(tx: Tx, work: Conversation) -> None:
    if isinstance(work.state, AskingState):
        await tx.conversations.set_state(work, replace(work.state, question=None))


async def requester_of(tx: Tx, work: Conversation) -> Conversation | None:
    """Return the nearest requester of a task that has not ended. None means the owner."""
    while work.parent is not None:
        if (work := await tx.conversations.get(work.parent)).ended is None:
            return work
    return None


async def _ask_requester(
    tx: Tx, work: Conversation, requester: Conversation, context: Context, text: str
) -> Letter:
    opening = (
        f'[{work.persona} has paused your task "{clip(work.brief, 100)}" with a question. Answer '
        f"by calling delegate with to={work.persona} and your answer as the task.]"
    )
    text = f"{opening}\n{as_data(work.persona, text)}"
    sources = [*context.sources]
    return await tx.letters.send(requester, text, chain=work.chain, kind="result", sources=sources)


def _in_full(question: Question) -> str:
    """Return a question followed by its numbered options."""
    options = [f"{number}. {visible(one)}" for number, one in enumerate(question.options, 1)]
    return "\n".join([question.text, *options])


async def _ask_owner(
    tx: Tx, home: Home, work: Conversation, chain: int, question: Question
) -> None:
    hint = home.say("steer.tap_or_reply" if question.options else "team.reply_to_answer")
    choices = {str(n): option_label(n, option) for n, option in enumerate(question.options, 1)}
    behalf = " → ".join(work.setup.requesters or [home.say("card.you")])
    body = [
        Span("bold", home.say("card.asks", persona=work.persona, behalf=behalf)),
        Span("plain", f"\n\n{_in_full(question)}\n\n{hint}"),
    ]
    card = Card(
        payload=QuestionPayload(options=question.options),
        persona=work.persona,
        chain=chain,
        conversation=work.id,
        summary=visible(clip(question.text, 200)),
        body=body,
        choices=choices | {"decide": home.say("team.you_decide")},
    )
    await cards.raise_card(tx, card)


async def pass_up(tx: Tx, home: Home, work: Conversation) -> None:
    """Put a delegate's question on a card if the chat that it asked has left it open.

    A chat's reply goes to the owner and not to the delegate, so it is no answer.
    """
    chat = await requester_of(tx, work)
    idle = chat and chat.kind == "chat" and not await tx.turns.open_in(chat.id)
    question = open_question(work)
    if question and chat and idle and work in await paused_under(tx, chat):
        await _ask_owner(tx, home, work, work.own_chain, question)


async def decide(tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice not in ("reply", *card.choices):
        return None
    words = answer.text
    if answer.choice not in ("reply", "decide"):
        words = card.payload_as(QuestionPayload).options[int(answer.choice) - 1]
    text = f"[The owner answers:]\n{words or 'Decide for yourself, and say what you chose.'}"
    work = await tx.conversations.get(card.own_conversation)
    if isinstance(work.state, ChatState):
        place = (await tx.chains.get(card.chain)).place
        await tx.letters.send(work, text, chain=card.chain, kind="owner", reply_to=place)
    else:
        await _resume(tx, work, text, [])
    return Phrase("team.answered", answer=visible(words)) if words else Phrase("team.you_decide")


async def paused_under(tx: Tx, requester: Conversation) -> list[Conversation]:
    """Return the tasks that wait on a question that this requester has read.

    Nothing that it said before reading one can be the answer.
    """
    unread = {letter.id for letter in await tx.letters.unread(requester.id)}
    return [
        work
        for work in await tx.conversations.unfinished_under(requester.id)
        if (asked := open_question(work)) and asked.to == "requester" and asked.letter not in unread
    ]


async def answer(tx: Tx, home: Home, work: Conversation, fenced: str, sources: list[str]) -> None:
    await withdraw(tx, home, work)
    await _resume(tx, work, f"[The answer to your question:]\n{fenced}", sources)


async def withdraw(tx: Tx, home: Home, work: Conversation) -> None:
    """Close a task's question and its card, because it is being answered some other way."""
    await _close_question(tx, work)
    for card in await tx.cards.waiting_in(work.id):
        if card.kind == "question":
            await cards.close(tx, card, "superseded", home.say("team.answered_in_chat"))


async def answer_all(tx: Tx, home: Home, requester: Conversation, text: str) -> None:
    """Give a task's reply as the answer to each question that it has read.

    Otherwise both sides would wait for ever.
    """
    if not await tx.letters.unread(requester.id) and not open_question(requester):
        for work in await paused_under(tx, requester):
            fenced = as_data(requester.persona, text or "(no answer)")
            await answer(tx, home, work, fenced, await sources_of(tx, requester))


async def release(tx: Tx, ended: Conversation) -> None:
    """Resume the tasks that wait on a requester that has ended, since it will never answer."""
    for work in await paused_under(tx, ended):
        await _resume(tx, work, f"[{ended.persona} can no longer answer. Decide for yourself.]", [])


async def sources_of(tx: Tx, conversation: Conversation) -> list[str]:
    """Return the outside origins of what a conversation has read.

    They travel with whatever it says.
    """
    window = await tx.windows.latest(conversation.id)
    return await tx.messages.sources(window.id) if window else []


async def _resume(tx: Tx, work: Conversation, text: str, sources: list[str]) -> None:
    await _close_question(tx, work)
    await tx.letters.send(work, text, sources=sources)
