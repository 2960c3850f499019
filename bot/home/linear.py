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
    doing: str = ""
    review: str = ""
    done: str = ""
    blocked: str = ""


class Linear(Strict):
    team: Annotated[str, Field(min_length=1)]  # its key: the ENG of ENG-12
    users: Annotated[Many[Annotated[str, AfterValidator(_user)]], Field(min_length=1)]
    label: Annotated[str, Field(min_length=1)] = "retinue"
    key_env: Variable = "LINEAR_API_KEY"
    api_url: Url = "https://api.linear.app/graphql"
    poll_seconds: Count = 300
    states: States = States()
