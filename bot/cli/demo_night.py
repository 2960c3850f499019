"""The demo's night: a small git project, three tasks, and the scripted persona that does them."""

import json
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
grants: {sealed: true}
tests: sh test.sh
---
Make small, tested changes.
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


def hire(root: Path) -> None:
    """Add the persona to a home, with its project's files."""
    (root / "personas" / f"{PERSONA}.md").write_text(PROFILE, "utf-8")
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
    if last.results:
        return Reply(f"{label} The change is made.")
    if DISCOUNT in brief:
        question = {"question": "How large is the discount?", "options": ["10%", "20%"]}
        return Reply(uses=[ToolUse(id="ask", name="ask", input=question)], stop="tools")
    if SUNDAY in brief:
        path, content = "hours.txt", f"{HOURS}Sunday, 10 to 2\n"
    elif len(request.messages) == 1:
        path, content = "menu.txt", f"{MENU}Flat white\n"
    else:
        path, content = "menu.txt", f"{MENU}Flat white 3.20\n"
    arguments = {"path": path, "content": content, "why": "The task"}
    use = ToolUse(id=f"write{len(request.messages)}", name="write_file", input=arguments)
    return Reply(uses=[use], stop="tools")


def evaluate(label: str) -> Reply:
    finding = {"number": 1, "result": "met", "evidence": f"{label} The diff adds that line."}
    return Reply(json.dumps({"criteria": [finding]}))
