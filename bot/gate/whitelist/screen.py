"""What holds for any command, understood or not: the owner's denials and the protected paths."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from bot.gate.paths import Bounds, resolve
from bot.gate.verdict import Decision, Ruling
from bot.gate.whitelist.expansion import Expander
from bot.gate.whitelist.syntax import UNMASK, Miss, SimpleCommand, guess
from bot.home.i18n import Phrase
from bot.home.whitelist import Whitelist

RUNS_ANOTHER = re.compile(
    r"""(ba|da|z|k|c|tc|fi|a)?sh | eval | exec | source | \. | command | builtin | env | sudo | doas
      | su | xargs | parallel | find | fd | time | timeout | nice | ionice | nohup | setsid | stdbuf
      | watch | flock | chroot | unshare | nsenter | strace | script | busybox | ssh | tmux | screen
      | at | trap | [gmn]?awk | g?sed | perl | ruby | php | lua | node | deno | Rscript | pwsh
      | osascript | (i?python|pypy)[0-9.]* | if | then | else | elif | while | until | do | [!{]""",
    re.VERBOSE,
)
DEVICES = (os.devnull, "/dev/stdin", "/dev/stdout", "/dev/stderr")
MAX_PATH = 1_000
MAX_PATHS = 2_000
TOO_MANY = Ruling(Decision.ASK, Phrase("whitelist.too_many", limit=MAX_PATHS))


def program_of(words: list[str]) -> str:
    return words[0].rpartition("/")[2]


def nested(command: SimpleCommand) -> list[SimpleCommand]:
    """The commands that may be inside its arguments, as with `sudo` or `bash -c`."""
    if not RUNS_ANOTHER.fullmatch(program_of(command.words)):
        return []
    return guess(" ".join(command.words).translate(UNMASK))


def denials(
    commands: Iterable[SimpleCommand], whitelist: Whitelist, persona: str, *, anywhere: bool
) -> Iterator[Ruling]:
    """Yield a ruling for each command that the owner has denied.

    A denied command's words count in order, with anything between: `git -C x push`.
    """
    denied = [one for section in whitelist.sections(persona) for one in section.deny.commands]
    if not denied:
        return
    for command in commands:
        words = [word.translate(UNMASK) for word in command.words]
        names = [word.rpartition("/")[2] for word in (words if anywhere else words[:1])]
        for text in denied:
            first, *others = shlex.split(text)
            if (name := program_of([first])) in names:
                rest = iter(words[names.index(name) + 1 :])
                if all(word in rest for word in others):
                    reason = Phrase("whitelist.denied", command=text, persona=persona)
                    yield Ruling(Decision.DENY, reason)


class Screen:
    """Looks for protected paths in the commands of one line.

    It takes every word for a path, since nothing says which ones an unknown program writes to.
    """

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._expander = Expander()
        self._seen: set[tuple[Path, str]] = set()
        self._guarded: dict[Path, bool] = {}
        self._parts = 0

    def paths(self, command: SimpleCommand, folder: Path, *, reads: bool) -> Iterator[Ruling]:
        """Yield a ruling for each protected path that a command names.

        With `reads`, a secret or an outside path counts as well as a protected one.
        """
        targets = [target for _, target in command.redirects]
        for word in self._candidates([*command.assignments, *command.words[1:], *targets], folder):
            path = folder / word
            self._parts += 1 + word.count("/") // 4
            if self._parts > MAX_PATHS:
                yield TOO_MANY
                return
            if ruling := self._bounds.protected(path):
                yield ruling
            elif reads and word not in DEVICES and _is_real(path):
                ruling = self._bounds.read(path)
                if ruling.decision is not Decision.ALLOW:
                    yield ruling

    def guessed(self, commands: Iterable[SimpleCommand], folder: Path) -> Iterator[Ruling]:
        """Yield the same rulings for commands that were guessed, not parsed.

        A `cd` may or may not take effect, so both folders are tried.
        """
        current = folder
        for command in commands:
            if self._parts > MAX_PATHS:
                yield TOO_MANY
                return
            words = ["", *map(self._substitute, command.words)]
            for one in {folder, current}:
                yield from self.paths(SimpleCommand(words), one, reads=False)
            if "cd" in words[:-1]:
                self._parts += len(current.parts) + words[-1].count("/")
                current = resolve(current / os.path.expanduser(words[-1]))  # noqa: PTH111

    def _substitute(self, word: str) -> str:
        known = {"HOME": Path.home(), "RETINUE_HOME": self._bounds.home, "PWD": "."}
        return re.sub(r"\$\{?(\w+)\}?", lambda name: str(known.get(name[1], name[0])), word)

    def _candidates(self, words: list[str], folder: Path) -> Iterator[str]:
        for word in words:
            # A path may follow `=` or a short flag, or be quoted inside code.
            parts = re.split(r"^-[A-Za-z](?=[./~])|[=\x08'\"@]", word)
            for part in dict.fromkeys([word, *parts]):
                if 0 < len(part) < MAX_PATH and (folder, part) not in self._seen:
                    self._seen.add((folder, part))
                    if self._may_matter(part, folder):
                        yield from self._expand(part, folder)

    def _may_matter(self, word: str, folder: Path) -> bool:
        """Whether a word could name a protected path.

        Prose in a long here-document is skipped, since a new name in the workspace is no risk.
        """
        if re.search(r"[/~*?{]|\[.+\]|^\.", word) or os.path.lexists(f"{folder}/{word}"):
            return True
        if folder not in self._guarded:
            self._guarded[folder] = bool(self._bounds.protected(folder / "new"))
        return self._guarded[folder]

    def _expand(self, word: str, folder: Path) -> list[str]:
        try:
            return self._expander.words([word], folder)
        except Miss:
            return [os.path.expanduser(word).translate(UNMASK)]  # noqa: PTH111


def _is_real(path: Path) -> bool:
    """Whether a path or its folder exists. Text such as `/api/users` is no path."""
    if os.path.lexists(path):
        return path != Path("/")
    return path.parent != Path("/") and os.path.lexists(path.parent) and " " not in path.name
