"""`retinue service`: the service and its watchdog, as two independent units."""

import getpass
import hashlib
import os
import plistlib
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from cyclopts import App

from bot.app import load
from bot.cli.common import Refusal, existing_home, path_in
from bot.home import terminal
from bot.home.files import write_atomically
from bot.home.home import STATE
from bot.store import locks
from bot.tools.environment import for_service_unit

service = App(name="service", help="Keep the team running, with systemd or launchd.")

UNLOAD_SECONDS = 30.0
"""launchd kills a job that has not ended 20 seconds after being asked to."""
POLL_SECONDS = 0.1

UNIT = """\
[Unit]
Description=Retinue {job}
StartLimitIntervalSec=0

[Service]
ExecStart={command}
{variables}
Restart=always
RestartSec=5
TimeoutStopSec=20

[Install]
WantedBy=default.target
"""


@dataclass(frozen=True)
class Unit:
    root: Path
    job: str

    @property
    def name(self) -> str:
        """The unit's name. A home other than the usual one gets a suffix of its own."""
        usual = self.root == Path("~/.retinue").expanduser().resolve()
        suffix = "" if usual else "-" + hashlib.sha256(os.fsencode(self.root)).hexdigest()[:6]
        base = "retinue-watchdog" if self.job == "watchdog" else "retinue"
        return base + suffix

    @property
    def argv(self) -> list[str]:
        return [sys.executable, "-P", "-m", "bot", self.job, "--home", str(self.root)]


class Systemd:
    def file(self, unit: Unit) -> Path:
        config = path_in("XDG_CONFIG_HOME", "~/.config")
        return config / "systemd" / "user" / f"{unit.name}.service"

    def text(self, unit: Unit) -> bytes:
        command = " ".join(_quoted(word).replace("$", "$$") for word in unit.argv)
        variables = "\n".join(
            f"Environment={_quoted(f'{name}={value}')}"
            for name, value in for_service_unit().items()
        )
        return UNIT.format(job=unit.job, command=command, variables=variables).encode()

    def start(self, unit: Unit) -> None:
        for words in (["daemon-reload"], ["enable", unit.name], ["restart", unit.name]):
            _run_or_refuse("systemctl", "--user", *words)

    def stop(self, unit: Unit) -> None:
        _run_or_refuse("systemctl", "--user", "disable", "--now", unit.name)

    def running(self, unit: Unit) -> bool:
        return _run("systemctl", "--user", "is-active", unit.name).returncode == 0

    def outlast_logout(self) -> None:
        if _run("loginctl", "enable-linger").returncode:
            user = getpass.getuser()
            print(f"To keep it running after you log out: sudo loginctl enable-linger {user}")


class Launchd:
    def file(self, unit: Unit) -> Path:
        return Path(f"~/Library/LaunchAgents/{unit.name}.plist").expanduser()

    def text(self, unit: Unit) -> bytes:
        agent = {"Label": unit.name, "ProgramArguments": unit.argv}
        environment = {"EnvironmentVariables": for_service_unit()}
        return plistlib.dumps(agent | environment | {"KeepAlive": True, "RunAtLoad": True})

    def start(self, unit: Unit) -> None:
        self.stop(unit)
        _run_or_refuse("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self.file(unit)))

    def stop(self, unit: Unit) -> None:
        """Unload the agent, and wait until it has gone.

        `bootout` returns sooner than that, and `bootstrap` fails while the label is still taken.
        """
        _run("launchctl", "bootout", self._target(unit))
        deadline = time.monotonic() + UNLOAD_SECONDS
        while _run("launchctl", "print", self._target(unit)).returncode == 0:
            if time.monotonic() > deadline:
                raise Refusal(
                    f"launchd has not stopped {unit.name} after {UNLOAD_SECONDS:.0f} seconds. "
                    f"Try again once `launchctl print {self._target(unit)}` no longer finds it."
                )
            time.sleep(POLL_SECONDS)

    def running(self, unit: Unit) -> bool:
        return "state = running" in _run("launchctl", "print", self._target(unit)).stdout

    def _target(self, unit: Unit) -> str:
        return f"gui/{os.getuid()}/{unit.name}"

    def outlast_logout(self) -> None:
        print("It runs while you are logged in and the Mac is awake.")


def _quoted(word: str) -> str:
    escaped = re.sub(r'["\\\n]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


def _run(*argv: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        return subprocess.CompletedProcess(argv, 127, "", str(error))


def _run_or_refuse(*argv: str) -> None:
    if (done := _run(*argv)).returncode:
        raise Refusal(
            f"`{' '.join(argv)}` failed: {done.stderr.strip()}\nWithout a service manager, run "
            "`retinue run` and `retinue watchdog` under a supervisor of your own."
        )


def _units() -> tuple[Systemd | Launchd, list[Unit]]:
    manager = Launchd() if sys.platform.startswith("darwin") else Systemd()
    return manager, [Unit(existing_home(), job) for job in ("run", "watchdog")]


@service.command
def install() -> None:
    """Write and start two user units: the service, and an independent watchdog."""
    manager, units = _units()
    root = units[0].root
    stored = load(root, {}).now.secrets
    in_shell = load(root).now.secrets
    lost = [name for name, value in in_shell.items() if stored.get(name) != value]
    if lost:
        raise Refusal(
            f"A service cannot see this shell's {', '.join(lost)}. Put it in {root}/.env."
        )
    if locks.is_served(root) and not manager.running(units[0]):
        raise Refusal("Retinue is running in a terminal. Stop that one first.")
    terminal.save(root, stored)
    for unit in units:
        write_atomically(manager.file(unit), manager.text(unit))
    for unit in units:
        manager.start(unit)
        print(f"Started {manager.file(unit)}")
    manager.outlast_logout()
    print("It uses this terminal's proxies and variables. Install it again when they change.")
    print(f"The logs are in {root / STATE / 'logs'}.")


@service.command
def uninstall() -> None:
    """Stop and remove both units. The home is left as it is."""
    manager, units = _units()
    for unit in reversed(units):  # the watchdog first, so that it raises no alarm
        if manager.file(unit).exists():
            try:
                manager.stop(unit)
            finally:
                manager.file(unit).unlink()
        print(f"{unit.name}: not installed")
    terminal.forget(units[0].root)


@service.command
def status() -> None:
    """Say whether both units are running, and exit non-zero if not."""
    manager, units = _units()
    running = [manager.running(unit) for unit in units]
    for unit, runs in zip(units, running, strict=True):
        idle = "stopped" if manager.file(unit).exists() else "not installed"
        print(f"{unit.name}: {'running' if runs else idle}")
    sys.exit(not all(running))
