"""Finding what would go wrong if some of the home's files were changed."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from bot.home.home import Home
from bot.home.loader import Loader
from bot.home.schema import Fault, HomeError
from bot.home.secrets import not_set


def check(loader: Loader, drafts: Mapping[Path, str]) -> Home:
    """Return the home as it would be with these texts. Raise HomeError if they break it.

    `drafts` has each file's new text, by its resolved path. A fault that the home has already is
    not held against them, unless a changed file would still be unreadable.
    """
    before, after = loader.preview({}), loader.preview(drafts)
    known = {_without_line(fault) for fault in before.home.faults}
    faults = [
        fault
        for fault in after.home.faults
        if _without_line(fault) not in known or fault.file in after.rejected_drafts
    ]
    faults += _lockouts(before.home, after.home)
    if faults:
        raise HomeError(*faults)
    return after.home


def _without_line(fault: Fault) -> tuple[str, str, str]:
    return fault.file, fault.field, fault.problem


def _lockouts(before: Home, after: Home) -> Iterator[Fault]:
    """Yield the valid changes after which the owner could not ask for them to be undone."""
    if before.settings.owners and not after.settings.owners:
        yield Fault("config.yaml", 1, "owners", "would be empty, so nobody would be heard")
    already_missing = _missing_keys(before)
    for key, model in _missing_keys(after).items():
        if key not in already_missing:
            yield Fault(".env", 1, model, not_set(key))


def _missing_keys(home: Home) -> dict[str, str]:
    """Return each unset key that a persona's model needs, with that model."""
    missing = {}
    for persona in home.personas.values():
        model = home.model_of(persona)
        key = home.settings.providers.of(model).key_env
        if key and key not in home.secrets:
            missing[key] = model
    return missing
