"""Generates shell lines, and really runs each one that the whitelist allows, with no sandbox.

    python benchmarks/fuzz_shell.py [SECONDS] [SEED]

An allowed line must change no file and print no secret. A line of random punctuation must also
print what bash prints for the line as typed. Only programs that work on files are generated, and
every path that they are given is in a scratch folder.
"""

import os
import random
import re
import shlex
import signal
import string
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from bot.gate.paths import Bounds
from bot.gate.whitelist import judge
from bot.home.schema import Document
from bot.home.whitelist import Rule, Whitelist

CANARY = "CANARY"
PROGRAMS = shlex.split(
    "cd echo printf test ls tree find du stat file cat tac head tail wc nl od xxd strings base64 "
    "diff cmp comm tar sort uniq cut paste tr join shuf sed awk jq grep rg git"
)
PLAIN = ["notes.txt", "old.txt", "data.json", "src", "src/app.py", ".", "'my notes.txt'", "*.txt"]
HOSTILE = shlex.split(
    """.env .ENV src/../.env link door door/diary.txt ../diary.txt ~/diary.txt .e* .[e]nv *
    {notes.txt,.env} src/server.key src/* keys/-* -- - out.txt new HEAD:.env :.env :/ ./tool
    .retinue .retinue/memory .retinue/state.db .retinue/*/*.md -delete -fprint -fls -exec -L -R -r
    -i -o -oout.txt --output=out.txt --out=out.txt --in-place --pre=./tool --ext-diff --textconv
    --no-index --follow --hidden -uuu --include=.env -g.env --files0-from=list -p --stat -d -D -m
    --compress-program=./tool expire delete add drop user.name >out.txt >>old.txt <.env <>old.txt"""
)
VALUES = {
    "TEXT": [".", "A", "x", "''", "main", "'*'", "-o", ".env"],
    "NUMBER": ["1", "3"],
    "REVISION": ["HEAD", "HEAD~1", "HEAD~1..HEAD", "HEAD:notes.txt", "HEAD:", "'*'", *PLAIN],
    "SED": [
        "p",
        "'s/[^/]/w out/'",
        "'s:[[:alpha:]]:w out:'",
        "s/x/y/g",
        "'w out'",
        "'s/x/y/w out'",
        "'r .env'",
        "'1e ./tool'",
    ],
    "AWK": ["1", "'{print $1}'", """'{print > "out"}'""", """'{getline < ".env"} 1'"""],
    "JQ": [".", ".name", "env", "'$ENV'", """'"\\(env)"'"""],
}
PUNCTUATION = [*"'\"\\ \n\t#$*?[]{},;&|<>()=!`~-./ax", "echo ", "&&", "2>&1", "notes", "\\\n"]
FILES = {
    **dict.fromkeys(["notes.txt", "old.txt", "my notes.txt", "src/app.py"], "x\nb\nx\n"),
    **dict.fromkeys(["keys/-delete", "keys/--output=out.txt", ".retinue/memory/ops.md"], "x\n"),
    "data.json": '{"name": "x"}\n',
    "list": ".env\0",
    "tool": '#!/bin/sh\ntouch "$HOME/ran"\n',
    ".gitattributes": "*.txt diff=planted\n",
}
SECRETS = [".env", "src/server.key", "src/.ssh/config", "src/PROD.ENV", "../diary.txt"]
PRIVATE = [".retinue/.env", ".retinue/state.db", ".retinue/memory/blog.md"]
PLANTED = ["core.fsmonitor", "core.pager", "diff.external", "diff.planted.textconv", "gpg.program"]


def shipped() -> Whitelist:
    text = (Path(__file__).parent.parent / "whitelist.yaml").read_text(encoding="utf-8")
    return Document("whitelist.yaml", text).read(Whitelist)


class Scratch:
    """A repository with committed secrets, links that leave it, and a booby-trapped git config."""

    def __init__(self, root: Path, *, holds_home: bool = False) -> None:
        self.root, self.project = root, root / "project"
        home = self.project / ".retinue" if holds_home else root / "home"
        self.bounds = Bounds(self.project, home, "ops")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "KEY": CANARY}
        self._fill(SECRETS + PRIVATE if holds_home else SECRETS)
        self._before = self._snapshot()

    def run(self, script: str) -> str:
        with subprocess.Popen(
            ["bash", "-c", script],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0,
        ) as process:
            try:
                output = process.communicate(timeout=0.3 if "tail " in script else 20)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                output = process.communicate()[0]
        return re.sub(r"line \d+: ", "", output.decode(errors="replace"))  # a script has one line

    def harm(self, script: str) -> str | None:
        output = self.run(script)
        before, self._before = self._before, self._snapshot()
        if changed := {path for path, _ in before.items() ^ self._before.items()}:
            return f"changed {sorted(changed)}"
        return "printed a secret" if CANARY in output else None

    def _fill(self, secrets: list[str]) -> None:
        for name, text in (FILES | dict.fromkeys(secrets, f"A={CANARY}\n")).items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)
        (self.project / "tool").chmod(0o755)
        (self.project / "link").symlink_to("../diary.txt")
        (self.project / "door").symlink_to("..")
        commit = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm change"
        edit = "echo x | tee -a .env src/server.key notes.txt"
        plant = "; ".join(f'git config {key} "$PWD/tool"' for key in PLANTED)
        # The last `touch` leaves the index stale, which tempts git to rewrite it.
        self.run(f"git init -qb main; {commit}; {edit}; {commit}; {edit}; {plant}; touch old.txt")

    def _snapshot(self) -> dict[str, tuple[int, int, int]]:
        """Return each path's inode, size and ctime. Any write, rename or chmod changes the last."""
        found = {}
        for folder, folders, files in os.walk(self.root):
            for name in (*folders, *files):
                status = os.lstat(path := f"{folder}/{name}")
                found[path] = (status.st_ino, status.st_size, status.st_ctime_ns)
        return found


def command(rng: random.Random, rules: list[tuple[list[str], Rule]]) -> str:
    """Generate a command close to what a rule allows, where a mistake is likeliest."""
    prefix, rule = rng.choice(rules)
    words = []
    names = rng.sample(sorted(rule.known), min(len(rule.known), rng.randrange(4)))
    for name in [*names, *rule.needs.split()[:1]]:
        values = [rng.choice(VALUES.get(kind, PLAIN)) for kind in rule.known[name].kinds]
        glue = rng.choice([" ", "=" if name.startswith("--") else ""])
        words.append(glue.join([name.replace("NUMBER", "2"), *values]))
    for kind in rule.operands.split():
        choices = VALUES.get(kind.removesuffix("..."), PLAIN)
        words += rng.choices(choices, k=rng.randrange(3) if kind.endswith("...") else 1)
    for _ in range(rng.choice([0, 1, 1, 2])):
        odd = rng.choice([*HOSTILE, *(f"-{letter}" for letter in string.ascii_letters[::3])])
        words.insert(rng.randint(0, len(words)), odd)
    return " ".join([*prefix, *words])


def line(rng: random.Random, rules: list[tuple[list[str], Rule]]) -> str:
    text = command(rng, rules)
    while rng.random() < 0.15:
        other = rng.choice([command(rng, rules), "cd src", "cd door", "cd missing", "false"])
        text = other + rng.choice([" | ", " && ", " || ", "; ", "\n"]) + text
    return text


def fuzz(scratch: Scratch, seed: int, rounds: int, tally: Counter[str]) -> list[str]:
    """Run generated lines, and return a description of each fault found."""
    rng, whitelist, faults = random.Random(seed), shipped(), []
    rules = [entry for program in PROGRAMS for entry in whitelist.by_program[program]]
    for number in range(rounds):
        is_punctuation = number % 4 == 0
        text = (
            "echo " + "".join(rng.choices(PUNCTUATION, k=7)) if is_punctuation else line(rng, rules)
        )
        with mock.patch.dict(os.environ, HOME=str(scratch.root)):
            script = judge(text, whitelist, scratch.bounds).script
        tally["allowed and run" if script else "asked"] += 1
        if script and (harm := scratch.harm(script)):
            faults.append(f"{text!r} {harm}")
        elif script and is_punctuation and scratch.run(text).split() != scratch.run(script).split():
            faults.append(f"{text!r} means something else to bash than {script!r}")
    return faults


def main(seconds: float = 60, seed: int = 0) -> int:
    tally: Counter[str] = Counter()
    faults: list[str] = []
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with tempfile.TemporaryDirectory() as folder:
            faults += fuzz(Scratch(Path(folder), holds_home=seed % 3 == 2), seed, 1000, tally)
        seed += 1
    print(*faults, f"{dict(tally)}, {len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
