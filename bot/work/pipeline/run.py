"""A run as the journal holds it: one conversation, and one under it for each try of a stage."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from bot.home.conditions import SKIPPED
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.output_schema import lookup, written
from bot.home.persona import Persona
from bot.home.pipeline import REQUEST, SETTINGS, WHEN, Pipeline, Stage
from bot.home.text import Span, fenced
from bot.store.journal import Tx
from bot.store.kinds import RunState, StageState
from bot.store.payloads import StagePayload
from bot.store.rows import Chain, Conversation, Json, Output
from bot.team import questions
from bot.tools import workspaces
from bot.tools.workspaces import Workspace
from bot.work.pipeline import wording

OVER = ("passed", "skipped", "accepted")
"""Outcomes of a step that let later stages begin."""


def workspace_of(plan: Pipeline, host: Persona, run: Conversation) -> Workspace:
    """Return where a run works: the folder that its file names, or where it was started."""
    assigned = workspaces.of_conversation(host, run)
    if plan.workspace in ("", "."):
        return assigned
    return workspaces.of_folder(host, plan.workspace, assigned)


class Section(NamedTuple):
    """An input as the owner reads it."""

    ref: str
    heading: str
    text: str


def _under_headings(sections: Iterable[Section]) -> str:
    return "\n\n".join(f"## {s.heading}\n\n{s.text}" if s.heading else s.text for s in sections)


@dataclass
class Run:
    """A run's row and the try that counts for each stage, loaded for one transaction."""

    tx: Tx
    home: Home
    row: Conversation
    chain: Chain
    steps: dict[str, Conversation]

    @classmethod
    async def load(cls, tx: Tx, home: Home, number: int) -> Self:
        row = await tx.conversations.get(number)
        current = row.state_as(RunState).current
        steps = {name: await tx.conversations.get(step) for name, step in current.items()}
        return cls(tx, home, row, await tx.chains.get(row.own_chain), steps)

    @property
    def state(self) -> RunState:
        return self.row.state_as(RunState)

    def state_of(self, stage: str) -> StageState:
        """Return the state of the try that counts for a stage."""
        return self.steps[stage].state_as(StageState)

    @cached_property
    def plan(self) -> Pipeline:
        return Pipeline.model_validate(self.state.plan)

    @property
    def name(self) -> str:
        return self.state.pipeline

    @property
    def values(self) -> Json:
        """What conditions and calls refer to. The request is as it was made, with nothing added."""
        request = self.state.text if self.state.request is None else self.state.request
        outputs = {name: self.state_of(name).output for name in self.steps}
        skipped = [name for name, step in self.steps.items() if step.outcome == "skipped"]
        return outputs | {REQUEST: request, SETTINGS: self.plan.settings, SKIPPED: skipped}

    def text(self, ref: str) -> str:
        """Return an input as a model reads it. The owner's replies amend the request."""
        if ref == REQUEST:
            return "\n\n".join([self.state.text, *self.state.amendments])
        return written(lookup(self.values, ref))

    def exact(self, ref: str) -> Output | None:
        """Return the output of the call behind an input, if a call made it."""
        step = self.steps.get(ref.partition(".")[0])
        return step.state_as(StageState).exact if step else None

    def readable(self, ref: str) -> str:
        """Return an input as the owner reads it."""
        if ref == REQUEST:
            return self.text(ref)
        return wording.readable(self.home, lookup(self.values, ref))

    def sections(self, refs: Iterable[str]) -> list[Section]:
        """Return the inputs that have something to show. One alone needs no heading."""
        texts = {ref: text for ref in refs if (text := self.readable(ref))}
        headings = wording.headings(self.plan, [*texts]) if len(texts) > 1 else {}
        return [Section(ref, headings.get(ref, ""), text) for ref, text in texts.items()]

    def shown(self, refs: Iterable[str]) -> str:
        """Return inputs as plain text, for a card."""
        return "\n\n".join(
            f"{heading}:\n{text.rstrip()}" if heading else text
            for _, heading, text in self.sections(refs)
        )

    def worded(self, faults: Iterable[Phrase]) -> list[str]:
        """Return faults as they are stored, for the owner and for a stage's next try."""
        return [str(wording.for_owner(self.plan, fault)) for fault in faults]

    @property
    def listed_stages(self) -> list[str]:
        """The stages that the owner is shown, which leave out a set-up that was not needed."""
        skipped = self.values[SKIPPED]
        unneeded = self.plan.set_up if self.plan.set_up.issubset(skipped) else set()
        return [name for name in self.plan.named if name not in unneeded]

    @property
    def _result_sections(self) -> list[Section]:
        made = [s.name for s in self.plan.stages if s.makes and self.text(s.name).strip()]
        return self.sections(self.plan.result or made[-1:])

    @property
    def result(self) -> str:
        return _under_headings(self._result_sections)

    @property
    def result_spans(self) -> list[Span]:
        """The result as a message. A model writes Markdown; all else is shown as it is."""
        spans: list[Span] = []
        for ref, heading, text in self._result_sections:
            if spans:
                spans.append(Span("plain", "\n\n"))
            if heading:
                spans += [Span("bold", heading), Span("plain", "\n")]
            stage = self.plan.named.get(ref.partition(".")[0])
            if stage and stage.kinds == ["agent"]:
                spans.append(Span("markdown", text))
            else:
                spans.append(Span("pre" if "\n" in text else "plain", text))
        return spans

    @property
    def result_markdown(self) -> str:
        """The result for the board, which holds Markdown. What a call returned is fenced."""
        return _under_headings(
            section._replace(text=fenced(section.text)) if self.exact(section.ref) else section
            for section in self._result_sections
        )

    async def sources(self, stages: Iterable[str]) -> list[str]:
        """Return the outside origins of the request and of what these stages read."""
        found = {*self.state.sources}
        for step in (self.steps[name] for name in stages):
            found.update(
                await questions.sources_of(self.tx, step), step.state_as(StageState).sources
            )
        return sorted(found)

    def calls_of(self, stage: Stage) -> tuple[Json, ...]:
        """Return a stage's calls, less those whose `when` does not hold. Raises `Undecided`."""
        return tuple(
            call
            for call in stage.calls
            if WHEN not in call or self.plan.condition(call[WHEN]).holds(self.values)
        )

    def resume_at(self, stage: Stage) -> int:
        """Return how many of a failed stage's calls are done, and so are left out of a retry.

        A stage that failed by one of its returns begins again where that return says.
        """
        state = self.state_of(stage.name)
        return state.resume_at if state.route is None else 0

    def over(self, name: str) -> bool:
        return name in self.steps and self.steps[name].outcome in OVER

    def ready(self) -> Stage | None:
        fresh = (stage for stage in self.plan.stages if stage.name not in self.steps)
        return next((s for s in fresh if all(map(self.over, self.plan.needs[s.name]))), None)

    async def rests(self) -> bool:
        """Whether it is over, or every stage in hand waits on a card."""
        cards = [card for card in await self.tx.cards.of_chain(self.chain.id) if not card.choice]
        held = {
            card.payload.step if isinstance(card.payload, StagePayload) else card.conversation
            for card in cards
        }
        turns = await self.tx.turns.of_chain(self.chain.id)
        held |= {turn.conversation for turn in turns if turn.not_before and turn.ended is None}
        going = {step.id for step in self.steps.values() if step.outcome is None}
        return self.row.ended is not None or (bool(cards) and going <= held)

    async def history(self) -> list[Conversation]:
        """Return this run's steps in order, without those that a rerun took over."""
        mine = await self.tx.conversations.of_chain(self.chain.id)
        return [step for step in mine if step.parent == self.row.id]

    async def stages_asking(self) -> list[str]:
        """Return the stages that wait on a card of the run's own."""
        cards = await self.tx.cards.waiting_in(self.row.id)
        return [card.payload.stage for card in cards if isinstance(card.payload, StagePayload)]

    async def save(self, state: RunState) -> None:
        """Store the run's state, and with it which try counts for each stage."""
        current = {name: step.id for name, step in self.steps.items()}
        self.row = await self.tx.conversations.set_state(self.row, replace(state, current=current))

    async def record(self, stage: Stage, state: StageState) -> None:
        """Store the state of a stage's present try."""
        self.steps[stage.name] = await self.tx.conversations.set_state(
            self.steps[stage.name], state
        )

    def blank_step(self, stage: Stage) -> Conversation:
        return Conversation(
            persona=self.row.persona,
            chain=self.chain.id,
            parent=self.row.id,
            brief=stage.name,
            state=StageState(),
        )
