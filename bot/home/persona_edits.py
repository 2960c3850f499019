"""Changing one setting in a persona's file."""

import io
from pathlib import Path

from ruamel.yaml import YAML

from bot.home.files import read_text, write_atomically
from bot.home.persona import Persona, parse_persona


def write_setting(root: Path, persona: Persona, keys: list[str], value: bool) -> None:
    """Change a setting on disk. If the file would not be valid, raise and leave it as it is."""
    file = persona.document.file
    text = with_setting(read_text(root, file), keys, value)
    parse_persona(root, file, text)
    write_atomically(root / file, text.encode())


def with_setting(text: str, keys: list[str], value: bool) -> str:
    """Return a persona's file with one setting changed. Its comments and its creed are kept."""
    lines = text.lstrip().splitlines(keepends=True)
    fences = [number for number, line in enumerate(lines) if line.rstrip() in ("---", "...")]
    head, creed = "", text
    if len(fences) > 1 and fences[0] == 0:
        head, creed = "".join(lines[1 : fences[1]]), "".join(lines[fences[1] + 1 :])
    yaml, written = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    settings = yaml.load(head)
    if settings is None:  # it is empty, or all comments
        settings = {}
        written.write(head)
    section = settings
    for key in keys[:-1]:
        if not section.get(key):
            section[key] = {}
        section = section[key]
    section[keys[-1]] = value
    yaml.dump(settings, written)
    return f"---\n{written.getvalue()}---\n{creed}"
