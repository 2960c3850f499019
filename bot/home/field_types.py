"""Kinds of value that several of the owner's files share."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field

OFF = ("off", "no", "false", "never", "none")


def _url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]+\S*", url):
        raise ValueError("write the address with http:// or https:// in front")
    return url.rstrip("/")


def _variable(name: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w*", name):
        raise ValueError("give the name of a variable in .env, such as BLOG_TOKEN, not its value")
    return name


def keyword(value: object) -> str:
    """Normalise a keyword's case and width, and read `no` and its like as `off`."""
    word = unicodedata.normalize("NFKC", str(value)).lower()
    return "off" if word in OFF else word


Url = Annotated[str, AfterValidator(_url)]
Variable = Annotated[str, AfterValidator(_variable)]
Count = Annotated[int, Field(ge=1, le=10**12)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
