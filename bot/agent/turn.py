"""The turn: read the journal, do the next step. Resuming is this same path."""

import asyncio
from dataclasses import replace
from functools import partial

from bot.agent import (
    answer,
    budget,
    chat,
    deferral,
    fitting,
    isolation,
    lifecycle,
    owner_replies,
    pauses,
    progress,
    routing,
    script,
    text_calls,
    window,
)
from bot.agent.calls import CallRunner
from bot.agent.outcomes import Cause, Done, Failed, Outcome, Truncated
from bot.agent.runtime import Progress, Runtime, TurnContext
from bot.home.i18n import Phrase
from bot.home.text import Span
from bot.models.base import ModelError, Reply, Request, Tokens
from bot.models.cost import bill
from bot.models.toolbox import LeftOut
from bot.store.journal import Tx
from bot.store.kinds import DeferredState
from bot.store.rows import Call, Letter, Message, Tone, Turn, Window
from bot.store.table import as_json
from bot.tools.copies.git import CopyError

GO_ON = "[Your reply was paused. Go on.]"
CORRECTIONS = 2
"""How often in a row a model is told that it wrote a tool call as text."""


class TurnRunner:
    """Takes conversations through their turns: model requests, calls and endings."""

    def __init__(self, rt: Runtime, calls: CallRunner) -> None:
        self._rt = rt
        self._journal = rt.journal
        self._calls = calls
        self._progress: dict[int, list[Progress]] = {}  # what each chat showed last, and where

    async def step(self, number: int) -> bool:
        """Take a conversation one step on. False means that it has nothing to do for now."""
        read = self._journal.read
        turn = await read.turns.open_in(number) or await self._begin(number)
        if not turn or turn.not_before > self._journal.now():
            return False
        conversation = await read.conversations.get(number)
        if await pauses.holds_turn(read, conversation, turn):
            return False
        name = conversation.persona
        home = self._rt.home if name in self._rt.home.personas else self._rt.loader.reload()
        if name not in home.personas:
            return await self.end(turn, Failed(Phrase("turn.retired"), Cause.RETIRED))
        ctx = TurnContext(
            home, home.personas[name], conversation, await read.chains.get(turn.chain), turn
        )
        try:
            if not await isolation.prepare(self._rt, ctx):
                return False
        except CopyError as error:
            return await self.end(turn, Failed(error.why, Cause.CALL))
        deadline = conversation.setup.deadline
        try:
            async with asyncio.timeout(deadline and deadline - self._journal.now()):
                return await self._work(ctx)
        except TimeoutError:
            return await self.end(turn, Failed(Phrase("turn.deadline"), Cause.DEADLINE))

    async def end(self, turn: Turn, outcome: Outcome) -> bool:
        await self._journal.write_with_retry(
            lambda tx: lifecycle.end_turn(tx, self._rt, turn, outcome)
        )
        return True

    async def _work(self, ctx: TurnContext) -> bool:
        read = self._journal.read
        await self._begin_progress(ctx)
        if isinstance(ctx.conversation.state, DeferredState):
            return await self._run_deferred(ctx)
        if ctx.conversation.setup.script:
            return await self._run_script(ctx)
        if calls := await read.calls.unanswered(ctx.turn.id):
            moved_on = await self._calls.advance(await fitting.fit(self._rt, ctx), calls)
            return moved_on or await deferral.step_aside(self._rt, ctx.conversation)
        letters = _for_turn(await read.letters.unread(ctx.conversation.id), ctx.turn)
        if failure := await progress.why_stop(read, ctx):
            return await self.end(ctx.turn, failure)
        chosen = replace(ctx, spare=await routing.choose(read, ctx))
        if not await budget.allows(self._rt, ctx, chosen.model):
            return False
        fitted = await fitting.fit(self._rt, chosen)
        await self._ask_model(ctx, await window.prepare(self._rt, fitted, letters))
        return True

    async def _run_deferred(self, ctx: TurnContext) -> bool:
        """Advance deferred calls, with the tools and limits of the conversation that made them."""
        read = self._journal.read
        if not (calls := await read.calls.unanswered(ctx.turn.id)):
            return await self.end(ctx.turn, Done(""))
        caller = replace(ctx, conversation=await read.conversations.parent_of(ctx.conversation))
        return await self._calls.advance(await fitting.fit(self._rt, caller), calls)

    async def _run_script(self, ctx: TurnContext) -> bool:
        """Advance a scripted turn. It ends with its last result, or its first failure."""
        calls = await self._journal.read.calls.of_turn(ctx.turn.id)
        if not calls:
            await script.begin(self._rt, ctx)
        elif failed := [call for call in calls if call.failed]:
            return await self.end(ctx.turn, script.failure(failed[0]))
        elif waiting := [call for call in calls if call.state != "done"]:
            return await self._calls.advance(ctx, waiting)
        else:
            return await self.end(ctx.turn, Done(calls[-1].result))
        return True

    async def _begin(self, number: int) -> Turn | None:
        if not await self._journal.read.letters.unread(number):
            return None
        async with self._journal.write() as tx:
            if resumed := await tx.turns.open_in(number):  # by a Retry that had the lock first
                return resumed
            conversation = await tx.conversations.get(number)
            takes_turns = conversation.ended is None and self._rt.kind_of(conversation).ending
            for letter in _results_first(await tx.letters.unread(number)):
                if letter.kind == "new" or not takes_turns:
                    await tx.letters.change(letter, turn=0)
                    if letter.kind == "new":
                        await chat.start_afresh(tx, self._rt.home, conversation)
                elif letter.not_before <= tx.now():
                    await chat.supersede(tx, self._rt.home, conversation)
                    return await tx.turns.add(Turn(conversation=number, chain=letter.chain))
        return None

    async def _ask_model(self, ctx: TurnContext, current: Window) -> None:
        messages = await self._journal.read.messages.of(current.id)
        request = Request(current.model, current.system, current.tools, messages)
        spent: list[Tokens] = []
        left_out: list[LeftOut] = []
        outcome: Reply | ModelError
        try:
            on_text = partial(self._show, ctx)
            outcome = await self._rt.providers.ask(
                ctx.home, request, on_text, spent.append, left_out.append
            )
            if outcome.stop == "full":
                raise ModelError("stale", outcome.detail)
        except ModelError as error:
            outcome = error
        self._show(ctx, "")

        async def store(tx: Tx) -> None:
            payer = ctx.persona.name, ctx.chain.id, ctx.turn.id
            for tokens in spent:
                await bill(tx, ctx.home, payer, current.model, tokens)
            await routing.report_left_out(tx, ctx, current.model, left_out)
            turn = await tx.turns.change(ctx.turn, steps=ctx.turn.steps + 1, not_before=0)
            stepped = replace(ctx, turn=turn)
            if isinstance(outcome, ModelError):
                await self._failed(tx, stepped, current, request, outcome)
            elif outcome.stop == "refusal":
                await self._declined(tx, stepped, current, outcome)
            else:
                await self._replied(tx, stepped, current, request, outcome)

        await self._journal.write_with_retry(store)

    async def _replied(
        self, tx: Tx, ctx: TurnContext, current: Window, request: Request, reply: Reply
    ) -> None:
        if reply.uses and reply.stop != "tools":  # their arguments may be cut short
            reply = replace(reply, uses=[], raw=[])
        current = await tx.windows.change(current, tokens=_size(request, reply), touched=tx.now())
        said = text_calls.without_calls(reply.text, _tool_names(request))
        if said != reply.text and not reply.uses:
            await self._correct(tx, ctx, current, request, reply)
            return
        await routing.recovered(tx, ctx, current.model)
        if reply.text.strip() or reply.uses or (reply.stop == "pause" and reply.raw):
            await _record(tx, ctx, current, request, reply, said)
        is_last = not reply.uses and reply.stop != "pause"
        if said.strip() and ctx.conversation.kind != "chat":
            await owner_replies.post_answer(tx, ctx.conversation, ctx.turn, said, is_last=is_last)
        if is_last:
            await self._finish(tx, ctx, reply)
        elif said.strip() and ctx.conversation.kind == "chat":
            tone: Tone = "normal" if answer.only_remembers(reply.uses) else "quiet"
            await chat.reply(tx, ctx.conversation, ctx.turn, Span("markdown", said), tone)

    async def _finish(self, tx: Tx, ctx: TurnContext, reply: Reply) -> None:
        """End the turn with the model's last reply."""
        text, kind = reply.text, ctx.conversation.kind
        if kind != "chat":
            text = answer.whole(ctx.home, kind, await tx.messages.replies_in(ctx.turn), text)
        outcome: Outcome = Done(text)
        if reply.stop not in ("end", "tools"):
            outcome = Truncated(Phrase("turn.cut_short", why=reply.detail), text)
        await lifecycle.end_turn(tx, self._rt, ctx.turn, outcome)

    async def _correct(
        self, tx: Tx, ctx: TurnContext, current: Window, request: Request, reply: Reply
    ) -> None:
        """Tell the model that it wrote a call as text. One that keeps doing so has failed."""
        if _corrections(request, ctx.turn) < CORRECTIONS:
            await _record(tx, ctx, current, request, replace(reply, stop="end"), said="")
            note = Message(window=current.id, turn=ctx.turn.id, role="user")
            await tx.messages.add(replace(note, text=text_calls.CORRECTION))
            return
        # The model would imitate these replies for as long as it could see them.
        await window.close(tx, ctx.home, current, "changed")
        why = Phrase("turn.text_calls", model=current.model, remedy=Phrase("remedy.text_calls"))
        if not await routing.falls_back(tx, ctx, current.model, why):
            await lifecycle.end_turn(tx, self._rt, ctx.turn, Failed(why, Cause.MODEL))

    async def _declined(self, tx: Tx, ctx: TurnContext, current: Window, reply: Reply) -> None:
        """Fail a turn that the model declined to do.

        The model works, so no fallback is tried: the owner decides who is asked next.
        """
        await window.close(tx, ctx.home, current, "refused")
        error = ModelError("rejected", reply.detail, remedy=Phrase("remedy.declined"))
        why = routing.explain(current.model, error)
        await lifecycle.end_turn(tx, self._rt, ctx.turn, Failed(why, Cause.MODEL, error))

    async def _failed(
        self, tx: Tx, ctx: TurnContext, current: Window, request: Request, error: ModelError
    ) -> None:
        """Handle a model's error: open a new window, try again, or fail the turn.

        A window that the provider refuses is closed, so that it cannot fail the next turn.
        """
        if await fitting.fits_in_new_window(tx, current, request.messages, error):
            await window.close(tx, ctx.home, current, "full")
            return
        if await routing.survives(tx, ctx, current.model, error):
            return
        if error.kind in ("stale", "rejected"):
            await window.close(tx, ctx.home, current, "refused")
        why = routing.explain(current.model, error)
        await lifecycle.end_turn(tx, self._rt, ctx.turn, Failed(why, Cause.MODEL, error))

    async def _begin_progress(self, ctx: TurnContext) -> None:
        """Show that a chat is working, at each place that its questions came from."""
        if ctx.conversation.kind != "chat":
            return
        places = await self._journal.read.chains.places(ctx.chain)
        for shown in self._progress.get(ctx.conversation.id, []):
            if shown.place not in places:
                self._journal.signal("progress", shown._replace(text=None))
        self._progress[ctx.conversation.id] = [Progress(x, ctx.persona.name, "") for x in places]
        self._show(ctx, "")

    def _show(self, ctx: TurnContext, text: str) -> None:
        """Show a chat's reply so far."""
        if not (shown := self._progress.get(ctx.conversation.id)):
            return
        preview = text_calls.preview(text, shown[0].text or "")
        shown[:] = [one._replace(text=preview) for one in shown]
        for one in shown:
            self._journal.signal("progress", one)

    def end_progress(self, conversation: int) -> None:
        """Take down the previews that a chat is showing, if any."""
        for shown in self._progress.pop(conversation, []):
            self._journal.signal("progress", shown._replace(text=None))


def _results_first(unread: list[Letter]) -> list[Letter]:
    """Order letters so that a burst of messages buries no result. Nothing passes a `/new`."""
    if any(letter.kind == "new" for letter in unread):
        return unread
    return sorted(unread, key=lambda letter: letter.kind != "result")


def _for_turn(unread: list[Letter], turn: Turn) -> list[Letter]:
    """Return the unread letters that a turn reads now.

    A turn begins with all of its chain's letters. After that, only the owner's join it.
    """
    mine = [letter for letter in unread if letter.chain == turn.chain]
    return [letter for letter in mine if turn.steps == 0 or letter.kind == "owner"]


def _tool_names(request: Request) -> list[str]:
    return [tool["name"] for tool in request.tools]


def _corrections(request: Request, turn: Turn) -> int:
    """Count the replies just before this step that wrote a call as text. Retry starts afresh."""
    replies = [m for m in request.messages if m.turn == turn.id and m.role == "assistant"]
    count = 0
    for reply in reversed(replies):
        if reply.uses or not text_calls.has_call(reply.text, _tool_names(request)):
            break
        count += 1
    return min(count, turn.steps - 1)


def _sources(request: Request, turn: Turn) -> list[str]:
    """Return the outside origins of the text that a turn has read.

    A reply may repeat that text, so it carries those origins on.
    """
    read = (m for m in request.messages if m.turn == turn.id and (m.said or m.results))
    return list(dict.fromkeys(source for message in read for source in message.sources))


async def _record(
    tx: Tx, ctx: TurnContext, current: Window, request: Request, reply: Reply, said: str
) -> None:
    """Store a reply and its calls. `said` is the part of its text that people may read."""
    sources = _sources(request, ctx.turn)
    blank = Message(window=current.id, turn=ctx.turn.id, role="assistant", sources=sources)
    message = await tx.messages.add(
        replace(blank, text=reply.text, said=said, uses=reply.uses, raw=reply.raw)
    )
    for use in reply.uses:
        await tx.calls.add(
            Call(
                chain=ctx.chain.id,
                turn=ctx.turn.id,
                message=message.id,
                persona=ctx.persona.name,
                use_id=use["id"],
                tool=use["name"],
                input=use["input"],
            )
        )
    # A reply that paused in one of the provider's own tools must be sent back with nothing after.
    if reply.stop == "pause" and not any("server" in str(block.get("type")) for block in reply.raw):
        await tx.messages.add(replace(blank, role="user", text=GO_ON))


def _size(request: Request, reply: Reply) -> int:
    """Return the tokens in the window.

    Some providers report none, so the length of the text is a floor.
    """
    chars = len(request.system) + len(reply.text)
    for message in request.messages:
        chars += len(message.text) + sum(len(result["text"]) for result in message.results)
        chars += len(as_json(message.uses)) if message.uses else 0
    return max(sum(reply.tokens), chars // window.CHARS_PER_TOKEN)
