"""A run as the journal holds it: one conversation, and one under it for each try of a stage."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from bot.home.conditions import SKIPPED
from bot.home.home import Home
from bot.home.output_schema import lookup, written
from bot.home.pipeline import REQUEST, SETTINGS, Pipeline, Stage
from bot.home.text import Span, fenced
from bot.store.journal import Tx
from bot.store.kinds import RunState, StageState
from bot.store.payloads import StagePayload
from bot.store.rows import Chain, Conversation, Json, Output
from bot.team import questions

OVER = ("passed", "skipped", "accepted")
"""Outcomes of a step that let later stages begin."""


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
        """Return an input as people and models read it. The owner's replies amend the request."""
        if ref == REQUEST:
            return "\n\n".join([self.state.text, *self.state.amendments])
        return written(lookup(self.values, ref))

    def exact(self, ref: str) -> Output | None:
        """Return the output of the call behind an input, if a call made it."""
        step = self.steps.get(ref.partition(".")[0])
        return step.state_as(StageState).exact if step else None

    def shown(self, refs: tuple[str, ...]) -> str:
        texts = {ref: text for ref in refs if (text := self.text(ref))}
        return "\n\n".join(f"## {ref}\n\n{t}" if len(texts) > 1 else t for ref, t in texts.items())

    @property
    def _result_refs(self) -> tuple[str, ...]:
        made = [s.name for s in self.plan.stages if s.makes and self.text(s.name).strip()]
        return tuple(ref for ref in self.plan.result or made[-1:] if self.text(ref))

    @property
    def result(self) -> str:
        return self.shown(self._result_refs)

    @property
    def result_spans(self) -> list[Span]:
        """The result as a message. A model writes Markdown; all else is shown as it is."""
        refs = self._result_refs
        spans: list[Span] = []
        for ref in refs:
            if spans:
                spans.append(Span("plain", "\n\n"))
            if len(refs) > 1:
                spans += [Span("bold", ref), Span("plain", "\n\n")]
            stage, text = self.plan.named.get(ref.partition(".")[0]), self.text(ref)
            if stage and stage.kinds == ["agent"]:
                spans.append(Span("markdown", text))
            else:
                spans.append(Span("pre" if "\n" in text else "plain", text))
        return spans

    @property
    def result_markdown(self) -> str:
        """The result for the board, which holds Markdown. What a call returned is fenced."""
        refs = self._result_refs
        parts = []
        for ref in refs:
            if len(refs) > 1:
                parts.append(f"## {ref}")
            parts.append(fenced(self.text(ref)) if self.exact(ref) else self.text(ref))
        return "\n\n".join(parts)

    async def sources(self, stages: Iterable[str]) -> list[str]:
        """Return the outside origins of the request and of what these stages read."""
        found = {*self.state.sources}
        for step in (self.steps[name] for name in stages):
            found.update(
                await questions.sources_of(self.tx, step), step.state_as(StageState).sources
            )
        return sorted(found)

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
