"""Who does a task: whoever its label names, or whoever the secretary's checked plan does."""

from dataclasses import replace

from pydantic import Field, StrictBool

from bot.home.home import Home
from bot.home.persona import fold
from bot.home.text import as_data, clip
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import BoardPlanState
from bot.store.rows import Conversation, Setup
from bot.team import pipelines
from bot.work import answers
from bot.work.board import briefs, dependencies, offers, tasks

MAX_PARTS, MAX_CRITERIA = 8, 10
MAX_EARLIER = 30
BRIEF = """\
[Plan this task for the board; do not do it. Keep it as one part, unless it needs different \
teammates or has pieces that can be checked apart. Give each part acceptance criteria that a \
stranger can check from its report, by reading files or by running a named command.]

{task}

[You can assign to:]
{team}

{earlier}{instruction}"""


class Part(answers.JsonReply):
    title: answers.Text
    brief: answers.Text = Field(description="complete in itself")
    assignee: answers.Text = Field(description="one name from the list")
    criteria: list[answers.Text]
    after: list[int] = Field(
        description="of an earlier part whose result it needs, counting from 1"
    )


class Plan(answers.JsonReply):
    parts: list[Part]
    edits: StrictBool = Field(description="whether the work will change files")
    commands: list[answers.Text] = Field(
        description="a test or build command that the work or its review will run"
    )
    waits_for: list[int] = Field(
        default_factory=list,
        description="of another task on the board, only if this one needs its result",
    )


def named(home: Home, name: str) -> tuple[str, str] | None:
    """Return the assignee and the pipeline, if any, that a name stands for."""
    if persona := home.find(name):
        return persona.name, ""
    pipeline = pipelines.named(home, name)
    return (pipelines.host(home, pipeline, home.secretary.name), pipeline) if pipeline else None


def target(home: Home, labels: list[str]) -> str | None:
    """Return the name that the first label with a route leads to.

    A name from the settings may not exist.
    """
    routes = {fold(k).removeprefix("#"): v for k, v in home.settings.board.labels.items()}
    found = (routes.get(fold(label)) or (named(home, label) and label) for label in labels)
    return next(filter(None, found), None)


async def assign(tx: Tx, home: Home, task: Task, to: tuple[str, str]) -> Task:
    await tasks.note(tx, task, home.say("board.assigned", name=to[1] or to[0]))
    return await tasks.move(tx, task, state="todo", assignee=to[0], pipeline=to[1])


async def begin(tx: Tx, home: Home, task: Task) -> None:
    team = [f"- {name}: {persona.profile.role}" for name, persona in home.personas.items()]
    team += [f"- {name} (a pipeline): {plan.description}" for name, plan in home.pipelines.items()]
    text = BRIEF.format(
        task=await briefs.with_history(tx, task),
        team="\n".join(team),
        earlier=await _earlier(tx, task),
        instruction=Plan.instruction(),
    )
    setup = Setup(tools=[], forget=True, receipt=False)
    worker = await briefs.begin(
        tx, task, home.secretary.name, setup, BoardPlanState(task=task.id, text=text)
    )
    await tasks.move(tx, task, state="doing", worker=worker)


async def _earlier(tx: Tx, task: Task) -> str:
    """List the unfinished tasks that were posted before this one, for the plan to wait for."""
    found = [one for one in await tx.tasks.unfinished() if one.id < task.id and not one.parent]
    lines = "\n".join(f"{one.id}: {one.title}" for one in found[-MAX_EARLIER:])
    return f"[Earlier tasks on the board:]\n{as_data('the board', lines)}\n\n" if found else ""


async def replied(tx: Tx, home: Home, task: Task, planner: Conversation, reply: str) -> None:
    """Apply the planner's reply: assign the task, or split it into parts.

    A BadReplyError says what is wrong with the plan, before anything has changed.
    """
    plan = Plan.read(reply)
    if not 1 <= len(plan.parts) <= MAX_PARTS:
        raise answers.BadReplyError(f"give 1 to {MAX_PARTS} parts")
    routes = [_checked(home, number, part) for number, part in enumerate(plan.parts, 1)]
    added = [] if task.parent else [n for n in plan.waits_for if n not in task.needs]
    try:
        added = await dependencies.checked(tx, added, task)
    except dependencies.CannotWaitError as error:
        raise answers.BadReplyError(f"waits_for: {error.why}") from None
    await tasks.end_work(tx, home, planner.id, "done")
    task = await tasks.move(tx, task, worker=None, needs=[*task.needs, *added])
    if added:
        ids = ", ".join(map(str, task.needs))
        await tasks.note(tx, task, home.say("waiting.starts_after", id=task.id, ids=ids))
    if len(routes) == 1:
        task = await tasks.move(tx, task, criteria=plan.parts[0].criteria)
        work = [await assign(tx, home, task, routes[0])]
    else:
        work = await _split(tx, home, task, plan.parts, routes)
    await offers.ahead(tx, home, task, work, plan.edits, plan.commands)


def _checked(home: Home, number: int, part: Part) -> tuple[str, str]:
    if not 1 <= len(part.criteria) <= MAX_CRITERIA:
        raise answers.BadReplyError(f"part {number} needs 1 to {MAX_CRITERIA} criteria")
    if any(earlier not in range(1, number) for earlier in part.after):
        raise answers.BadReplyError(
            f"part {number} can come only after parts that are listed before it"
        )
    if not (route := named(home, part.assignee)):
        raise answers.BadReplyError(f"part {number}: {clip(part.assignee, 70)} is not on the list")
    return route


async def _split(
    tx: Tx, home: Home, task: Task, planned: list[Part], routes: list[tuple[str, str]]
) -> list[Task]:
    blank = Task(title="", parent=task.id, chain=task.chain, trusted=False, progress=tx.now())
    blank = replace(blank, origin=task.origin, place=task.place, voice=task.voice)
    parts: list[Task] = []
    for part, (assignee, pipeline) in zip(planned, routes, strict=True):
        row = replace(
            blank,
            title=clip(part.title, tasks.TITLE_CHARS),
            body=part.brief,
            assignee=assignee,
            pipeline=pipeline,
            criteria=part.criteria,
            needs=[parts[number - 1].id for number in part.after],
        )
        parts.append(await tx.tasks.add(row))
    listed = "\n".join(f"{p.id} {p.title} ({p.pipeline or p.assignee})" for p in parts)
    await tasks.note(tx, task, home.say("board.split", parts=listed))
    await tasks.move(tx, task, flow=replace(task.flow, parts=[part.id for part in parts]))
    return parts
