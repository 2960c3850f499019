"""Everyday git on metadata that cannot be written.

Restoring a file needs to write the index, so a `git` on the sandbox's `PATH` gives each protected
repository a private index and object folder. That is a convenience: the mounts do the protecting.
"""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from bot.home import credentials
from bot.tools.sealed.survey import listing, read_settings

WRAPPER = r"""#!/bin/sh
git=@GIT@

# Print the subcommand, then the metadata folder that the options before it select.
locate() {
    left=$# command= is_value=
    while [ "$left" -gt 0 ]; do
        word=$1; shift; left=$((left - 1))
        [ -n "$command" ] && continue
        case $is_value$word in
            -C|-c|--git-dir|--work-tree|--namespace) is_value=value ;;
            value*|-[pP]|--no-*|--*=*|--bare|--paginate|--*-pathspecs) is_value= ;;
            *) command=$word; continue ;;
        esac
        set -- "$@" "$word"
    done
    echo "$command"
    "$git" "$@" rev-parse --absolute-git-dir 2>/dev/null
}

refuse() {
    echo "git $command: this repository's history and branches are read-only in the sandbox." \
        "status, diff, log, show, add and restore work. Leave your changes in the files." \
        "For an earlier version, use git show HEAD:FILE." >&2
    exit 1
}

# Whether the arguments name files, so that checkout leaves HEAD where it is.
names_files() {
    for word; do
        case $word in -b|-B|--orphan|--detach) return 1 ;; --) return 0 ;; esac
    done
    ! "$git" --git-dir="$metadata" rev-parse -q --verify "$word^{commit}" >/dev/null &&
        [ "$word" != - ] && [ -z "$("$git" --git-dir="$metadata" branch -rl "*/$word")" ]
}

{ read -r command; IFS= read -r metadata; } <<END
$(locate "$@")
END
if [ -z "$metadata" ] || [ -w "$metadata" ] || [ -n "$GIT_INDEX_FILE" ]; then
    exec "$git" "$@"
fi
case $command in
    init|clone) exec "$git" "$@" ;;
    commit|switch|merge|rebase|pull|cherry-pick|revert|am|stash) refuse ;;
    checkout) names_files "$@" || refuse ;;
    reset) case " $* " in *" --hard "*|*" --merge "*|*" --keep "*) refuse ;; esac ;;
esac

private=${TMPDIR:-/tmp}/.git-indexes$metadata
common=$metadata
[ -f "$metadata/commondir" ] && common=$metadata/$(cat "$metadata/commondir")
export GIT_INDEX_FILE="$private/index" GIT_OBJECT_DIRECTORY="$private/objects"
if [ ! -d "$private/objects/info" ]; then
    mkdir -p "$private/objects/info"
    echo "$common/objects" > "$private/objects/info/alternates"
fi
if [ -f "$metadata/index" ] && ! cmp -s "$metadata/index" "$private/original"; then
    cp -p "$metadata/index" "$private/index"
    cp "$metadata/index" "$private/original"
    # A hidden file is not a change.
    for hidden in @HIDDEN@; do
        (cd "${hidden%/*}" && [ "$("$git" rev-parse --absolute-git-dir)" = "$metadata" ] &&
            "$git" --literal-pathspecs ls-files -z -- "${hidden##*/}" |
            "$git" update-index -z --skip-worktree --stdin) 2>/dev/null
    done
fi
exec "$git" -c core.splitIndex=false -c core.fsmonitor=false "$@"
"""


def wrapper(git: str, hidden: Iterable[Path]) -> str:
    """Return the script that stands in for the program `git`."""
    values = {"GIT": shlex.quote(git), "HIDDEN": shlex.join(map(str, hidden))}
    return re.sub("@(GIT|HIDDEN)@", lambda found: values[found[1]], WRAPPER)


def metadata_of(dot_git: Path) -> list[Path]:
    """Return the folders that a `.git` stands for. A worktree's or submodule's is a pointer."""
    if dot_git.is_dir():
        return [dot_git]
    pointer = read_settings(dot_git).removeprefix("gitdir:").strip()
    own = (dot_git.parent / pointer).resolve()
    if not pointer or not (own / "HEAD").is_file():
        return []
    common = (own / read_settings(own / "commondir").strip()).resolve()
    return list(dict.fromkeys([common, own])) if (common / "objects").is_dir() else []


def outer_repository(directory: Path, home: Path) -> Path | None:
    """Return the top of the repository that a directory is only a subfolder of.

    One that holds Retinue's home or the owner's does not count, since it is no project.
    """
    for folder in (directory, *directory.parents):
        if any((one / "HEAD").is_file() for one in metadata_of(folder / ".git")):
            is_private = any(one.is_relative_to(folder) for one in (home, Path.home().resolve()))
            return None if folder == directory or is_private else folder
    return None


def private_files(metadata: Path) -> dict[Path, str]:
    """Return the credentials and sockets in git metadata, each with the text to show instead."""
    found = {}
    for entry in listing(metadata):
        path = Path(entry.path)
        if entry.name in ("config", "config.worktree", "FETCH_HEAD"):
            text = read_settings(path)
            if credentials.in_git_config(text):
                found[path] = credentials.mask(text, credentials.LIKELY, "hidden")
        elif "credentials" in entry.name or not (entry.is_file() or entry.is_dir()):
            found[path] = ""
        elif entry.is_dir(follow_symlinks=False) and entry.name not in ("objects", "refs", "lfs"):
            found |= private_files(path)
    return {path: text for path, text in found.items() if not path.is_symlink()}
