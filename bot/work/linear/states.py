"""Which of a team's workflow states stands for each state of the board."""

from bot.home.i18n import Phrase
from bot.home.linear import Linear
from bot.store.rows import Json
from bot.work.linear.client import Misconfigured

USUAL = {
    "todo": ("unstarted", ""),
    "doing": ("started", ""),
    "review": ("started", "review"),
    "done": ("completed", ""),
    "blocked": ("unstarted", "block"),
    "cancelled": ("canceled", ""),
}
"""Without a name in the settings: an open state with this word in it, or the first of the type."""


def choose(settings: Linear, states: list[Json]) -> dict[str, str]:
    """Return the id of the Linear state for each state of the board."""
    if not states:
        raise Misconfigured(Phrase("linear.no_team", team=settings.team))
    states = sorted(states, key=lambda state: state["position"])
    working = [state for state in states if state["type"] in ("backlog", "unstarted", "started")]
    chosen = {}
    for ours, (kind, word) in USUAL.items():
        if name := getattr(settings.states, ours, ""):
            found = [state for state in states if state["name"].lower() == name.lower()]
        else:
            found = [state for state in working if word and word in state["name"].lower()]
            found += [state for state in states if state["type"] == kind]
        if not found:
            names = ", ".join(state["name"] for state in states)
            raise Misconfigured(Phrase("linear.no_state", name=name or kind, names=names))
        chosen[ours] = found[0]["id"]
    return chosen
