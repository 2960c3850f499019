"""Turning Traditional Chinese into Simplified, so that a word matches in either script."""

from collections.abc import Callable
from functools import cache


def simplified(text: str) -> str:
    return _converter()(text)


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("tw2s").convert
    return convert
