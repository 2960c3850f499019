"""Which hosts sealed commands may reach, and what each command was refused."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bot.home.home import Home
from bot.store.journal import Journal
from bot.tools.base import Result
from bot.tools.sealed import dialing, proxy, registries, variables
from bot.tools.sealed.hosts import LOOPBACK, Host
from bot.tools.workspaces import Workspace

MAX_REPORTED = 10
"""How many refused hosts, and how many failures, are kept for one command."""


@dataclass(frozen=True)
class SealedResult(Result):
    hosts: tuple[str, ...] = ()  # what the command needs, and the owner is to be asked for


@dataclass
class Traffic:
    """One command's use of the network. It is complete once the command has ended."""

    chain: int
    workspace: Workspace
    command: str
    variables: Mapping[str, str] = field(default_factory=dict)  # to add to its environment
    ports: set[int] = field(default_factory=set)  # of the machine's loopback, to forward
    refused: list[Host] = field(default_factory=list)
    companions: list[Host] = field(default_factory=list)  # what it would have needed next
    failures: list[str] = field(default_factory=list)

    @property
    def wanted(self) -> tuple[str, ...]:
        """The hosts to ask the owner for."""
        return tuple(map(str, [*self.refused, *self.companions]))

    @property
    def notes(self) -> list[str]:
        """What the model should know."""
        if not self.refused:
            return self.failures
        hosts = ", ".join(map(str, self.refused))
        refusal = f"The sandbox refused connections to {hosts}: not yet allowed by the owner."
        return [*self.failures, refusal]


class Network:
    def __init__(self, journal: Journal, home: Callable[[], Home]) -> None:
        self._journal = journal
        self._home = home
        self._running: list[Traffic] = []

    def serve(
        self, chain: int, workspace: Workspace, path: Path
    ) -> AbstractAsyncContextManager[None]:
        """Serve the proxy of a chain's sandbox."""
        return proxy.serve(path, partial(self._open, chain, workspace))

    @contextlib.asynccontextmanager
    async def watch(self, chain: int, workspace: Workspace, command: str) -> AsyncIterator[Traffic]:
        """Prepare a command's network, and record what it is refused while the block runs."""
        owners = variables.of_owner(self._home())
        known = await asyncio.to_thread(registries.find, command, workspace.directory, owners)
        allowed = await self._allowed(chain, workspace, [command])
        ports = known.loopback_ports | {host.port for host in allowed if host.name == LOOPBACK}
        traffic = Traffic(chain, workspace, command, known.variables, ports)
        self._running.append(traffic)
        try:
            yield traffic
        finally:
            self._running = [other for other in self._running if other is not traffic]
        if traffic.refused:
            needed = await asyncio.to_thread(registries.with_companions, traffic.refused, known)
            extra = [host for host in needed if host not in {*allowed, *traffic.refused}]
            traffic.companions = extra[:MAX_REPORTED]

    async def _allowed(self, chain: int, workspace: Workspace, commands: list[str]) -> set[Host]:
        grants = await self._journal.read.hosts.usable_by(chain, str(workspace.project))
        return {Host.parse(each.host) for each in grants if each.command in (None, *commands)}

    async def _open(
        self, chain: int, workspace: Workspace, host: Host, tunnel: bool
    ) -> dialing.Link:
        """Judge a connection. A sandbox's commands share a proxy, so all that run are told."""
        running = [
            traffic
            for traffic in self._running
            if (traffic.chain, traffic.workspace.directory) == (chain, workspace.directory)
        ]
        if host not in await self._allowed(chain, workspace, [each.command for each in running]):
            for traffic in running:
                if host not in traffic.refused and len(traffic.refused) < MAX_REPORTED:
                    traffic.refused.append(host)
            raise proxy.NotAllowedError
        try:
            return await dialing.dial(host, self._home().settings.web, tunnel=tunnel)
        except dialing.DialError as error:
            for traffic in running:
                if str(error) not in traffic.failures and len(traffic.failures) < MAX_REPORTED:
                    traffic.failures.append(str(error))
            raise
