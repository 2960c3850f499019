"""`linear` in `config.yaml`."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from bot.home.field_types import Count, Url, Variable
from bot.home.schema import Many, Strict


def _user(user: str) -> str:
    """Validate a user's email address or id.

    Anyone can change their name in Linear, so a name proves nothing.
    """
    user = user.strip().lower()
    if not re.fullmatch(r"[^@\s,]+@[^@\s,]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", user):
        raise ValueError("list Linear users by email address or id, as [a@x.com, b@x.com]")
    return user


class States(Strict):
    """The team's name for each state of the board. One left out is chosen by its type."""

    todo: str = ""
    """The default is the team's first state of the type unstarted."""
    doing: str = ""
    """The default is the team's first state of the type started."""
    review: str = ""
    """The default is an open state with "review" in its name, or else the first started one."""
    done: str = ""
    """The default is the team's first state of the type completed."""
    blocked: str = ""
    """The default is an open state with "block" in its name, or else the first unstarted one."""


class Linear(Strict):
    team: Annotated[str, Field(min_length=1)]
    """The team's key, which is the `ENG` of ENG-12."""
    users: Annotated[Many[Annotated[str, AfterValidator(_user)]], Field(min_length=1)]
    """The email addresses or ids of the Linear users who may give instructions, as an owner
    does."""
    label: Annotated[str, Field(min_length=1)] = "retinue"
    """The label that marks an issue as work for Retinue."""
    key_env: Variable = "LINEAR_API_KEY"
    """The variable in `.env` that holds the API key."""
    api_url: Url = "https://api.linear.app/graphql"
    """The address of Linear's API."""
    poll_seconds: Count = 300
    """How often Linear is asked for changes."""
    states: States = States()
    """The name in Linear of each state of the board."""
