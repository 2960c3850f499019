"""The owner's words for things that the journal stores under names of its own."""

from cronsim import CronSim

from bot.home.home import Home
from bot.home.i18n import Phrase, catalogue
from bot.home.text import clip
from bot.store.rows import Call

SUBJECT_CHARS = 400
UNNUMBERED = {"steer.workspace": "work.workspace_held", "steer.behind": "work.behind"}
"""A chat names other work by the number that `/stop` takes. Pages have buttons for that."""


def reworded(phrase: Phrase) -> Phrase:
    """Return what some work is doing, without the numbers of other work or the names of tools."""
    values = {name: _reworded_value(name, value) for name, value in phrase.values.items()}
    return Phrase(UNNUMBERED.get(phrase.key, phrase.key), **values)


def _reworded_value(name: str, value: object) -> object:
    if isinstance(value, Phrase):
        return reworded(value)
    if name in ("action", "about") and isinstance(value, str):
        tool, _, rest = value.partition(" ")
        if f"work.tool_{tool}" in catalogue() and ("_" in tool or rest.startswith("{")):
            action = Phrase(f"work.tool_{tool}")
            return action if rest.startswith("{") else Phrase("work.on", action=action, what=rest)
    return value


def term(home: Home, key: str, otherwise: str = "") -> str:
    """Return the catalogue's words for a key that was built from a stored name, if it has any."""
    return home.say(key) if key in catalogue() else otherwise


def action(home: Home, call: Call) -> str:
    """Say what kind of thing a call did. A tool from outside keeps its own name."""
    return term(home, f"work.tool_{call.tool}", " ".join(call.tool.replace("_", " ").split()))


def subject(call: Call) -> str:
    """Say what a call was about, without its tool's name or the JSON of its arguments."""
    if call.tool == "shell":
        return call.summary
    about = call.summary.removeprefix(f"{call.tool} ")
    about = about.removeprefix(f"{call.tool.removesuffix('_file')} ")
    if (not about or about.startswith("{")) and isinstance(call.input, dict):
        about = " · ".join(value for value in call.input.values() if isinstance(value, str))
    return about if len(about) <= SUBJECT_CHARS else clip(about, SUBJECT_CHARS)


def timetable(home: Home, when: str) -> str:
    """Put a schedule's cron fields in words. Those exist only in English."""
    if home.settings.language != "en" or len(when.split()) != 5:
        return when
    return CronSim(when, home.local(0)).explain()


def clip_lines(text: str, limit: int) -> str:
    """Shorten a text and keep its line breaks, without which its sentences would run together."""
    text = text.strip()
    return text if len(text) <= limit else text[: limit - 1] + "…"
