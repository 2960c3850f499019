"""A policy as arguments for bubblewrap, on Linux."""

import shutil
from pathlib import Path

from bot.tools.sealed.policy import Access, Policy, Rule
from bot.tools.sealed.survey import SandboxError


def command(policy: Policy, support: Path) -> list[str]:
    """Return the words that go before a program to seal it. It becomes process 1.

    `support` is shown read-only, and the stand-ins for hidden files are written there.
    """
    words = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--as-pid-1"]
    words += ["--unshare-all", "--cap-drop", "ALL", "--dev", "/dev", "--proc", "/proc"]
    words += ["--tmpfs", "/tmp", "--dir", "/var/tmp", "--dir", str(policy.user_home)]
    finally_read_only = []
    for number, rule in enumerate(policy.rules):
        path = str(rule.path)
        _check_mount_point(policy, rule)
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
        if not any(alias.is_relative_to(r.path) or alias in r.path.parents for r in policy.rules):
            words += ["--symlink", str(policy.project), str(alias)]
    words += ["--ro-bind", str(support), str(support), *finally_read_only]
    return [*words, "--chdir", str(policy.project), "--"]


def _check_mount_point(policy: Policy, rule: Rule) -> None:
    """Refuse a mount point in a cache that sealed work turned into a link: it would be followed."""
    if policy.user_home not in rule.path.parents:
        return
    place = policy.caches / rule.path.relative_to(policy.user_home)
    if place.resolve() != place:
        raise SandboxError(f"The project's cache has a link on the way to {place}. Delete it.")
