"""Asking before a git command that would print a secret which no pathspec can leave out.

The checks go by the command, not by the rule, so they hold whatever whitelist.yaml says.
"""

import os
import re
import subprocess
from pathlib import Path

from bot.gate.verdict import Decision, Ruling
from bot.gate.whitelist.arguments import Arguments
from bot.gate.whitelist.operands import OperandChecker
from bot.gate.whitelist.syntax import Miss
from bot.home import credentials
from bot.home.encoding import clean
from bot.home.i18n import Phrase
from bot.home.secret_files import looks_secret

SECONDS = 5
GIT = (
    "git",
    "--no-pager",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "log.showSignature=false",
    "-c",
    "protocol.allow=never",
    "-c",
    "safe.bareRepository=explicit",
)
NAMES_ONLY = ("--name-only", "-z", "--no-ext-diff", "--no-textconv")
PATCH_FLAGS = {"-p", "-u", "-U", "-W", "--patch", "--unified", "--word-diff", "--color-words"}
PATCH_FLAGS |= {"--check", "--function-context", "--patience", "--histogram", "--minimal"}
SUMMARY_FLAGS = {"--stat", "--shortstat", "--numstat", "--name-only", "--name-status"}
OBJECT_ID = re.compile(r"[0-9a-fA-F]{4,64}(?![\w./-])")


def check(given: Arguments, checker: OperandChecker) -> None:
    """Raise Miss if the command may print a credential or a secret file's content."""
    command = given.label.split()[1:]
    words = [word for word in given.operands if word != "--"]
    if command[:1] == ["config"]:
        _check_settings(checker, _keys_shown(given, words))
    elif command[:1] == ["remote"] and (words or command[1:] == ["get-url"] or given.names):
        _check_settings(checker, r"^(remote\..*url|url\..*insteadof)$")
    elif command == ["stash", "show"] and _prints_patch(given):
        listing = output_of(
            checker, "stash", "show", "--include-untracked", "--no-renames", *NAMES_ONLY, *words
        )
        _check_names(listing)
    elif command == ["log"] and "--follow" in given.names and given.names & PATCH_FLAGS:
        listing = output_of(checker, "log", "--follow", "--format=", *NAMES_ONLY, *given.operands)
        _check_names(listing)
    elif command == ["log"] and "-L" in given.names:  # it follows renames too
        for _, word in (value for value in given.values if value.kind == "REVISION"):
            file = word.rpartition(":")[2]
            _check_names(
                output_of(checker, "log", "--follow", "--format=", *NAMES_ONLY, "--", file)
            )
    elif command in (["show"], ["diff"], ["grep"], ["blame"], ["cat-file"]):
        _check_objects(checker, [word for kind, word in given.values if kind == "REVISION"])


def _prints_patch(given: Arguments) -> bool:
    """Whether `git stash show` prints the patch, as it does with any option but a summary's."""
    is_summary = not given.names or given.names & SUMMARY_FLAGS
    return not is_summary or bool(given.names & PATCH_FLAGS)


def _keys_shown(given: Arguments, words: list[str]) -> str:
    if not words:
        return "."
    return words[0] if "--get-regexp" in given.names else f"^{re.escape(words[0])}$"


def _check_settings(checker: OperandChecker, keys: str) -> None:
    listing = output_of(checker, "config", "--null", "--get-regexp", "--", keys)
    if credentials.in_git_config(listing.replace("\n", "=").replace("\0", "\n")):
        raise _ask("git_credential")


def _check_names(listing: str) -> None:
    for name in listing.split("\0"):
        if looks_secret(Path(name.strip("\n"))):
            raise _ask("secret", path=clean(name.strip("\n")))


def _check_objects(checker: OperandChecker, words: list[str]) -> None:
    """Raise Miss if a hash stands for a secret file or folder, or for one with no known name."""
    for found in filter(None, map(OBJECT_ID.match, words)):
        if output_of(checker, "cat-file", "-t", found[0]).strip() not in ("blob", "tree"):
            continue
        history = ("--all", "--reflog", "-m", "-t", "--format=", f"--find-object={found[0]}")
        names = output_of(checker, "log", *history, "--no-renames", *NAMES_ONLY)
        for entry in output_of(checker, "ls-files", "--stage", "-z", ":/").split("\0"):
            if f" {found[0].lower()}" in entry.partition("\t")[0]:
                names += "\0" + entry.partition("\t")[2]
        if not names.strip("\0\n"):
            raise _ask("git_unknown")
        _check_names(names)


def output_of(checker: OperandChecker, *arguments: str) -> str:
    """What git prints. If it fails, the command that is being judged fails in the same way."""
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
    try:
        done = subprocess.run(
            [*GIT, *arguments],
            cwd=checker.folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise _ask("git_unknown") from None
    except (OSError, ValueError):
        return ""
    return os.fsdecode(done.stdout)


def _ask(reason: str, **values: str) -> Miss:
    return Miss(Ruling(Decision.ASK, Phrase(f"whitelist.{reason}", **values)))
