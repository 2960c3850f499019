"""What Undo could not restore in a project, for the card and the sandbox to know beforehand."""

from pathlib import Path
from typing import NamedTuple

from bot.home.encoding import clean
from bot.home.i18n import Phrase
from bot.snapshots import scanner
from bot.snapshots.entries import EntryKind, Unheld

NAMED = 8
PROTECTED = (Unheld.SECRET, Unheld.REPOSITORY)
"""The sandbox keeps these from being changed."""


class Gap(NamedTuple):
    path: str  # within the project
    why: Unheld
    is_folder: bool = False


def gaps(directory: Path, home: Path) -> list[Gap]:
    """List the files and folders whose contents a snapshot would not hold."""
    try:
        entries = scanner.survey(directory.resolve(), home.resolve(), {})
    except OSError:
        return [Gap(".", Unheld.UNREADABLE, is_folder=True)]
    return [
        Gap(path, entry.unheld, entry.kind is EntryKind.FOLDER)
        for path, entry in entries.items()
        if entry.unheld
    ]


def card_notes(directory: Path, home: Path) -> tuple[Phrase, ...]:
    """Return the line that names what sealed work can change and Undo cannot restore, if any."""
    exposed = [gap for gap in gaps(directory, home) if gap.why not in PROTECTED]
    return _naming(exposed)


def standing_notes(directory: Path, home: Path) -> tuple[Phrase, ...]:
    """Return that line for a standing grant, under which only dependency folders are exposed."""
    return _naming([gap for gap in gaps(directory, home) if gap.why is Unheld.DEPENDENCIES])


def _naming(exposed: list[Gap]) -> tuple[Phrase, ...]:
    if not exposed:
        return ()
    exposed.sort(key=lambda gap: gap.why is Unheld.DEPENDENCIES)  # those can be installed again
    names = [shown(gap.path, gap.is_folder) for gap in exposed[:NAMED]]
    if len(exposed) > NAMED:
        names.append(f"+{len(exposed) - NAMED}")
    return (Phrase("receipt.not_covered", files=", ".join(names)),)


def shown(path: str, is_folder: bool = False) -> str:
    """Return a path as text that fits on one line of a message."""
    name = clean(path).replace("\n", "⟨U+000A⟩")
    return f"{name}/" if is_folder else name
