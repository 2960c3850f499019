"""Who may give work. Anyone in a workspace can edit any issue, so its creator is not enough."""

from collections.abc import Iterable

from bot.home.linear import Linear
from bot.home.words import Phrase
from bot.store.rows import Json

RELAYS = (
    *("botActor", "externalUser", "externalUserCreator", "integrationSourceType"),
    *("asksRequester", "syncedWith", "issueImport"),
)
"""Signs that an integration passed on someone else's words, perhaps in a listed user's name."""


def is_by_listed(settings: Linear, thing: Json, role: str) -> bool:
    return _is_listed(settings, thing[role]) and not any(map(thing.get, RELAYS))


def objection(settings: Linear, issue: Json, history: Iterable[Json]) -> Phrase | None:
    """Listed users must have written all of it, and been the last to add each of its labels."""
    if not is_by_listed(settings, issue, "creator"):
        return Phrase("linear.created")
    labelled: dict[str, bool] = {}
    for change in sorted(history, key=lambda change: change["createdAt"]):
        listed = is_by_listed(settings, change, "actor")
        edited = change["toTitle"] or change["updatedDescription"] or change["toTeamId"]
        editors = change["descriptionUpdatedBy"] or []
        if (edited and not listed) or not all(_is_listed(settings, user) for user in editors):
            return Phrase("linear.edited")
        labelled |= dict.fromkeys(change["addedLabelIds"] or [], listed)
    for label in issue["nodes"]:
        if not labelled.get(label["id"], True):
            return Phrase("linear.labelled", label=label["name"])
    return None


def _is_listed(settings: Linear, user: Json | None) -> bool:
    return bool(user and {user["id"].lower(), user["email"].lower()} & {*settings.users})
