"""Diffs, merges, and what git prints."""

import asyncio
import os
import random
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks.fuzz.harness import noise, sentence, withstands
from bot.agent.commit.proposal import Builder
from bot.agent.commit.repository import Repository
from bot.channels.web.diffs import split
from bot.home import diffs
from bot.home.secret_files import looks_secret
from bot.memory import patch
from bot.snapshots.entries import Change, EntryKind, FileEntry
from bot.snapshots.merge import merge
from bot.tools.copies.git import Git
from bot.tools.copies.repository import BranchRepository
from bot.work.results.evidence import without_secrets


def _edited(rng: random.Random, lines: list[str], pool: list[str]) -> list[str]:
    lines = lines.copy()
    for _ in range(rng.randint(1, 5)):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.randrange(4)] = rng.choices(pool, k=rng.randrange(4))
    return lines


def differences(rng: random.Random) -> None:
    """`git apply` turns the old text into the new, patches replay, and merges lose nothing."""
    pool = [f"{sentence(rng, 2)}\n" for _ in range(rng.choice([2, 20, 300]))] + ["\n", "--- a\n"]
    old = rng.choices(pool, k=rng.choice([0, 3, 30, 400]))
    new = _edited(rng, old, pool)
    hunks = patch.compare(old, new)
    assert patch.replay(old, [patch.pack(hunks)]) == new, (old, new)
    assert patch.replay(new, [patch.pack(patch.inverse(hunks))]) == old, (old, new)
    if old != new:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "f")).write_text("".join(old), "utf-8")
            diff = "".join(diffs.unified(old, new, "a/f", "b/f")).encode()
            subprocess.run(
                Git.plain(file.parent).argv("apply"),
                input=diff,
                cwd=folder,
                check=True,
                capture_output=True,
            )
            assert file.read_text("utf-8") == "".join(new), (old, new)
    top, bottom = ([f"{half} {n}\n" for n in range(8)] for half in ("top", "bottom"))
    new_top, new_bottom = _edited(rng, top, pool), _edited(rng, bottom, pool)
    versions = (top, bottom), (new_top, bottom), (top, new_bottom), (new_top, new_bottom)
    *sides, expected = ("".join([*one, "middle\n", *other]).encode() for one, other in versions)
    assert merge(*sides) == expected, sides


NAMES = [".env", "a.key", "secrets.json", "notes", " b/", "/", " ", '"', "\t", "\n", "é", "\udcff"]


def git_output(rng: random.Random) -> None:
    """Each changed file is listed under its own name, and no secret file's lines are shown."""
    names = {"".join(rng.choices(NAMES, k=rng.randint(1, 3))) for _ in range(4)}
    names = {f"d{n}/{name}" if n else name for n, name in enumerate(sorted(names))}
    files = {
        name: "CANARY\n" if looks_secret(Path(name)) else f"x{noise(rng)!r}\n" * rng.randint(1, 3)
        for name in names
        if all(name.split("/"))
    }
    listed, diff = asyncio.run(_changes(files))
    assert listed == {name: text.count("\n") for name, text in files.items()}, files
    assert "CANARY" not in without_secrets(diff), diff
    added = [row for row in split(diff) if row.look == "add" and row.text.startswith("+")]
    assert len(added) == sum(text.count("\n") for text in files.values()), diff
    withstands(rng, without_secrets, diff, extra=["PRIVATE KEY", "diff --git "])


async def _changes(files: dict[str, str]) -> tuple[dict[str, int | None], str]:
    with tempfile.TemporaryDirectory() as folder:
        git = Git.plain(Path(folder))
        await git.run("init", "--quiet", "--template=")
        empty = await git.text("write-tree")
        for name, text in files.items():
            os.makedirs(Path(folder, name).parent, exist_ok=True)  # noqa: PTH103
            Path(folder, name).write_text(text, "utf-8")
        await git.run("add", "--all")
        tree = await git.text("write-tree")
        repository: Any = SimpleNamespace(git=git)
        changed = await BranchRepository.changed_files(repository, empty, tree)
        diff = await BranchRepository.diff(repository, empty, tree)
    return {file.path: file.added for file in changed}, diff


def commits(rng: random.Random) -> None:
    """A proposed commit holds the task's files under their own names, and none of the owner's."""
    parts = [*NAMES[3:], "*", "[a]", ":(top)", "-", "\\", "!", "#", "\r", "\ufeff", "\ufffd"]
    names = {"".join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(6)}
    names = {name for name in names if all(name.split("/"))}
    files = sorted(name for name in names if not any(n.startswith(f"{name}/") for n in names))
    tracked = [name for name in files if rng.random() < 0.6]
    edited = [name for name in files if rng.random() < 0.6]
    with tempfile.TemporaryDirectory() as top, tempfile.TemporaryDirectory() as scratch:
        changed = asyncio.run(proposed(Path(top).resolve(), Path(scratch), tracked, edited))
    assert changed == [name for name in edited if "\udcff" not in name], (tracked, edited)


async def proposed(top: Path, scratch: Path, tracked: list[str], edited: list[str]) -> list[str]:
    """Return the names that differ in the proposal, after the owner has edited the other files."""

    def write(names: list[str], text: str) -> None:
        for name in names:
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(text)

    git = Git.plain(top)
    await git.run("init", "--quiet", "--template=")
    write(tracked, "old")
    await git.run("add", "--all")
    base = await git.text("write-tree")
    write(tracked, "the owner's")
    write(edited, "new")
    old, new = (FileEntry(EntryKind.FILE, 0o644, text) for text in ("old", "new"))
    changes = {top / n: [Change(n, old if n in tracked else None, new)] for n in edited}
    repository = await Repository.open(top, {"PATH": os.environ["PATH"]})
    proposal = await Builder(repository, base, str.encode, scratch).build(changes)
    listing = git.argv("diff-tree", "-r", "-z", "--name-only", base, proposal.tree)
    printed = subprocess.run(listing, cwd=top, check=True, capture_output=True).stdout
    return sorted(os.fsdecode(printed).split("\0")[:-1])


TARGETS = [differences, git_output, commits]
