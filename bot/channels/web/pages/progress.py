"""What the pages of a task and of its activity both show: running commands, hosts and cards."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from bot.agent import live_output
from bot.home.home import Home
from bot.store.journal import Tx
from bot.store.listings import Listings
from bot.store.payloads import HostsPayload
from bot.store.rows import Call, Card, Conversation, HostGrant
from bot.tools import workspaces


@dataclass(frozen=True)
class Running:
    call: Call
    output: str  # its last lines, if it is sealed


@dataclass(frozen=True)
class HostLine:
    host: str
    standing: Literal["project", "task", "command", "asked", "denied"]
    grant: HostGrant | None = None  # one that can still be revoked


@dataclass(frozen=True)
class WorkProgress:
    running: list[Running] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)  # those that wait
    is_sealed: bool = False  # and still going
    hosts: list[HostLine] = field(default_factory=list)


async def of_chain(
    tx: Tx, home: Home, chain: int, only: Collection[int] | None = None
) -> WorkProgress:
    """Describe a chain. `only` names the conversations of one part, since parts share a chain."""
    printed, running = await live_output.by_call(tx), []
    for call in await tx.calls.running():
        if call.chain != chain:
            continue
        if only is None or (await tx.turns.get(call.turn)).conversation in only:
            running.append(Running(call, printed.get(call.id, "")))
    cards = await tx.cards.of_chain(chain)
    waiting = [
        card
        for card in cards
        if card.choice is None and (only is None or card.conversation in (None, *only))
    ]
    projects = await _sealed_projects(tx, home, chain)
    is_live = chain in [live.id for live in await tx.chains.live()]
    hosts = await _hosts(tx, chain, projects, cards, is_live)
    return WorkProgress(running, waiting, is_live and bool(projects), hosts)


async def _sealed_projects(tx: Tx, home: Home, chain: int) -> list[str]:
    """Return the projects in which a chain works sealed: by a grant, or in a copy."""
    projects = {grant.workspace for grant in await tx.grants.of_chain(chain) if grant.sealed}
    for row in await Listings(tx.session).conversations_with_turns_in(chain):
        if project := _sealed_without_asking(home, row):
            projects.add(project)
    return sorted(projects)


def _sealed_without_asking(home: Home, row: Conversation) -> str:
    persona = home.personas.get(row.persona)
    if persona is None or row.setup.asks_first or row.kind == "operation":
        return ""
    workspace = workspaces.of_conversation(persona, row)
    standing = persona.profile.grants.sealed and workspace.project == persona.workspace
    return str(workspace.project) if workspace.is_copy or standing else ""


async def _hosts(
    tx: Tx, chain: int, projects: list[str], cards: list[Card], is_live: bool
) -> list[HostLine]:
    lines = []
    for project in projects:
        for grant in await tx.hosts.usable_by(chain, project):
            if grant.chain is None:
                lines.append(HostLine(grant.host, "project", grant))
            elif grant.command is None:
                lines.append(HostLine(grant.host, "task", grant if is_live else None))
            else:
                lines.append(HostLine(grant.host, "command", grant if is_live else None))
    for card in reversed(cards):
        if isinstance(card.payload, HostsPayload) and card.choice in (None, "deny"):
            listed = {line.host for line in lines}
            lines += [
                HostLine(host, "denied" if card.choice else "asked")
                for host in card.payload.hosts
                if card.choice is None or host not in listed
            ]
    return lines
