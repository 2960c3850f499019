"""The first start after a restore.

The old home went on after the backup, so whatever was unfinished or due may have been done since.
None of it goes on by itself: it is held, and the owner is told.
"""

from pathlib import Path

from bot.agent import lifecycle
from bot.agent.runtime import Runtime
from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip, visible
from bot.schedule.jobs import next_run
from bot.store import restored, witness
from bot.store.journal import Tx
from bot.store.payloads import RestoredPayload
from bot.store.restored import Restored
from bot.store.rows import FOREVER, OWNER, Button, Card, Chain, Turn
from bot.work import mailbox
from bot.work.board import tasks

KIND = "restored"


async def hold(rt: Runtime) -> None:
    """Hold what came back, if the journal was restored or is older than the last one served."""
    root, read = rt.loader.root, rt.journal.read
    present = await restored.as_it_stands(read.session)
    if marked := await read.key_values.get(restored.MARK):
        back, headline = Restored(**marked), "accident.restored"
    elif present.chain < witness.last_chain(root):
        back = present
        headline = "accident.replaced" if present.chain else "accident.deleted"
    else:
        return

    async def store(tx: Tx) -> None:
        home = rt.home
        lines = [
            *await _list_open_cards(tx, home, back),
            *await _hold_messages(tx, home, back),
            *await _hold_tasks(tx, home, back),
            *await _hold_turns(tx, home, back),
            *await _hold_schedules(tx, home),
            *await _hold_mail(tx, home, back),
        ]
        await tx.key_values.remove(restored.MARK)
        text = visible("\n".join([home.say(headline), *lines]))
        show = Button(label=home.say("digest.show_cards"), command="/pending")
        buttons = [show] if await tx.cards.waiting() else []
        await tx.outbox.say(OWNER, home.secretary.name, text, buttons=buttons)

    await rt.journal.write_with_retry(store)
    witness.record_chain(root, present.chain)


async def _list_open_cards(tx: Tx, home: Home, back: Restored) -> list[str]:
    return [
        home.say("accident.held_card", persona=card.persona, action=card.summary)
        for card in await tx.cards.waiting()
        if card.chain <= back.chain
    ]


async def _hold_messages(tx: Tx, home: Home, back: Restored) -> list[str]:
    """Mark unread messages and taps handled, and quote them for the owner to send again."""
    lines = []
    for event in await tx.inbox.waiting():
        if event.id <= back.event:
            await tx.inbox.change(event, handled=True)
            text = event.extra["upload"]["name"] if "upload" in event.extra else ""
            text = f"{event.text} {text}".strip()
            lines.append(home.say("accident.held_message", persona=event.persona, text=text))
    return lines


async def _hold_tasks(tx: Tx, home: Home, back: Restored) -> list[str]:
    """Block the board's tasks that would begin by themselves. Those under way have a turn."""
    # Acting on a waiting comment would reopen its task.
    for number in await tx.key_values.under(tasks.UNHEEDED):
        await tx.key_values.remove(tasks.UNHEEDED + number)
    lines = []
    for task in await tx.tasks.unfinished():
        if task.id <= back.task and not task.worker and not await tasks.parts(tx, task):
            await tasks.block(tx, home, task, Phrase("accident.task_reason"), quietly=True)
            lines.append(home.say("accident.held_task", id=task.id, title=task.title))
    return lines


async def _hold_turns(tx: Tx, home: Home, back: Restored) -> list[str]:
    """Park each conversation that has work to do, behind a card, and end the grants given."""
    for grant in await tx.grants.in_force():
        if grant.chain <= back.chain:
            await tx.grants.change(grant, revoked=True)
    lines = []
    for number in await tx.conversations.with_work():
        turn = await tx.turns.open_in(number) or await _coming_turn(tx, number)
        if not turn or turn.chain > back.chain or turn.not_before == FOREVER:
            continue
        chain, calls = await tx.chains.get(turn.chain), await tx.calls.unanswered(turn.id)
        if chain.housekeeping or (calls and calls[0].state == "asked"):
            continue
        card = await _park(tx, home, chain, turn if turn.id else await tx.turns.add(turn))
        lines.append(home.say("accident.held_work", persona=card.persona, task=card.summary))
    return lines


async def _coming_turn(tx: Tx, number: int) -> Turn | None:
    """Return the turn that a conversation's unread letters would begin, without storing it."""
    if (await tx.conversations.get(number)).ended is not None:
        return None
    for letter in await tx.letters.unread(number):
        if letter.kind != "new" and letter.not_before < FOREVER:
            return Turn(conversation=number, chain=letter.chain, not_before=letter.not_before)
    return None


async def _park(tx: Tx, home: Home, chain: Chain, turn: Turn) -> Card:
    """Hold a turn behind a card that asks whether to resume it."""
    await tx.turns.change(turn, not_before=FOREVER)
    persona = (await tx.conversations.get(turn.conversation)).persona
    task = clip(chain.task, 200)
    body = [Span("plain", visible(home.say("accident.work_card", persona=persona, task=task)))]
    if summaries := [call.summary or call.tool for call in await tx.calls.unanswered(turn.id)]:
        body += [Span("plain", "\n"), Span("pre", visible(clip("\n".join(summaries), 1000)))]
    card = Card(
        persona=persona,
        chain=chain.id,
        conversation=turn.conversation,
        summary=task,
        body=body,
        choices={"resume": home.say("accident.resume"), "drop": home.say("accident.drop")},
        payload=RestoredPayload(turn=turn.id, not_before=turn.not_before),
    )
    return await cards.raise_card(tx, card)


async def decide(rt: Runtime, tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice == "resume":
        held = card.payload_as(RestoredPayload)
        turn = await tx.turns.get(held.turn)
        await tx.turns.change(turn, not_before=held.not_before)
        tx.signal("wake", turn.conversation)
        return Phrase("accident.resumed")
    if answer.choice == "drop":
        await lifecycle.stop_chain(tx, rt.home, await tx.chains.get(card.chain))
        return Phrase("card.did_stop")
    return None


async def _hold_schedules(tx: Tx, home: Home) -> list[str]:
    """Skip each overdue repeating run, and pause each overdue single one.

    A reminder acts on nothing, so one that is due still comes, marked late.
    """
    lines = []
    for row in await tx.schedules.before(tx.now()):
        if row.timed.remind:
            continue
        if row.timed.repeats:
            await tx.schedules.change(row, due=next_run(home, row.timed.when, tx.now()))
            lines.append(home.say("accident.skipped_run", name=row.timed.name))
        else:
            await tx.schedules.change(row, paused=True)
            lines.append(home.say("accident.held_run", name=row.timed.name, id=row.id))
    return lines


async def _hold_mail(tx: Tx, home: Home, back: Restored) -> list[str]:
    """Move each file that would become a new task to `blocked/`, where nothing takes it up."""
    lines = []
    for name in back.mail:
        path = home.root / name
        if not await _would_be_posted(tx, home, path):
            continue
        folder = path.parent.parent if path.parent.name == "doing" else path.parent
        target = folder / "blocked" / path.name
        while target.exists():
            target = target.with_stem(f"{target.stem}-restored")
        target.parent.mkdir(exist_ok=True)
        path.rename(target)
        lines.append(home.say("accident.held_mail", file=target.relative_to(home.root)))
    return lines


async def _would_be_posted(tx: Tx, home: Home, path: Path) -> bool:
    folders = path.parent.relative_to(home.root / mailbox.ORIGIN).parts
    if not path.is_file() or path.name.startswith(".") or path.stem.endswith(".result"):
        return False
    if folders and folders[-1] == "doing":
        ticket = mailbox.TICKET.fullmatch(path.stem)
        return bool(ticket and not await tx.tasks.keyed(f"{mailbox.ORIGIN}:{ticket[2]}"))
    return len(folders) <= 1 and not set(folders) & set(mailbox.TRAYS)
