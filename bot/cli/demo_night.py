"""The demo's night: a small git project, three tasks, and the scripted persona that does them."""

import hashlib
import shutil
from pathlib import Path

from bot.agent import isolation
from bot.home.home import Home
from bot.models.base import Reply, Request
from bot.store.rows import ToolUse
from bot.tools.copies.git import CopyError, Git

PERSONA = "builder"
PROFILE = """\
---
role: Looks after the shop's website
isolate: true
grants:
  sealed: true
tests: sh test.sh
{schedules}---
Make small, tested changes.
"""
ON_CHANGE = "Tell me what is new on the menu"
WATCH = f"""\
schedules:
  - {{name: Menu changes, when: "* * * * *", watch: cat menu.txt, task: {ON_CHANGE}}}
"""
MENU = "Espresso 2.50\n"
HOURS = "Monday to Saturday, 9 to 5\n"
TESTS = """\
if grep -v ' [0-9.]*$' menu.txt; then echo "That drink has no price."; exit 1; fi
echo "Every drink has a price."
"""
FILES = {"menu.txt": MENU, "hours.txt": HOURS, "test.sh": TESTS}

DISCOUNT = "Announce the opening discount"
DRINK = "Put a flat white on the menu"
SUNDAY = "Add the Sunday hours"
TASKS = (DISCOUNT, DRINK, SUNDAY)
REOPENED = "[The owner comments:]"


def hire(root: Path, *, with_watch: bool) -> None:
    """Add the persona to a home, with its project's files."""
    profile = PROFILE.format(schedules=WATCH if with_watch else "")
    (root / "personas" / f"{PERSONA}.md").write_text(profile, "utf-8")
    project = root / "workspaces" / PERSONA
    project.mkdir(parents=True)
    for name, text in FILES.items():
        (project / name).write_text(text, "utf-8")


async def prepare(home: Home) -> str | None:
    """Make the project a repository. Return why the night cannot be played here, if it cannot."""
    if not shutil.which("git"):
        return "git is not installed."
    project = home.personas[PERSONA].workspace
    git = Git.plain(project)
    try:
        await git.run("init", "--quiet", "--initial-branch=main")
        await git.run("config", "user.name", "Demo")
        await git.run("config", "user.email", "demo@example.invalid")
        await git.run("add", "--all")
        await git.run("commit", "--quiet", "--message", "Open the shop")
    except CopyError as error:
        return home.say(error.why)
    why = await isolation.obstacle(home, project)
    return home.say(why) if why else None


def work(request: Request, label: str) -> Reply:
    """Take the next step of a task. The first try at the menu forgets the price."""
    brief, last = request.messages[0].text, request.messages[-1]
    is_first = len(request.messages) == 1
    if ON_CHANGE in brief:
        return Reply(f"{label} The menu has changed, and I would now say what is new on it.")
    if last.results and request.messages[-2].uses[0]["name"] == "write_file":
        if last.results[0]["failed"]:
            return Reply(f"{label} I left the files alone.")
        return Reply(f"{label} The change is made.")
    task = "" if REOPENED in brief else brief  # its first round may have been merged
    if DISCOUNT in task and is_first:
        question = {"question": "How large is the discount?", "options": ["10%", "20%"]}
        return Reply(uses=[ToolUse(id="ask", name="ask", input=question)], stop="tools")
    if DISCOUNT in task:
        size = "20%" if "20%" in last.text and "10%" not in last.text else "10%"
        path, content = "offer.txt", f"{size} off everything on opening day\n"
    elif SUNDAY in task:
        path, content = "hours.txt", f"{HOURS}Sunday, 10 to 2\n"
    elif DRINK in task:
        path, content = "menu.txt", f"{MENU}Flat white{'' if is_first else ' 3.20'}\n"
    else:
        name = hashlib.sha256(brief.encode()).hexdigest()[:6]  # so that two tasks never clash
        path, content = f"note-{name}.txt", "A real model would have done your task here.\n"
    arguments = {"path": path, "content": content, "why": "The task"}
    use = ToolUse(id=f"write{len(request.messages)}", name="write_file", input=arguments)
    return Reply(uses=[use], stop="tools")
