"""Finding a project's test command, and running it in a sandbox."""

import json
import os
import re
from pathlib import Path

from bot.home.field_types import OFF
from bot.home.home import Home
from bot.tools import process
from bot.tools.sealed.sandboxes import Sandboxes
from bot.tools.workspaces import Workspace

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
MAKE_TARGET = re.compile(r"^test\s*:(?!=)", re.MULTILINE)
NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
PYTEST_FILES = ("pytest.ini", "conftest.py", "tests/conftest.py")
PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
PYTHON_TESTS = (
    "test_*.py",
    "*_test.py",
    "tests/**/test_*.py",
    "test/**/test_*.py",
    "*/tests/**/test_*.py",  # inside the package
    "src/*/tests/**/test_*.py",
)


def command_for(home: Home, project: Path) -> str | None:
    """Return the command that tests a project, or None if it has no tests.

    `project` is the owner's checkout, never a copy, so that a worker cannot choose its own judge.
    """
    for persona in home.personas.values():
        command = persona.profile.tests.strip()
        if command and persona.workspace.resolve() == project.resolve():
            return None if command.lower() in OFF else command
    return detect(project)


def detect(project: Path) -> str | None:
    """Return the test command that a project's own files suggest."""
    if any(MAKE_TARGET.search(_text(project / name)) for name in MAKEFILES):
        return "make test"
    if _has_node_tests(project):
        runners = (runner for lock, runner in NODE_RUNNERS.items() if (project / lock).exists())
        return f"{next(runners, 'npm')} test"
    if (project / "Cargo.toml").exists():
        return "cargo test"
    if (project / "go.mod").exists():
        return "go test ./..."
    return _python_command(project)


async def run(
    sandboxes: Sandboxes, home: Home, chain: int, workspace: Workspace, command: str, marker: str
) -> process.Finished:
    """Run the tests in a chain's sandbox, or raise `SandboxError`.

    A status of None means the time limit. Mask the output's secrets before you store it.
    """
    ran = await sandboxes.run(
        home,
        chain,
        workspace,
        ["bash", "-o", "pipefail", "-c", command],
        seconds=home.settings.isolation.test_seconds,
        env={process.MARKER: marker, "CI": "true"},  # without CI, some runners watch for edits
    )
    return ran.finished


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _has_node_tests(project: Path) -> bool:
    try:
        script = json.loads(_text(project / "package.json"))["scripts"]["test"]
    except (ValueError, KeyError, TypeError):
        return False
    return "no test specified" not in str(script)  # which is what `npm init` writes


def _python_command(project: Path) -> str | None:
    files = sorted(file for pattern in PYTHON_TESTS for file in project.glob(pattern))
    names_pytest = any((project / name).exists() for name in PYTEST_FILES) or any(
        "pytest" in _text(project / name) for name in PYTHON_SETTINGS
    )
    if not files and not names_pytest:
        return None
    pythons = (f"{folder}/bin/python" for folder in (".venv", "venv"))
    python = next((path for path in pythons if os.path.lexists(project / path)), "python3")
    if names_pytest or not all("unittest" in _text(file) for file in files):
        return f"{python} -m pytest -q"
    top = files[0].relative_to(project).parts[0]
    if (project / top).is_dir() and not (project / top / "__init__.py").exists():
        return f"{python} -m unittest discover -s {top}"
    return f"{python} -m unittest discover"
