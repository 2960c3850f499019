"""Grants: command prefixes that the owner allows with any arguments, for a while."""

import re
import shlex
from collections.abc import Iterable

from bot.gate.paths import Bounds
from bot.gate.whitelist.judgement import examine, too_long
from bot.gate.whitelist.screen import RUNS_ANOTHER, program_of
from bot.gate.whitelist.steps import CommandStep, join
from bot.home.whitelist import Whitelist

# These lists only withhold an offer from the owner. Nothing is allowed for being absent from them.
IRREVERSIBLE = re.compile(
    r"""push|publish|unpublish|deploy|release|upload|submit|send|sync|apply|rm|rmi|rmdir|del|delete
       |remove|unlink|shred|trash|rimraf|truncate|clean|distclean|prune|purge|drop|dropdb|destroy
       |wipe|uninstall|down|reset|kill|pkill|killall""",
    re.VERBOSE,
)
NEVER_OFFERED = re.compile(
    r"""dd|mv|curl|wget|nc|ncat|socat|scp|sftp|ftp|rsync|rclone|twine|mail|sendmail|gh|glab|aws|az
       |gcloud|gsutil|kubectl|helm|terraform|vercel|netlify|fly|heroku|wrangler|docker|podman|psql
       |mysql|sqlite3|redis-cli|mongosh|crontab|systemctl|reboot|shutdown|mkfs.*|export|cd|pushd""",
    re.VERBOSE,
)
WITH_SUBCOMMANDS = re.compile(
    r"""git|npm|pnpm|yarn|bun|make|just|task|rake|cargo|go|uv|poetry|pdm|hatch|pipenv|pip3?|bundle
       |gem|composer|gradlew?|mvnw?|dotnet|mix|swift|flutter|apt|apt-get|brew|hugo|rails""",
    re.VERBOSE,
)
TAKES_TARGETS = re.compile(r"make|just|task|rake|gradlew?|mvnw?")
LOCAL_GIT = ("add", "commit", "switch", "merge", "cherry-pick", "revert", "fetch", "pull", "mv")
LAUNCHERS = re.compile(
    r"(python[0-9.]* -m|(uv|poetry|pdm|hatch|pipenv) run|(bundle|npm|pnpm|yarn) (exec|dlx)"
    r"|npx|bunx|uvx)"
)
SCRIPT = re.compile(r"(python[0-9.]*|node|ruby|perl|php|bash|sh) [\w./][\w./-]*\.[a-z]{2,3}")


def offers(line: str, whitelist: Whitelist, bounds: Bounds) -> list[str] | None:
    """The prefixes that would cover this line, or None if any part must be asked every time."""
    prefixes = []
    for step in _grantable(line, whitelist, bounds):
        if not step.rule:
            if not (prefix := _prefix(step.argv)):
                return None
            prefixes.append(shlex.join([*step.assignments, *prefix]))
    return list(dict.fromkeys(prefixes)) or None


def granted(line: str, prefixes: Iterable[str], whitelist: Whitelist, bounds: Bounds) -> str | None:
    """The script to run, if every command is on the whitelist or starts with one of `prefixes`."""
    steps = _grantable(line, whitelist, bounds)
    grants = [words for words in map(_split, prefixes) if words]
    covered = all(step.rule or any(_covers(one, step) for one in grants) for step in steps)
    return script if steps and covered and not too_long(script := join(steps)) else None


def _grantable(line: str, whitelist: Whitelist, bounds: Bounds) -> list[CommandStep]:
    steps, rulings = examine(line, whitelist, bounds)
    plain = all(ruling.grantable for ruling in rulings) and all(step.argv for step in steps)
    return steps if plain else []


def _split(prefix: str) -> list[str]:
    try:
        return shlex.split(prefix)
    except ValueError:
        return []


def _covers(grant: list[str], step: CommandStep) -> bool:
    """Whether a grant covers a command. Granting `make` does not grant `make deploy`."""
    words = [*step.assignments, *step.argv]
    if words[: len(grant)] != grant or len(grant) <= len(step.assignments):
        return False
    return not _has_irreversible_rest(step.argv, len(grant) - len(step.assignments))


def _prefix(argv: list[str]) -> list[str] | None:
    prefix = _shortest_prefix(argv) if argv else None
    if not prefix or any(map(_irreversible, prefix)) or _has_irreversible_rest(argv, len(prefix)):
        return None
    return prefix


def _has_irreversible_rest(argv: list[str], length: int) -> bool:
    """Whether the words after a prefix of this length name something irreversible.

    A build tool takes any number of targets. Elsewhere only the next word can be a verb.
    """
    if argv[0] == "git" and length > 1:
        return False
    rest = argv[length:]
    return any(map(_irreversible, rest if TAKES_TARGETS.fullmatch(program_of(argv)) else rest[:1]))


def _shortest_prefix(argv: list[str]) -> list[str] | None:
    """Return the shortest prefix that says what a command does, or None if none may be offered."""
    program = program_of(argv)
    for length in (2, 1):
        if LAUNCHERS.fullmatch(" ".join([program, *argv[1:length]])):
            inner = _prefix(argv[length:])
            return inner and [*argv[:length], *inner]
    if SCRIPT.fullmatch(" ".join([program, *argv[1:2]])):
        return argv[:2]
    if RUNS_ANOTHER.fullmatch(program) or NEVER_OFFERED.fullmatch(program) or program[:1] == "-":
        return None
    if not WITH_SUBCOMMANDS.fullmatch(program) or argv == ["make"]:
        return argv[:1]
    prefix = argv[: 3 if argv[1:2] == ["run"] else 2]
    if len(prefix) < 2 or prefix[-1].startswith("-"):
        return None
    return None if program == "git" and prefix[1] not in LOCAL_GIT else prefix


def _irreversible(word: str) -> bool:
    """Whether any part of a word is an irreversible verb, as in `deploy:prod` or `./release.sh`.

    The name of a test file does not count.
    """
    parts = re.split(r"[^a-z0-9]+", word.rpartition("/")[2].lower())
    return not {"test", "spec"} & set(parts) and any(map(IRREVERSIBLE.fullmatch, parts))
