"""Making a recursive search or a patch leave out secrets, so that it needs no card."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from bot.gate.paths import resolve, within
from bot.gate.whitelist.arguments import Arguments
from bot.gate.whitelist.operands import OperandChecker, is_dir
from bot.home.secret_files import SECRET_NAMES

FOLLOWS_LINKS = {"-R", "--dereference-recursive"}


def _grep(given: Arguments, checker: OperandChecker) -> None:
    if not given.names & {"-r", "--recursive", *FOLLOWS_LINKS}:
        return
    roots = _roots(given, checker)
    if given.names & FOLLOWS_LINKS:
        for root in roots:
            for link in (Path(entry) for entry in checker.walk(root) if entry.is_symlink()):
                checker.read(link)
                checker.without_home(resolve(link))
    for name in _skipped(roots, checker):
        either_case = re.sub("[a-zA-Z]", lambda c: f"[{c[0].lower()}{c[0].upper()}]", name)
        given.flags += [f"--exclude={either_case}", f"--exclude-dir={either_case}"]


def _rg(given: Arguments, checker: OperandChecker) -> None:
    given.flags += [f"--iglob=!{name}" for name in _skipped(_roots(given, checker), checker)]


def _git(given: Arguments, checker: OperandChecker) -> None:
    command = given.label.split()[1]
    if not within(checker.repository(), checker.bounds.root) and command != "grep":
        given.flags.append("--relative")
    paths = [word for kind, word in given.values if kind == "REVISION"]
    # These forms take no pathspec of ours. git_secrets has checked what they print.
    one_file = "--follow" in given.names and paths and _is_file(checker.folder / paths[-1])
    two_blobs = command == "diff" and len(paths) == 2 and all(_is_blob(p, checker) for p in paths)
    if command == "stash" or one_file or two_blobs:
        return
    if command in ("log", "show") and not _names_paths(given, paths, checker):
        # A pathspec alone would drop merges and the commits that touch only secrets.
        given.flags += ["--full-history", "--sparse"]
    magic = ":(top,exclude,icase,glob)**/"
    given.operands += [magic + name + inside for name in SECRET_NAMES for inside in ("", "/**")]


def _names_paths(given: Arguments, words: list[str], checker: OperandChecker) -> bool:
    named = any("*" in word or os.path.lexists(checker.folder / word) for word in words)
    return named or "--" in given.operands


def _is_blob(word: str, checker: OperandChecker) -> bool:
    found = re.fullmatch(r"[\w/.~^-]+:(.+)", word)
    return found is not None and _is_file(checker.repository() / found[1])


def _is_file(path: Path) -> bool:
    return os.path.lexists(path) and not is_dir(path)


def _roots(given: Arguments, checker: OperandChecker) -> list[Path]:
    named = [checker.folder / word for kind, word in given.values if kind == "TREE"]
    return [resolve(path) for path in named or [checker.folder] if is_dir(path)]


def _skipped(roots: list[Path], checker: OperandChecker) -> list[str]:
    """Names to leave out. The last pattern wins in grep and rg, so ours go after the caller's."""
    if not roots:
        return []
    home, names = checker.bounds.real_home, []
    for path in checker.bounds.hidden():
        for root in (root for root in roots if within(path, root)):
            whole_home = within(path, home) and within(home.parent, root)
            names.append(re.sub(r"[^\w.-]", "?", home.name if whole_home else path.name))
    # A remote's address in .git/config may hold a token. Search there only if asked to, and safe.
    skipped = [*SECRET_NAMES, *dict.fromkeys(names)]
    if not any(".git" in root.parts for root in roots):
        return [*skipped, ".git"]
    for root in roots:
        checker.whole(str(root))
    return skipped


SKIPS: dict[str, Callable[[Arguments, OperandChecker], None]] = {
    "grep": _grep,
    "rg": _rg,
    "git": _git,
}
