"""Making a home from the starter files, and adding to it without overwriting anything."""

import re
import shutil
from pathlib import Path

from bot.home import env_file
from bot.home.files import read_text, write_atomically

ENTRIES = ("personas", "memory", "hooks", "skills", "pipelines", "whitelist.yaml", "checks.yaml")

CONFIG = """\
# Retinue's settings. Edits take effect at once; `retinue check` validates them.
owners: []  # Telegram user ids; `retinue init` pairs you
timezone: {zone}
language: en  # or zh-Hant, zh-Hans
model: anthropic/claude-sonnet-5-6
digest:
  at: 9:00
"""

ENV = """\
# Secrets, one NAME=value on each line. The process environment overrides them.
# ANTHROPIC_API_KEY=
# TELEGRAM_BOT_TOKEN=
"""


def source() -> Path:
    """A wheel carries the starter home inside the package. A checkout has it at the top."""
    package = Path(__file__).parents[1]
    return package / "starter" if (package / "starter").is_dir() else package.parent


def furnish(root: Path, zone: str) -> None:
    """Copy the starter files that the home lacks.

    A folder that is there already is left alone, so that deleted starters stay deleted.
    """
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ENTRIES:
        origin, target = source() / name, root / name
        if origin.is_dir() and not any(target.glob("*")):
            ignore = shutil.ignore_patterns("__pycache__", ".*")
            shutil.copytree(origin, target, ignore=ignore, dirs_exist_ok=True)
        elif origin.is_file() and not target.exists():
            shutil.copyfile(origin, target)
    for name, text in {".env": ENV, "config.yaml": CONFIG.format(zone=zone)}.items():
        if not (root / name).exists():
            write_atomically(root / name, text.encode(), 0o600)


def add_secret(root: Path, name: str, value: str) -> None:
    """Set a variable in `.env`."""
    text = env_file.with_variable(read_text(root, ".env"), name, value)
    write_atomically(root / ".env", text.encode(), 0o600)


def set_setting(root: Path, key: str, value: str) -> None:
    """Set a top-level key whose value is on one line, keeping the comments."""
    text = read_text(root, "config.yaml")
    line = re.compile(rf"^{key}[ \t]*:.*?(?=[ \t]+#|$)", re.MULTILINE)
    text, found = line.subn(lambda _: f"{key}: {value}", text, count=1)
    text = text if found else f"{text.rstrip()}\n{key}: {value}\n"
    write_atomically(root / "config.yaml", text.encode())
