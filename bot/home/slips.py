"""What phones, input methods and haste put into a file, named so that the owner can find it."""

import re
from collections.abc import Iterator
from pathlib import Path

ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
UNSEEN = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
CURLY = re.compile("[“”„][^“”„]*[“”]?|[‘’].*[‘’']|[＂＇].*", re.DOTALL)
STRAIGHTEN = 'has curly quotes; use straight ones ("), or put straight ones around it to keep them'
LISTED = re.compile(r"[,，、](?!\d*\})|^[［【]|^[-–—•－]\S.* [-–—•－]|^[-–—•－] ")
"""Text that looks like several items. The comma of a pattern's `{1,3}` is no separator."""
CAUSES = {
    r"^\s*```": "remove the ``` lines around the text",
    r"[\x00-\x08\x0b-\x1f\x7f]": "remove the control character, such as a terminal's colour code",
    r"^[\s-]*[\w.-]+\s*：": "the colon is full-width (：); type : and a space",
    rf"^[ -]*([\w.-]+:?)? *{ODD_SPACE.pattern}": "it has a no-break or full-width space; retype it",
    UNSEEN.pattern: "it has an invisible character; retype the line",
    r"^[ -]*([\w.-]+: *)?\t": "it has a tab; indent with spaces",
    r"^[ -]*[\w.-]+:(?!//)\S": "put a space after the colon",
    r"""(: |- |\[|, )(["'][^"']*[”’][^"']*$)""": "it ends with a curly quote; use a straight one",
}
STRAYS = {
    "": r"(?P<name>config|whitelist|checks)\.(ya?ml(\.txt)?|txt)",
    "personas/": r"(?P<name>.+?)(\.md)?\.(txt|markdown|rtf)",
    "memory/": r"(?P<name>.+?)(\.md)?\.(md|txt|markdown|rtf)",
    "pipelines/": r"(?P<name>.+?)(\.ya?ml)?\.txt",
    "skills/": r"(?P<name>(?!readme).+)\.md",
    "skills/*/": r"skill(\.md)?\.(md|txt)",
}
PROPER = {
    "": "{}.yaml",
    "pipelines/": "{}.yaml",
    "skills/": "{}/SKILL.md",
    "skills/*/": "SKILL.md",
}


def plain(text: str) -> str:
    """An unquoted value, with the spaces that it seems to have."""
    return text if text.isascii() else UNSEEN.sub("", ODD_SPACE.sub(" ", text)).strip()


def in_key(key: str) -> str | None:
    if key != key.strip() or UNSEEN.search(key) or re.match(r"-\s", key):
        return "has a no-break, full-width or invisible space; retype the line"
    return STRAIGHTEN if CURLY.fullmatch(key) else None


def cause(line: str) -> str | None:
    """Why a line that looks right is not."""
    return next((why for shape, why in CAUSES.items() if re.search(shape, line[:500])), None)


def strays(root: Path, *folders: str) -> Iterator[tuple[str, str]]:
    """Each file that is not read only because of its name, and what to do."""
    for folder in folders or STRAYS:
        for path in sorted(root.glob(f"{folder}[!.~#]*")):
            if found := re.fullmatch(STRAYS[folder], path.name, re.IGNORECASE):
                name = found.groupdict().get("name", "")
                proper = PROPER.get(folder, "{}.md").format(name if folder else name.lower())
                if not (target := path.parent / proper).exists():
                    remedy = f"is not read; rename it to {target.relative_to(root)}"
                    yield str(path.relative_to(root)), remedy
