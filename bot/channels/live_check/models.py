"""Two real steps on each model in use: a streamed tool call, and the reply to its result.

The prompt, the tools and the provider's path are a turn's own. The model's call is never run.
"""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field, replace

from bot.agent import fitting
from bot.agent import prompt as prompts
from bot.agent.runtime import Runtime, TurnContext
from bot.channels.doctor import Diagnosis, context_finding, model_fault
from bot.channels.models_in_use import models_in_use
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.text import clip
from bot.models.base import ModelError, Reply, Request, Tokens
from bot.models.context import is_local
from bot.models.cost import bill
from bot.models.toolbox import LeftOut
from bot.store.kinds import ChatState
from bot.store.rows import OWNER, Chain, Conversation, Message, ToolResult, ToolSpec, Turn
from bot.store.table import as_json

STEP_SECONDS = 300
"""A local model may have to be loaded, and then reads the whole prompt on a CPU."""

CALL = "This is a connection test. Call the tool `{tool}` once, now, with {arguments}."
INSIST = "That was text, not a tool call. Make the call now."
NO_TOOLS = "This is a connection test. Reply with the word OK."
NOT_RUN = "The call arrived, and was not run because this is a test. Reply with the word OK."
EASY_CALLS = {"recall": 'the query "test"', "read_file": 'the path "test.txt"'}


@dataclass(frozen=True)
class Trial:
    """One model with one tool list. The personas that share both need only one trial."""

    prompt: prompts.Prompt
    personas: list[str]  # the first is the one whose prompt is sent
    chain: int
    number: int
    left_out: list[LeftOut] = field(default_factory=list)  # filled in as the trial runs


@dataclass(frozen=True)
class ModelReport:
    findings: list[Diagnosis]
    secretary_works: bool  # its own model passed, so a first message will be answered


class NoToolCallError(Exception):
    """The model answered in words when it was asked for a call."""


async def check_models(rt: Runtime) -> ModelReport:
    """Try every model in use.

    Providers are tried side by side, and each one's trials in turn, to spare its rate limit.
    """
    home = rt.home
    by_provider: dict[str, list[Trial]] = defaultdict(list)
    for trial in await _plan(rt):
        by_provider[trial.prompt.model.partition("/")[0]].append(trial)
    findings: list[Diagnosis] = []
    working: set[tuple[str, str]] = set()

    async def run_in_turn(trials: list[Trial]) -> None:
        for trial in trials:
            found = await _run(rt, trial)
            findings.extend(found)
            if all(finding.level != "✗" for finding in found):
                working.update((trial.prompt.model, name) for name in trial.personas)

    await asyncio.gather(*map(run_in_turn, by_provider.values()))
    return ModelReport(findings, (home.model_of(home.secretary), home.secretary.name) in working)


async def _plan(rt: Runtime) -> list[Trial]:
    async with rt.journal.write() as tx:
        chain = await tx.chains.add(
            Chain(place=OWNER, persona=rt.home.secretary.name, task="doctor", origin="doctor")
        )
    trials: list[Trial] = []
    for model, personas in models_in_use(rt.home).items():
        by_tools: dict[str, dict[str, prompts.Prompt]] = defaultdict(dict)
        for persona in personas:
            prompt = await _chat_prompt(rt, persona, model, chain)
            by_tools[as_json(prompt.tools)][persona.name] = prompt
        for group in by_tools.values():
            longest_first = sorted(group.items(), key=lambda item: -len(item[1].system))
            names = [name for name, _ in longest_first]
            trials.append(Trial(longest_first[0][1], names, chain.id, len(trials) + 1))
    return trials


async def _chat_prompt(rt: Runtime, persona: Persona, model: str, chain: Chain) -> prompts.Prompt:
    """Return what a new chat would be sent. Neither the chat nor its turn is stored."""
    chat = Conversation(persona=persona.name, state=ChatState())
    turn = Turn(conversation=chat.id, chain=chain.id)
    ctx = TurnContext(rt.home, persona, chat, chain, turn, spare=model)
    return await prompts.build(rt, await fitting.fit(rt, ctx))


async def _run(rt: Runtime, trial: Trial) -> list[Diagnosis]:
    prompt = trial.prompt
    about = {"model": prompt.model, "personas": clip(", ".join(sorted(trial.personas)), 120)}
    try:
        await _converse(rt, trial)
    except ModelError as error:
        fault = model_fault(prompt.model, error).phrase
        outcome = Diagnosis("✗", Phrase("live.fault", personas=about["personas"], fault=fault))
    except NoToolCallError as error:
        outcome = Diagnosis("✗", Phrase("live.no_call", said=clip(str(error), 120), **about))
    else:
        outcome = _passed(trial, about["personas"])
    context = await fitting.known_context(rt, prompt.model)
    if not is_local(prompt.model) or (context is None and outcome.level == "✗"):
        return [outcome]
    size = fitting.prompt_tokens(prompt.system, prompt.tools)
    return [outcome, context_finding(prompt.model, context, size)]


def _passed(trial: Trial, personas: str) -> Diagnosis:
    """Return a tick if the model took every tool, and otherwise a warning that names the rest."""
    model, tools = trial.prompt.model, trial.prompt.tools
    if not trial.left_out:
        key = "live.model_ok" if tools else "live.model_ok_without_tools"
        return Diagnosis("✓", Phrase(key, model=model, personas=personas, tools=len(tools)))
    names = clip(", ".join(dict.fromkeys(tool.tool for tool in trial.left_out)), 600)
    reasons = clip("; ".join(dict.fromkeys(tool.reason for tool in trial.left_out)), 600)
    why = Phrase("model.left_out", model=model, tools=names, error=reasons)
    return Diagnosis("!", Phrase("live.fault", personas=personas, fault=why))


async def _converse(rt: Runtime, trial: Trial) -> None:
    """Take a model through one turn. Raise `ModelError` or `NoToolCallError` if it fails."""
    # A back end may keep a session for each window, and no stored window has a negative number.
    user = Message(window=-trial.number, turn=0, role="user")
    assistant = replace(user, role="assistant")
    messages = [replace(user, text=_instruction(trial.prompt.tools))]
    reply = await _ask(rt, trial, messages)
    if not trial.prompt.tools:
        return
    if not reply.uses:  # one miss may be chance
        messages.append(replace(assistant, text=reply.text.strip() or "…", raw=reply.raw))
        messages.append(replace(user, text=INSIST))
        reply = await _ask(rt, trial, messages)
    if not reply.uses:
        raise NoToolCallError(" ".join(reply.text.split()))
    results = [ToolResult(id=use["id"], text=NOT_RUN, failed=False) for use in reply.uses]
    messages.append(replace(assistant, text=reply.text, uses=reply.uses, raw=reply.raw))
    messages.append(replace(user, results=results))
    await _ask(rt, trial, messages)


def _instruction(tools: list[ToolSpec]) -> str:
    names = [tool["name"] for tool in tools]
    for name, arguments in EASY_CALLS.items():
        if name in names:
            return CALL.format(tool=name, arguments=arguments)
    if not names:
        return NO_TOOLS
    return CALL.format(tool=names[0], arguments="any harmless arguments; it will not be run")


async def _ask(rt: Runtime, trial: Trial, messages: list[Message]) -> Reply:
    """Make one model call, billed to the trial's persona whether or not it succeeds."""
    prompt = trial.prompt
    numbered = [replace(message, id=number) for number, message in enumerate(messages, 1)]
    request = Request(prompt.model, prompt.system, prompt.tools, numbered)
    spent: list[Tokens] = []
    try:
        async with asyncio.timeout(STEP_SECONDS):
            reply = await rt.providers.ask(
                rt.home, request, lambda _: None, spent.append, trial.left_out.append
            )
    except TimeoutError:
        raise ModelError("busy", f"no reply in {STEP_SECONDS} s") from None
    finally:
        async with rt.journal.write() as tx:
            for tokens in spent:
                await bill(tx, rt.home, (trial.personas[0], trial.chain, 0), prompt.model, tokens)
    if reply.stop not in ("end", "tools", "pause"):
        raise ModelError(
            "stale" if reply.stop == "full" else "rejected", reply.detail or reply.stop
        )
    return reply
