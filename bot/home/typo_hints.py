"""Hints for the typing mistakes that phones, input methods and haste put into a file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
UNSEEN = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
CURLY = re.compile("[“”„][^“”„]*[“”]?|[‘’].*[‘’']|[＂＇].*", re.DOTALL)
STRAIGHTEN = 'has curly quotes; use straight ones ("), or put straight ones around it to keep them'
LISTED = re.compile(r"[,，、](?!\d*\})|^[［【]|^[-–—•－]\S.* [-–—•－]|^[-–—•－] ")
"""Text that looks like several items. The comma of a pattern's `{1,3}` is no separator."""
UNFENCE = "remove the ``` lines around the text"
CAUSES = {
    r"^\s*```": UNFENCE,
    r"^(<{7} |={7}$|>{7} )": "it has git's conflict markers; keep one version, and remove them",
    r"^\s*//": "a comment starts with #, not //",
    r"[\x00-\x08\x0b-\x1f\x7f]": "remove the control character, such as a terminal's colour code",
    r"^[\s-]*[\w.-]+\s*：": "the colon is full-width (：); type : and a space",
    rf"^[ -]*([\w.-]+:?)? *{ODD_SPACE.pattern}": "it has a no-break or full-width space; retype it",
    UNSEEN.pattern: "it has an invisible character; retype the line",
    r"^[ -]*([\w.-]+: *)?\t": "it has a tab; indent with spaces",
    r"^[ -]*[\w.-]+:(?!//)\S": "put a space after the colon",
    r"""(: |- |\[|, )(["'][^"']*[”’][^"']*$)""": "it ends with a curly quote; use a straight one",
}
DOCUMENTS = "te?xt|rtf|docx?|json|toml"
STRAYS = {
    "": r"(?P<name>config|whitelist|checks)\.(ya?ml(\.txt)?|txt)",
    "personas/": rf"(?!readme)((?P<name>.+?)(\.md)?\.({DOCUMENTS}|markdown|mdx|ya?ml)|[^.]+)",
    "memory/": r"(?P<name>.+?)(\.md)?\.(md|txt|markdown|rtf)",
    "pipelines/": rf"(?!readme)((?P<name>.+?)(\.ya?ml)?\.({DOCUMENTS}|md)|[^.]+)",
    "skills/": r"(?P<name>(?!readme).+)\.md",
    "skills/*/": r"skill(\.md)?\.(md|txt)",
}
HOOK_STAGES = ("pre_tool", "post_tool")
SCRIPT = re.compile(r"(?!readme)[^.]+(\.(py|sh|bash|zsh|m?js|ts|rb|pl)(\.txt)?)?", re.IGNORECASE)
"""Hooks may keep data beside them, and one renamed to `.off` or `.bak` is meant not to run."""
PROPER = {
    "": "{}.yaml",
    "pipelines/": "{}.yaml",
    "skills/": "{}/SKILL.md",
    "skills/*/": "SKILL.md",
}


def plain(text: str) -> str:
    """Return an unquoted value with odd spaces made plain, and invisible characters removed."""
    return text if text.isascii() else UNSEEN.sub("", ODD_SPACE.sub(" ", text)).strip()


def in_key(key: str) -> str | None:
    """Describe what is mistyped in a YAML key, or return None."""
    if key != key.strip() or UNSEEN.search(key) or re.match(r"-\s", key):
        return "has a no-break, full-width or invisible space; retype the line"
    return STRAIGHTEN if CURLY.fullmatch(key) else None


def cause(line: str) -> str | None:
    """Explain why a line that looks right is not valid YAML, or return None."""
    return next((why for shape, why in CAUSES.items() if re.search(shape, line[:500])), None)


def ignored_files(root: Path, *folders: str) -> Iterator[tuple[str, str]]:
    """Each file that is not read only because of its name, and what to do."""
    for folder in folders or STRAYS:
        yield from _misnamed(root, folder)
    if not folders:
        yield from _idle_hooks(root)
        yield from _folders_without_skill(root)


def _idle_hooks(root: Path) -> Iterator[tuple[str, str]]:
    for path in sorted([*root.glob("hooks/[!._~#]*"), *root.glob("hooks/*/[!._~#]*")]):
        if path.is_dir() or not SCRIPT.fullmatch(path.name):
            continue
        name, folder = str(path.relative_to(root)), path.parent.name
        if folder not in HOOK_STAGES:
            if folder.lower().startswith(("hooks", "pre", "post")):  # others may hold libraries
                yield name, "is not run; move it to hooks/pre_tool/ or hooks/post_tool/"
        elif not path.exists():
            yield name, "is not run; it is a link to nothing"
        elif path.suffix != ".py" and not os.access(path, os.X_OK):
            yield name, "is not run; make it executable with chmod +x, or end its name in .py"


def _folders_without_skill(root: Path) -> Iterator[tuple[str, str]]:
    for folder in sorted(root.glob("skills/[!._]*/")):
        names = [path.name for path in folder.glob("[!.]*")]
        if names and not any(re.fullmatch(STRAYS["skills/*/"], n, re.IGNORECASE) for n in names):
            yield str(folder.relative_to(root)), "is not read; it has no SKILL.md"


def _misnamed(root: Path, folder: str) -> Iterator[tuple[str, str]]:
    for path in sorted(root.glob(f"{folder}[!.~#]*")):
        found = re.fullmatch(STRAYS[folder], path.name, re.IGNORECASE)
        if found and not path.is_dir():
            name = found.groupdict().get("name") or path.name
            proper = PROPER.get(folder, "{}.md").format(name if folder else name.lower())
            if not (target := path.parent / proper).exists():
                remedy = f"is not read; rename it to {target.relative_to(root)}"
                yield str(path.relative_to(root)), remedy
