"""Changing the values under `settings` in a pipeline's file, and nothing else in it."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from ruamel.yaml import YAML

from bot.home.pipeline import SETTINGS

ANCHOR = re.compile(r"&\S+")


class Edit(NamedTuple):
    old: str
    new: str


def edit(text: str, values: Mapping[str, str]) -> Edit:
    """Return the edit that sets these settings, each on one line. Comments and anchors stay.

    The text is a valid pipeline. Raise KeyError for a setting that it does not spell out.
    """
    top = {
        key.value: (key, value) for key, value in YAML(typ="safe", pure=True).compose(text).value
    }
    heading, section = top[SETTINGS]
    written = {key.value: (key, value) for key, value in section.value}
    start = position = heading.start_mark.index
    pieces = []
    for name in sorted(values, key=lambda name: written[name][0].start_mark.index):
        key, node = written[name]
        if node.start_mark.index < key.end_mark.index:  # an alias, whose value stands elsewhere
            raise KeyError(name)
        typed = text[node.start_mark.index : node.end_mark.index]
        anchor = ANCHOR.match(typed)
        quoted = json.dumps(" ".join(values[name].split()), ensure_ascii=False)
        pieces += [
            text[position : node.start_mark.index],
            f"{anchor[0]} {quoted}" if anchor else quoted,
            typed[len(typed.rstrip()) :],  # a block's value ends with its line break
        ]
        position = node.end_mark.index
    return Edit(text[start:position], "".join(pieces))
