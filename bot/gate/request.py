"""The card that asks for one or several actions."""

from dataclasses import dataclass

from bot.gate import denials, sealing, secret_diff, whitelist
from bot.gate.cards import body_limits
from bot.gate.gate import Planned, bounds_of
from bot.gate.snapshot import DependencyChanges
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip, flatten, units, visible
from bot.snapshots import coverage
from bot.store.payloads import ActionPayload, DependencyState
from bot.store.rows import Attachment, Call, Card, Chain
from bot.tools import sandbox, shell
from bot.tools.base import Permit, one_line


@dataclass(frozen=True)
class Offer:
    """What the buttons beyond Approve and Deny would do. None among the grants means edits."""

    grants: list[str | None]
    rules: list[str]
    sealed: bool = False  # "Allow for this task" gives sealed work, in place of `grants`


def request_card(
    asks: list[Planned],
    chain: Chain,
    denied: list[Call],
    snapshot: DependencyState | None = None,
    changes: DependencyChanges | None = None,
) -> Card:
    """Build the card that asks for these calls.

    It may block, to probe the sandbox and to walk the folders that a delete would hit.
    """
    context = asks[0].context
    home, offer = context.home, _offer(asks)
    head, foot = _header(asks[0], chain), _footer(asks, offer)
    items = [_item(home, ask, denied) for ask in asks]
    if changes:
        items[0] += changes.spans(home)
    body, attachment = [*head, *(span for item in items for span in item), *foot], None
    limits = body_limits(home)
    if units(flatten(body)) > limits.units or len(body) > limits.spans:
        attachment = Attachment(name="request.txt", text=flatten(body) + "\n")
        body = [*head, *_abridged(home, items, limits.units - units(flatten(head + foot))), *foot]
    choices = ["approve", "deny"]
    if offer.grants or offer.sealed:
        choices.append("grant")
    if offer.rules:
        choices.append("always")
    return Card(
        persona=context.persona.name,
        chain=chain.id,
        conversation=context.conversation.id,
        summary=visible(clip("; ".join(ask.action.summary for ask in asks), 300)),
        body=body,
        choices={choice: home.say(f"card.{choice}") for choice in choices},
        attachment=attachment,
        payload=ActionPayload(
            workspace=str(context.workspace.project),
            grants=offer.grants,
            sealed=offer.sealed,
            rules=offer.rules,
            snapshot=snapshot,
        ),
    )


def _header(ask: Planned, chain: Chain) -> list[Span]:
    home, name = ask.context.home, ask.context.persona.name
    path = ask.context.conversation.setup.requesters or [home.say("card.you")]
    lines = [
        home.say("card.task", task=clip(chain.task, 200)),
        home.say("card.folder", folder=ask.context.directory),
    ]
    title = home.say("card.asks", persona=name, behalf=" → ".join(path))
    return [Span("bold", title), Span("plain", "\n" + visible("\n".join(lines)))]


def _item(home: Home, ask: Planned, denied: list[Call]) -> list[Span]:
    action = ask.action
    notes = [Phrase("card.why", why=" ".join(action.why.split()))] if action.why else []
    notes += [Phrase("card.reason", reason=reason) for reason in ask.verdict.reasons]
    notes += action.notes
    if action.command:
        if action.outside and ask.verdict.permit.confinement == "none":
            notes.append(Phrase("sealed.outside"))
        notes += whitelist.deletions(action.command, bounds_of(ask.context))
        if names := shell.variables(ask.context, ask.verdict.permit):
            notes.append(Phrase("card.secrets", names=", ".join(names)))
    for call in denials.similar(ask, denied)[-2:]:
        reason = clip(call.reason, 200) or Phrase("gate.no_reason")
        notes.append(Phrase("card.denied_before", action=call.summary, reason=reason))
    detail = action.detail or action.summary
    if any(map(bounds_of(ask.context).is_secret, (*action.writes, *action.links))):
        detail = secret_diff.shown(detail, ask.args.model_dump())
    # Redacted here, because shortening the card could cut a secret in two and so hide it.
    detail = visible(ask.context.journal.redact(detail)).rstrip("\n")
    is_diff = action.command is None and detail.startswith("--- ")
    return [
        Span("plain", "\n\n"),
        Span("diff" if is_diff else "pre", detail),
        Span("plain", "\n" + visible("\n".join(one_line(home.say(note)) for note in notes))),
    ]


def _abridged(home: Home, items: list[list[Span]], room: int) -> list[Span]:
    notice = home.say("card.attached", count=len(items))
    shown = items[: max(1, min(len(items), room // 500))]
    share = max(40, (room - units(notice)) // len(shown) // 2 - 10)
    spans = [Span(style, _cut(text, share)) for item in shown for style, text in item]
    return [*spans, Span("plain", "\n\n"), Span("bold", notice)]


def _cut(text: str, room: int) -> str:
    """Shorten text to `room` UTF-16 units, without splitting a character."""
    kept = (
        text[:room].encode("utf-16-le", "surrogatepass")[: room * 2].decode("utf-16-le", "ignore")
    )
    return text if len(kept) == len(text) else f"{kept}…"


def _footer(asks: list[Planned], offer: Offer) -> list[Span]:
    """Say what "Allow for this task" would allow."""
    context = asks[0].context
    home = context.home
    if offer.sealed:
        lines = [Phrase("card.grant_means", what=Phrase("sealed.grant"))]
        if names := shell.variables(context, Permit(secrets=True)):
            lines.append(Phrase("card.secrets", names=", ".join(names)))
        lines += coverage.card_notes(context.directory, home.root)
    elif offer.grants:
        what = "; ".join(granted(home, grant) for grant in offer.grants)
        lines = [Phrase("card.grant_means", what=what)]
        if any(offer.grants):
            lines.append(confinement(sealing.possible(context.workspace, home.root)))
    else:
        return []
    return [Span("plain", "\n\n" + visible("\n".join(clip(home.say(x), 600) for x in lines)))]


def confinement(can_seal: bool) -> Phrase:
    """Say how far a granted command reaches."""
    if can_seal:
        return Phrase("sealed.confined")
    return Phrase("sealed.writes_confined" if sandbox.available() else "card.unconfined")


def granted(home: Home, command: str | None) -> str:
    return home.say("card.grant_command", command=command) if command else home.say("card.edits")


def _offer(asks: list[Planned]) -> Offer:
    """Return the grants and rules to offer. Each is offered only if it covers the whole card."""
    sealed = all(ask.verdict.sealable for ask in asks)
    if not all(ask.verdict.grantable for ask in asks):
        return Offer([], [], sealed)
    grants, rules = [_grants(ask) for ask in asks], [_rule(ask) for ask in asks]
    distinct = list(dict.fromkeys(grant for some in grants for grant in some))
    fits = len(distinct) <= 6 and sum(len(grant or "") for grant in distinct) <= 300
    return Offer(
        distinct if all(grants) and fits else [],
        list(dict.fromkeys(rules)) if all(rules) else [],
        sealed,
    )


def _grants(ask: Planned) -> list[str | None]:
    if ask.action.command is None:
        return [None] if ask.action.writes else []
    home = ask.context.home
    if ask.action.outside:
        return []
    if sealing.needs_outside(ask.action.command) and sealing.possible(
        ask.context.workspace, home.root
    ):
        return []
    rules = home.whitelist
    return [*(whitelist.offers(ask.action.command, rules, bounds_of(ask.context)) or [])]


def _rule(ask: Planned) -> str:
    if ask.action.command is None:
        return "" if ask.action.writes else whitelist.propose_tool(ask.tool.name).yaml
    rules = ask.context.home.whitelist
    proposal = whitelist.propose(ask.action.command, rules, bounds_of(ask.context))
    return proposal.yaml if proposal else ""
