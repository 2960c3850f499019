"""The row that starts a pipeline. Its empty script ends at once, and the supervisor takes over."""

from dataclasses import replace

from bot.home.home import Home
from bot.home.persona import fold
from bot.home.words import Phrase
from bot.store.journal import Tx
from bot.store.rows import Chain, Conversation, Json, Letter, Setup
from bot.tools.base import ToolError

KIND, STAGE = "run", "stage"


def blank(pipeline: str, persona: str, request: str) -> Conversation:
    setup = Setup(script=[], forget=True)
    state = {"pipeline": pipeline, "text": request}
    return Conversation(
        persona=persona, kind=KIND, place="", brief=request, setup=setup, state=state
    )


def named(home: Home, typed: str) -> str:
    """The pipeline with this name, however it is capitalised, or nothing."""
    return next((name for name in home.pipelines if fold(name) == fold(typed)), "")


def required(home: Home, typed: str) -> str:
    """`named`, for a tool."""
    if not (name := named(home, typed)):
        raise ToolError(str(unknown(home, typed)))
    return name


def unknown(home: Home, typed: str) -> Phrase:
    return Phrase("pipeline.unknown", name=typed, known=", ".join(home.pipelines) or "–")


def host(home: Home, pipeline: str, asked: str) -> str:
    """Whose workspace and rights a run has: the project that its file names, or else `asked`."""
    plan = home.pipelines.get(pipeline)
    project = home.find(plan.project) if plan else None
    return project.name if project else asked


async def start(
    tx: Tx, chain: Chain, pipeline: str, request: str, state: Json | None = None
) -> Conversation:
    """With `silent` in its state, the run leaves its `result` there and tells nobody."""
    run = blank(pipeline, chain.persona, request)
    return await begin(tx, replace(run, chain=chain.id, state=run.state | (state or {})))


async def begin(tx: Tx, run: Conversation) -> Conversation:
    """A request is the owner's own word, unless the state has `sources`, even empty ones."""
    run = await tx.conversations.add(run)
    letter = Letter(conversation=run.id, chain=run.chain or 0, kind="task", text=run.state["text"])
    await tx.letters.add(letter if "sources" in run.state else replace(letter, kind="owner"))
    return run
