"""Filling `{{INPUT}}` into a stage's calls: with the whole, exact value, or not at all."""

import re
import shlex
from functools import partial
from pathlib import PurePath
from typing import Any

from bot.home.i18n import CannotStartError, Phrase
from bot.home.output_schema import PLACEHOLDER, lookup, written
from bot.home.pipeline import SETTINGS, WHEN, Pipeline
from bot.home.pipeline_lint import without_continuations
from bot.store.rows import Json
from bot.tools.display import MASK
from bot.work.pipeline.run import Run

OPTION = re.compile(r"--?[^\W\d]")
PRINTING_OPTION = re.compile(r"-[neEv]+")
OPEN_EXPANSION = re.compile(r"\$\w+\Z|\{")
"""A variable's name or a list in braces, of which even a plain word could become a part."""
SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "su"}
RUN_THEIR_WORDS = {"eval", "ssh", "watch"}


def arguments(run: Run, tool: str, given: Json) -> Json:
    """Return a call's arguments with their placeholders filled.

    `CannotStartError` names a value that cannot be used.
    """
    filled = {}
    for key, template in given.items():
        if (tool, key) == ("shell", "command") and isinstance(template, str):
            filled[key] = PLACEHOLDER.sub(partial(_as_word, run), template)
        elif (tool, key) == ("write_file", "content") and isinstance(template, str):
            filled[key] = PLACEHOLDER.sub(partial(_as_content, run), template)
        else:
            filled[key] = _filled(run, template)
    return filled


def text(run: Run, template: str) -> str:
    """Return a text with its placeholders filled."""
    return PLACEHOLDER.sub(lambda found: without_last_newline(_value(run, found[1])), template)


def unusable(ref: str, why: str) -> Phrase:
    return Phrase("pipeline.unusable", ref=ref, why=Phrase(f"pipeline.value_{why}"))


def without_last_newline(text: str) -> str:
    """Remove one line break from the end of a text.

    Commands end their output with a line break, which is no part of a date or a name.
    """
    return text.removesuffix("\r\n") if text.endswith("\r\n") else text.removesuffix("\n")


def is_tested(plan: Pipeline, name: str) -> bool:
    """Whether a condition or a check looks at this stage's output."""
    refs: list[str] = []
    for stage in plan.stages:
        conditions = [stage.when, *(back.when for back in stage.back)]
        conditions += [call.get(WHEN) for call in stage.calls]
        for check in stage.checks:
            refs.append(check.of or stage.name)
            conditions += check.limits
        for condition in filter(None, conditions):
            refs += plan.condition(condition).refs
    return any(ref.partition(".")[0] == name for ref in refs)


def _filled(run: Run, template: Any) -> Any:
    if isinstance(template, list):
        return [_filled(run, item) for item in template]
    if isinstance(template, dict):
        return {key: _filled(run, item) for key, item in template.items()}
    if not isinstance(template, str):
        return template
    return text(run, template)


def _as_content(run: Run, found: re.Match[str]) -> str:
    """Return a value as a file's content. One that ends the file keeps its last line break."""
    value = _value(run, found[1])
    return value if found.end() == len(found.string) else without_last_newline(value)


def _as_word(run: Run, found: re.Match[str]) -> str:
    """Return a value as one literal word of a command.

    Settings are the owner's, so they may be options.
    """
    ref, lead = found[1], without_continuations(found.string[: found.start()])
    value = without_last_newline(_value(run, ref))
    word = shlex.quote(value)
    if ref.partition(".")[0] != SETTINGS:
        before = _words_of_last_command(lead)
        if word != value and _runs_as_code(before):
            raise CannotStartError(unusable(ref, "code"))
        if lead[-1:].isspace() and _taken_for_option(value, before):
            raise CannotStartError(unusable(ref, "option"))
    outside = PLACEHOLDER.sub("x", lead)
    return f"'{word}'" if word == value and OPEN_EXPANSION.search(outside) else word


def _value(run: Run, ref: str) -> str:
    if exact := run.exact(ref):
        if flaw := exact.get("flaw"):
            raise CannotStartError(unusable(ref, flaw))
        if not exact["text"] and exact.get("errors"):
            raise CannotStartError(unusable(ref, "only_errors"))
        whole = exact["text"]
    elif (value := lookup(run.values, ref)) is None:
        raise CannotStartError(unusable(ref, "skipped"))
    else:
        whole = "" if value == [] else written(value)
    if MASK.search(whole):
        raise CannotStartError(unusable(ref, "masked"))
    return whole


def _words_of_last_command(lead: str) -> list[str]:
    """Return the words so far of a line's last command. Its quotes are all closed."""
    lexer = shlex.shlex(lead.replace("\n", " ; "), None, True, ";&|()")
    lexer.whitespace_split = True
    words: list[str] = []
    for word in lexer:
        is_separator = bool(word) and not word.strip(";&|()")
        words = [] if is_separator else [*words, word]
    return words


def _runs_as_code(before: list[str]) -> bool:
    """Whether the next word is read by a shell a second time, which undoes its quoting."""
    programs = {PurePath(word).name for word in before}
    after_dash_c = bool(before) and re.fullmatch(r"-[a-z]*c", before[-1]) is not None
    return bool(programs & RUN_THEIR_WORDS) or (after_dash_c and bool(programs & SHELLS))


def _taken_for_option(value: str, before: list[str]) -> bool:
    if "--" in before:
        return False
    if before[:1] in (["echo"], ["printf"]):
        return len(before) == 1 and PRINTING_OPTION.fullmatch(value) is not None
    return OPTION.match(value) is not None
