"""A policy as a profile for `sandbox-exec`, on macOS. It has not been run there."""

from collections.abc import Sequence
from pathlib import Path

from bot.tools.sealed.policy import Access, PathRule, Policy
from bot.tools.sealed.survey import SandboxError

PROGRAM = "/usr/bin/sandbox-exec"

# Apple Events and `lsopen` are left out because they start unconfined programs, and the keychain
# and `trustd` because they hold secrets or reach the network.
BASE = """\
(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-shm ipc-posix-sem)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-read-metadata (literal "/etc") (literal "/tmp") (literal "/var") (literal "/dev")
  (literal "/dev/stdin") (literal "/dev/stdout") (literal "/dev/stderr"))"""


def command(policy: Policy, support: Path, ports: Sequence[int]) -> list[str]:
    """Return the words that go before a program to seal it."""
    return [PROGRAM, "-p", profile(policy, support, ports)]


def profile(policy: Policy, support: Path, ports: Sequence[int]) -> str:
    """Render a policy. The last rule that matches wins, as in the policy itself.

    Nothing can be mounted, so each rule applies to its source. Loopback is the machine's own, so
    only `ports` are open.
    """
    if policy.project != policy.directory:
        raise SandboxError("macOS cannot show a copy of a project at the project's own path.")
    temporary = policy.temporary
    rules = sorted([*policy.rules, PathRule(Access.READ, support, support)], key=lambda r: r.source)
    shown = [rule for rule in rules if rule.access is not Access.HIDDEN]
    ways = {up for rule in shown for up in (*rule.source.parents, rule.path, *rule.path.parents)}
    lines = [BASE, *map(_render, rules)]
    lines += [f"(allow file-read-metadata (literal {_quote(path)}))" for path in sorted(ways)]
    # A rule goes by path, so moving a folder would take what it holds out from under the rule.
    fixed = {up for rule in policy.in_project for up in (rule.source, *rule.source.parents)}
    lines += [f"(deny file-write-unlink (literal {_quote(path)}))" for path in sorted(fixed)]
    for port in ports:
        lines.append(f'(allow network-bind network-inbound (local ip "localhost:{port}"))')
        lines.append(f'(allow network-outbound (remote ip "localhost:{port}"))')
    lines.append("(allow system-socket (socket-domain AF_UNIX))")
    lines.append(f"(allow network-bind (local unix-socket (subpath {_quote(temporary)})))")
    for folder in (support, temporary):
        lines.append(f"(allow network-outbound (remote unix-socket (subpath {_quote(folder)})))")
    return "\n".join(lines)


def _render(rule: PathRule) -> str:
    where = f"(subpath {_quote(rule.source)})"
    if rule.access is Access.WRITE:
        return f"(allow file-read* file-write* {where})"
    if rule.access is Access.READ:
        return f"(allow file-read* {where})\n(deny file-write* {where})"
    return f"(deny file-read* file-write* {where})"


def _quote(path: Path) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
