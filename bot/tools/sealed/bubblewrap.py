"""A policy as arguments for bubblewrap, on Linux."""

import os
import shutil
from pathlib import Path

from bot.tools.sealed.policy import Access, PathRule, Policy
from bot.tools.sealed.survey import SandboxError


def command(policy: Policy, support: Path) -> list[str]:
    """Return the words that go before a program to seal it. It becomes process 1.

    `support` is shown read-only, and the stand-ins for hidden files are written there.
    """
    words = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--as-pid-1"]
    words += ["--unshare-all", "--cap-drop", "ALL", "--dev", "/dev", "--proc", "/proc"]
    words += ["--dir", "/var/tmp"]
    finally_read_only = []
    mounted = {rule.path: rule for rule in policy.rules}
    for number, rule in enumerate(policy.rules):
        path = str(rule.path)
        _check_mount_point(mounted, rule.path)
        if rule.access is Access.WRITE:
            words += ["--bind", str(rule.source), path]
        elif rule.access is Access.READ:
            words += ["--ro-bind", str(rule.source), path]
        elif rule.source.is_dir():
            words += ["--tmpfs", path]
            finally_read_only += ["--remount-ro", path]
        else:
            stand_in = support / f"hidden-{number}"
            stand_in.write_text(rule.stand_in, "utf-8")
            words += ["--ro-bind", str(stand_in), path]
    for alias in policy.aliases:
        words += _link(policy, mounted, alias)
    words += ["--ro-bind", str(support), str(support), *finally_read_only]
    return [*words, "--chdir", str(policy.project), "--"]


def _link(policy: Policy, mounted: dict[Path, PathRule], alias: Path) -> list[str]:
    """Make another name for the project, unless something has that name already."""
    for rule in policy.rules:
        if rule.path.is_relative_to(alias):
            return []
        if rule.path in alias.parents:
            place = rule.source / alias.relative_to(rule.path)
            if rule.source != policy.temporary or os.path.lexists(place):
                return []
    _check_mount_point(mounted, alias)
    return ["--symlink", str(policy.project), str(alias)]


def _check_mount_point(mounted: dict[Path, PathRule], path: Path) -> None:
    """Refuse a mount point that sealed work has turned into a link, which would be followed."""
    holder = next((mounted[parent] for parent in path.parents if parent in mounted), None)
    if holder and holder.access is Access.WRITE:
        place = holder.source / path.relative_to(holder.path)
        if os.path.realpath(place) != str(place):
            raise SandboxError(f"There is a link on the way to {place}. The owner must delete it.")
