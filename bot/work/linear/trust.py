"""Who may give work. Anyone in a workspace can edit any issue, so its creator is not enough."""

from bot.home.i18n import Phrase
from bot.home.linear import Linear
from bot.store.rows import Json

RELAYS = (
    *("botActor", "externalUser", "externalUserCreator", "integrationSourceType"),
    *("asksRequester", "syncedWith", "issueImport"),
)
"""Signs that an integration passed on someone else's words, perhaps in a listed user's name."""


def is_by_listed(settings: Linear, thing: Json, role: str) -> bool:
    return _is_listed(settings, thing[role]) and not any(map(thing.get, RELAYS))


def objection(settings: Linear, issue: Json, history: list[Json]) -> Phrase | None:
    """Return why an issue is not trusted, or None if it is.

    Listed users must have written all of it, and one of them must have marked it as work.
    """
    if not is_by_listed(settings, issue, "creator"):
        return Phrase("linear.created")
    for change in history:
        edited = change["toTitle"] or change["updatedDescription"] or change["toTeamId"]
        editors = change["descriptionUpdatedBy"] or []
        if edited and not is_by_listed(settings, change, "actor"):
            return Phrase("linear.edited")
        if not all(_is_listed(settings, user) for user in editors):
            return Phrase("linear.edited")
    if settings.label.lower() not in map(str.lower, labels(settings, issue, history)):
        return Phrase("linear.labelled", label=settings.label)
    return None


def labels(settings: Linear, issue: Json, history: list[Json]) -> list[str]:
    """Return the labels that an issue was created with, or that a listed user was last to add."""
    listed: dict[str, bool] = {}
    for change in sorted(history, key=lambda change: change["createdAt"]):
        added = change["addedLabelIds"] or []
        listed |= dict.fromkeys(added, is_by_listed(settings, change, "actor"))
    return [label["name"] for label in issue["nodes"] if listed.get(label["id"], True)]


def _is_listed(settings: Linear, user: Json | None) -> bool:
    return bool(user and {user["id"].lower(), user["email"].lower()} & {*settings.users})
