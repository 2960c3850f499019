"""The one gate: paths, whitelist, grants and hooks combine to allow, ask or deny."""

import asyncio
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from bot.gate import hooks, sealing, whitelist
from bot.gate.paths import Bounds
from bot.gate.verdict import Decision, Ruling, as_reason
from bot.home import settings_view
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.timetable import StandingGrants
from bot.store.payloads import ActionPayload
from bot.store.rows import Grant, Judge
from bot.tools import workspaces
from bot.tools.base import Action, Context, Permit, Tool
from bot.tools.workspaces import Workspace


@dataclass(frozen=True)
class Verdict:
    rulings: tuple[Ruling, ...]
    permit: Permit
    judge: Judge = Judge.WHITELIST  # what lets it run, if nothing objects

    @property
    def decision(self) -> Decision:
        return max((ruling.decision for ruling in self.rulings), default=Decision.ALLOW)

    @property
    def reasons(self) -> list[Phrase]:
        """The reasons for the decision, each once."""
        decision = self.decision
        reasons = [ruling.reason for ruling in self.rulings if ruling.decision is decision]
        return list({repr(as_reason(reason)): reason for reason in reasons}.values())

    @property
    def grantable(self) -> bool:
        objections = [r for r in self.rulings if r.decision is not Decision.ALLOW]
        return bool(objections) and all(ruling.grantable for ruling in objections)

    @property
    def sealable(self) -> bool:
        """Whether sealing the task would answer every objection."""
        objections = [r for r in self.rulings if r.decision is not Decision.ALLOW]
        return bool(objections) and all(ruling.sealable for ruling in objections)

    def adding(self, *rulings: Ruling) -> "Verdict":
        return replace(self, rulings=(*self.rulings, *rulings))


@dataclass(frozen=True)
class Planned:
    """A call with its tool, what it would do, and what the gate says of that."""

    tool: Tool[Any]
    args: Any
    action: Action
    context: Context
    verdict: Verdict
    bounds: Bounds

    @property
    def changes_files(self) -> bool:
        return self.tool.takes_lock or _changes(self.action, self.verdict)


def bounds_of(context: Context) -> Bounds:
    """Return the file boundaries for a call.

    An agent without a memory may not open its requester's by path either.
    """
    name = context.persona.name if context.conversation.setup.memory else ""
    return Bounds(context.directory, context.home.root, name)


async def plan(tool: Tool[Any], context: Context, bounds: Bounds | None = None) -> Planned:
    """Plan and judge a call. Calls that start together may share `bounds`, which caches paths."""
    bounds = bounds or bounds_of(context)
    case = await _case_of(context, bounds)
    sealed = case.holds_sealed_grant and await asyncio.to_thread(lambda: case.is_sealed)
    context = replace(context, readable=partial(_is_readable, context, bounds), sealed=sealed)
    args = tool.parse(context.call.input)
    action = await tool.plan(args, context)
    if action.command and not action.binding:
        deletion_hash = await asyncio.to_thread(whitelist.deletion_hash, action.command, bounds)
        action = replace(action, binding=deletion_hash)
    return Planned(tool, args, action, context, await _judge(tool, action, context, case), bounds)


def _is_readable(context: Context, bounds: Bounds, path: Path) -> bool:
    """Return whether a persona may see all of a file without a card."""
    if bounds.read(path).decision is Decision.ALLOW:
        return True
    return settings_view.shows_whole(context.home, context.persona, path)


async def _judge(tool: Tool[Any], action: Action, context: Context, case: "Case") -> Verdict:
    if tool.owners_own:
        return Verdict((), Permit(), Judge.DEFAULT)
    verdict = await asyncio.to_thread(case.judge, tool.name, tool.free, action)
    if verdict.decision is not Decision.DENY:
        verdict = verdict.adding(*await hooks.before(context))
    if verdict.decision is Decision.ASK and context.conversation.setup.unattended:
        why = Phrase("gate.unattended", reason=verdict.reasons[0])
        return verdict.adding(Ruling(Decision.DENY, why))
    return verdict


async def _case_of(context: Context, bounds: Bounds) -> "Case":
    persona, project = context.persona, str(context.workspace.project)
    grants = [
        grant
        for grant in await context.journal.read.grants.of_chain(context.call.chain)
        if grant.persona in ("", persona.name) and grant.workspace in ("", project)
    ]
    reviewing = context.conversation.setup.reviewing
    warned = any(grant.sealed for grant in grants) and await _sealed_by_card(context)
    asks_first = context.conversation.setup.asks_first
    return Case(
        context.home, persona, context.workspace, bounds, grants, reviewing, warned, asks_first
    )


async def _sealed_by_card(context: Context) -> bool:
    """Whether a tap on an action's card sealed the task, and not a schedule, pipeline or offer."""
    return any(
        card.choice == "grant"
        and isinstance(card.payload, ActionPayload)
        and card.payload.sealed
        and card.payload.workspace == str(context.workspace.project)
        for card in await context.journal.read.cards.of_chain(context.call.chain)
    )


def explain_line(home: Home, persona: Persona, line: str) -> Verdict:
    """Return the verdict on a shell line, leaving out hooks and task grants."""
    if persona.profile.tools is not None and "shell" not in persona.profile.tools:
        return _denied(Phrase("gate.tool_missing", tool="shell"))
    workspace = workspaces.of_persona(persona)
    case = Case(home, persona, workspace, Bounds(workspace.directory, home.root, persona.name), [])
    return case.judge("shell", False, Action(line, command=line))


@dataclass(frozen=True)
class Case:
    """The part of the gate that needs neither the journal nor a hook."""

    home: Home
    persona: Persona
    workspace: Workspace
    bounds: Bounds
    grants: list[Grant]  # the task's own
    reviewing: bool = False
    warned: bool = False  # the card that sealed the task named what Undo cannot restore
    asks_first: bool = False  # the work should have had a copy, and is in the owner's checkout

    @property
    def _standing(self) -> StandingGrants:
        """The persona's standing grants, which hold only in its own project."""
        is_own = self.workspace.project == workspaces.of_persona(self.persona).project
        if is_own and not self.asks_first:
            return self.persona.profile.grants
        return StandingGrants()

    @property
    def _sealed_for_task(self) -> bool:
        return any(grant.sealed for grant in self.grants)

    @cached_property
    def _can_seal(self) -> bool:
        return sealing.possible(self.workspace, self.home.root)

    @property
    def holds_sealed_grant(self) -> bool:
        """Whether the work is to be sealed. Work in a copy always is."""
        return self.workspace.is_copy or self._sealed_for_task or self._standing.sealed

    @property
    def is_sealed(self) -> bool:
        """Whether the work holds the sealed grant, and the sandbox that it needs."""
        return self.holds_sealed_grant and self._can_seal

    def judge(self, tool: str, free: bool, action: Action) -> Verdict:
        rule = self.home.whitelist.tool_rule(self.persona.name, tool)
        if rule == "deny":
            return _denied(Phrase("gate.tool_denied", tool=tool))
        if action.denies:
            return _denied(action.denies[0])
        verdict = self._by_rules(tool, free, action)
        may_change = action.opaque or _changes(action, verdict)
        if may_change and self.workspace.confinement == "read-only":
            return _denied(Phrase("gate.read_only"))
        if verdict.decision is not Decision.DENY:
            verdict = self._by_grants(verdict, action, rule == "allow")
            if self.workspace.is_copy and not verdict.permit.sealed:
                verdict = self._kept_in_copy(verdict, action, free)
        return verdict.adding(*(Ruling(Decision.ASK, reason) for reason in action.asks))

    def _by_rules(self, tool: str, free: bool, action: Action) -> Verdict:
        written = (*action.writes, *action.links)
        rulings = (*map(self.bounds.read, action.reads), *map(self.bounds.write, written))
        if action.command is not None:
            return self._command(action.command).adding(*rulings)
        if free:
            return Verdict(rulings, Permit(), Judge.DEFAULT)
        miss = Ruling(Decision.ASK, Phrase("gate.tool_unlisted", tool=tool), grantable=True)
        return Verdict((*rulings, miss), Permit())

    def _command(self, line: str) -> Verdict:
        found = whitelist.judge(line, self.home.whitelist, self.bounds)
        hidden = self.bounds.hidden()
        if found.script is not None and found.read_only:
            permit = Permit(found.script, "read-only", False, hidden, found.network)
            return Verdict(found.rulings, permit)
        confined = self.workspace.confinement == "workspace"
        permit = Permit(found.script, "workspace" if confined else "none", True, hidden)
        return Verdict(found.rulings, permit)

    def _by_grants(self, verdict: Verdict, action: Action, listed: bool) -> Verdict:
        """Apply the grants. If none covers the action, mark the asks that sealing would answer."""
        fits = not self.reviewing and _fits_sandbox(action, verdict)
        if fits and self.is_sealed:
            if self._only_reads_outer_repository(action, verdict):
                return verdict
            return self._sealed(verdict)
        if action.temporary and not self.reviewing and not self.is_sealed:
            fits = True  # sealed, it would be planned afresh, in the task's own /tmp
        if verdict.grantable and not action.outside:
            verdict = self._by_narrower_grants(verdict, action, listed)
        if fits and verdict.decision is Decision.ASK and self._can_seal:
            marked = tuple(replace(ruling, sealable=True) for ruling in verdict.rulings)
            return replace(verdict, rulings=marked)
        return verdict

    def _kept_in_copy(self, verdict: Verdict, action: Action, free: bool) -> Verdict:
        """Seal an action that could change the owner's checkout or, failing that, ask.

        Outside the sandbox the project's path leads to that checkout, whatever the whitelist says.
        """
        project = str(self.workspace.project)
        if action.command is None:  # file tools map that path to the copy, and other tools cannot
            leaves = not free and not action.writes and project in action.detail
        else:
            leaves = _changes(action, verdict)
            if leaves and self.is_sealed and _fits_sandbox(action, verdict):
                permit = replace(verdict.permit, sealed=True, confinement="workspace")
                return replace(verdict, permit=permit)
        if not leaves:
            return verdict
        return verdict.adding(Ruling(Decision.ASK, Phrase("result.leaves_copy", folder=project)))

    def _only_reads_outer_repository(self, action: Action, verdict: Verdict) -> bool:
        """Whether this is whitelisted git that would find no repository in the sandbox."""
        if verdict.decision is not Decision.ALLOW or _changes(action, verdict):
            return False
        return sealing.reads_outer_repository(action.command or "", self.workspace, self.home.root)

    def _sealed(self, verdict: Verdict) -> Verdict:
        """Allow an action in the sandbox. Even a reading command runs there, to see its /tmp."""
        may_lose_files = self.warned or self.workspace.is_copy
        permit = replace(verdict.permit, sealed=True, standing=not may_lose_files)
        if permit.confinement != "read-only":
            permit = replace(permit, confinement="workspace")
        if verdict.decision is Decision.ALLOW:
            return replace(verdict, permit=permit)
        return Verdict((), permit, Judge.GRANT)

    def _by_narrower_grants(self, verdict: Verdict, action: Action, listed: bool) -> Verdict:
        """Allow an action if a grant of edits or of a command prefix covers it, and confine it.

        These grants answer the whitelist's ask and no other.
        """
        confined = replace(verdict.permit, confinement="workspace")
        if listed:
            return Verdict((), confined)
        held = [grant.command for grant in self.grants if not grant.sealed]
        held += self._standing.commands
        if self._standing.edits:
            held.append(None)
        if self.reviewing and action.command and self.is_sealed:
            held += whitelist.offers(action.command, self.home.whitelist, self.bounds) or []
        if self.reviewing:
            held = [prefix for prefix in held if prefix and self.home.wording.is_check(prefix)]
        if action.command is None:
            return Verdict((), confined, Judge.GRANT) if action.writes and None in held else verdict
        prefixes = [prefix for prefix in held if prefix]
        if not prefixes:
            return verdict
        script = whitelist.granted(action.command, prefixes, self.home.whitelist, self.bounds)
        if script is None:
            return verdict
        if self._can_seal and sealing.needs_outside(action.command):
            return verdict
        return Verdict((), replace(confined, script=script, sealed=self._can_seal), Judge.GRANT)


def _fits_sandbox(action: Action, verdict: Verdict) -> bool:
    """Whether sealed work covers an action.

    The sandbox decides what a command reaches, whatever it names. A file tool runs outside the
    sandbox, so it is covered only where its paths are ordinary files of the project.
    """
    if action.command is not None:
        return not action.outside and not sealing.needs_outside(action.command)
    return bool(action.writes) and verdict.grantable


def _changes(action: Action, verdict: Verdict) -> bool:
    return bool(action.writes or (action.command and verdict.permit.confinement != "read-only"))


def _denied(reason: Phrase) -> Verdict:
    return Verdict((Ruling(Decision.DENY, reason),), Permit())
