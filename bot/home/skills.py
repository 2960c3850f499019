"""`skills/NAME/SKILL.md`, in the Agent Skills format."""

from dataclasses import dataclass
from pathlib import Path

from bot.home.persona import split_front_matter
from bot.home.schema import HomeError


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: Path


def parse_skill(root: Path, file: str, text: str) -> Skill:
    """The folder names the skill. Other keys are ignored, so `allowed-tools` grants nothing."""
    head, body = split_front_matter(file, text)
    description = head.data.get("description") if isinstance(head.data, dict) else None
    if not isinstance(description, str) or not description.strip():
        problem = "is missing; say between two --- lines what the skill does and when to use it"
        raise HomeError(head.fault(["description"], problem))
    folder = (root / file).parent
    return Skill(folder.name, " ".join(description.split()), body, folder)
