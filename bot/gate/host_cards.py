"""The card that asks for the hosts which a sealed command was refused.

The command has run. Its call keeps its result and waits on the card, as a call that has not run
would, and the owner's answer is added to that result.
"""

from collections.abc import Sequence

from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.i18n import Phrase
from bot.home.text import Span, clip, visible
from bot.store.journal import Tx
from bot.store.payloads import HostsPayload
from bot.store.rows import Call, Card, HostGrant
from bot.tools.base import Context, one_line
from bot.tools.sealed.hosts import Host

ALLOWED = {
    "approve": "The owner has now allowed {hosts} for this exact command. Run it again.",
    "task": "The owner has now allowed {hosts} for this task. Run the command again.",
    "project": "The owner has now allowed {hosts} for this project. Run the command again.",
}
DENIED = "The owner denied connecting to {hosts}. Go on without that, or say what you need."
DENIED_BECAUSE = "The owner denied connecting to {hosts}. Their reason: {reason}"
NOBODY_TO_ASK = "This work cannot ask the owner. Go on without that, or say what you need."
LABELS = {
    "approve": "card.approve",
    "deny": "card.deny",
    "task": "network.for_task",
    "project": "network.for_project",
}
MAX_LISTED = 1500
"""Characters of host names on one card. A host that does not fit is not asked for."""


async def ask(tx: Tx, context: Context, call: Call, wanted: Sequence[str]) -> Call:
    """Hold a finished call on a card for these hosts, unless the owner has denied them."""
    if context.conversation.setup.unattended:
        return await _tell(tx, call, NOBODY_TO_ASK)
    denied = await _denied(tx, call.chain)
    if again := [host for host in wanted if host in denied]:
        call = await _tell(tx, call, DENIED.format(hosts=", ".join(again)))
    if not (hosts := [host for host in wanted if host not in denied]):
        return call
    while len("\n".join(hosts)) > MAX_LISTED:
        hosts.pop()
    card = await cards.raise_card(tx, await _card(tx, context, call, hosts))
    return await tx.calls.change(call, state="asked", card=card.id)


async def decide(tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice not in card.choices:
        return None
    asked = card.payload_as(HostsPayload)
    hosts = ", ".join(asked.hosts)
    if answer.choice == "deny":
        wording = DENIED_BECAUSE if answer.text else DENIED
        for call in await tx.calls.on_card(card.id):
            call = await tx.calls.change(call, state="done", sticks=not answer.text)
            await _tell(tx, call, wording.format(hosts=hosts, reason=answer.text))
        if answer.text:
            return Phrase("card.did_deny_because", reason=answer.text)
        return Phrase("card.did_deny")
    chain = None if answer.choice == "project" else card.chain
    command = asked.command if answer.choice == "approve" else None
    for host in asked.hosts:
        await tx.hosts.add(
            HostGrant(project=asked.project, host=host, chain=chain, command=command)
        )
    for call in await tx.calls.on_card(card.id):
        call = await tx.calls.change(call, state="done")
        await _tell(tx, call, ALLOWED[answer.choice].format(hosts=hosts))
    return Phrase(f"network.did_{answer.choice}")


def has_run(call: Call) -> bool:
    """Whether a call that waits on a card has run already, and so has a result to keep."""
    return call.state == "asked" and bool(call.result)


async def leave_unanswered(tx: Tx, call: Call) -> None:
    """Finish such a call when its card is closed without an answer."""
    call = await tx.calls.change(call, state="done")
    await _tell(tx, call, "The request for those hosts was closed without an answer.")


async def _tell(tx: Tx, call: Call, note: str) -> Call:
    return await tx.calls.change(call, result=f"{call.result}\n[{tx.session.redact(note)}]")


async def _denied(tx: Tx, chain: int) -> set[str]:
    """Return the hosts whose denial is still in force in a chain."""
    denied: set[str] = set()
    for card in await tx.cards.of_chain(chain):
        if isinstance(card.payload, HostsPayload) and card.choice == "deny":
            calls = await tx.calls.on_card(card.id)
            if any(call.sticks for call in calls):
                denied.update(card.payload.hosts)
    return denied


async def _card(tx: Tx, context: Context, call: Call, hosts: list[str]) -> Card:
    home, project = context.home, str(context.workspace.project)
    requesters = context.conversation.setup.requesters or [home.say("card.you")]
    chain = await tx.chains.get(call.chain)
    about = [
        home.say("card.task", task=clip(chain.task, 200)),
        home.say("card.folder", folder=project),
    ]
    notes = [home.say("network.reason", command=one_line(call.summary))]
    if any(Host.parse(host).is_private_address for host in hosts):
        notes.append(home.say("network.private"))
    notes.append(home.say("network.means"))
    return Card(
        persona=call.persona,
        chain=call.chain,
        conversation=context.conversation.id,
        summary=clip(home.say("network.connect", hosts=", ".join(hosts)), 300),
        body=[
            Span(
                "bold", home.say("card.asks", persona=call.persona, behalf=" → ".join(requesters))
            ),
            Span("plain", "\n" + visible("\n".join(about)) + "\n\n"),
            Span("pre", "\n".join(hosts)),
            Span("plain", "\n" + visible("\n".join(notes))),
        ],
        choices={choice: home.say(label) for choice, label in LABELS.items()},
        payload=HostsPayload(project=project, hosts=hosts, command=call.input["command"]),
    )
