"""The `shell` tool."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import Field

from bot.home import credentials
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.store.rows import Effect
from bot.tools import display, environment, pipes, process, sandbox
from bot.tools.base import Action, Args, Context, Permit, Result, Tool, ToolError
from bot.tools.sealed.network import Network, SealedResult, Traffic
from bot.tools.sealed.sandboxes import Ran, Sandboxes

MAX_COMMAND = 100_000
"""Bytes. Linux refuses a single argument of more than 128 KiB."""

# The outer shell outlives a command that replaces its own process, and so keeps the marker.
BASH = ("/bin/sh", "-c", '"$@"; exit $?', "sh", "bash", "-c")
VIM = re.compile(r"(?:^|[;&|(\n])[^\S\n]*(vi|vim|view|vimdiff)(?=\s|$)")

SEALED = (
    "This ran in the task's sandbox. It holds the project, read-only toolchains and its own /tmp, "
    "and keeps servers running between commands. The owner's other files, secret files and "
    "services are not in it, .git is read-only, and a new host asks the owner. To commit or "
    "push, use the commit tool if you have it. For a command that "
    "must leave it, set outside: the owner is then asked."
)
MAYBE_REFUSED = (
    "This ran in the task's sandbox, without the owner's other files, secrets, services or open "
    "network. If it needs those, call again with outside set."
)
ASK_IN_FOREGROUND = "To ask the owner for them, connect to them from a command in the foreground."
REFUSAL = re.compile(
    r"Read-only file system|Permission denied|Operation not permitted|resource busy"
    r"|Network is unreachable|name resolution|not resolve|onnection refused"
    r"|(?:not|Failed to) connect"
    r"|(?:^|[ '\"])/[^\n]{0,200}No such file|No such file or directory: '/|command not found"
)


class ShellArgs(Args):
    command: str = Field(min_length=1)
    """The line for bash."""
    why: str = Field(description="One line for the owner")
    background: bool = Field(False, description="For long builds; the result comes as a message")
    outside: bool = Field(False, description="Must leave the sandbox (ssh, deploy, docker)")


class Shell(Tool[ShellArgs]):
    name = "shell"
    traits = Trait.READS_WORKSPACE | Trait.TAKES_WHY
    description = (
        "Run a bash command in your workspace, with no input or terminal and a time limit. "
        "Plain reading commands run at once; others wait for the owner's approval."
    )
    args = ShellArgs
    spawns = True

    def __init__(self, sandboxes: Callable[[], Sandboxes], network: Callable[[], Network]) -> None:
        self._sandboxes = sandboxes
        self._network = network

    async def plan(self, args: ShellArgs, context: Context) -> Action:
        if "\0" in args.command or len(args.command.encode()) > MAX_COMMAND:
            raise ToolError(
                f"Not run: a command is at most {MAX_COMMAND:,} bytes, without NUL characters. "
                "Put long text in a file with write_file."
            )
        display.refuse_masks(args.command)
        context.require_workspace()
        notes = (Phrase("card.background"),) if args.background else ()
        summary = clip(args.command, 200)
        return Action(
            summary, args.command, args.why, command=args.command, notes=notes, outside=args.outside
        )

    async def run(self, args: ShellArgs, context: Context) -> Result:
        limits = context.home.settings.limits
        argv = await _argv(args.command, context)
        execute = partial(self._run_with_network, argv, args, context)
        if not args.background:
            return await execute(limits.command_seconds)
        return Result(
            "Started in the background. Its exit status and output will come as a message after "
            "this turn, so do not wait or poll for it.",
            effect=_effect(args.command, None, context),
            later=partial(execute, limits.background_seconds),
        )

    async def _run_with_network(
        self, argv: list[str], args: ShellArgs, context: Context, seconds: int
    ) -> Result:
        """Run a command. A sealed one's result also says which hosts it could not reach."""
        execute = partial(_execute, self._sandboxes(), argv, args.command, context, seconds)
        if not context.permit.sealed:
            return await execute(None)
        watching = self._network().watch(context.call.chain, context.workspace, args.command)
        async with watching as traffic:
            result = await execute(traffic)
        notes = [*traffic.notes]
        if traffic.refused and args.background:
            notes.append(ASK_IN_FOREGROUND)
        text = result.text + "".join(f"\n[{note}]" for note in notes)
        return SealedResult(**vars(replace(result, text=text)), hosts=traffic.wanted)


def variables(context: Context, permit: Permit) -> list[str]:
    """The names of the secrets that a command gets."""
    listed = context.persona.profile.env if permit.secrets else ()
    return [name for name in listed if name in context.home.secrets]


def environment_of(context: Context, permit: Permit) -> dict[str, str]:
    secrets = {name: context.home.secrets[name] for name in variables(context, permit)}
    marker = process.marker(context.home.root, context.call.chain, context.call.id)
    return _inherited(context, permit) | secrets | {process.MARKER: marker}


def _inherited(context: Context, permit: Permit) -> dict[str, str]:
    if permit.sealed:
        return {}  # the sandbox has an environment of its own
    if not permit.secrets:
        return environment.for_reading(permit.network)
    if context.call.verdict == "approved":
        return environment.for_approved(context.home)
    # A rule names the command that may use the owner's keys. A grant lets any code run.
    return environment.for_unasked(context.home, with_agent=context.call.verdict == "allowed")


def _sockets(context: Context) -> list[Path]:
    """The ssh-agent's socket if the command may use it, since the sandbox hides /tmp and /run."""
    agent = _inherited(context, context.permit).get(environment.AGENT)
    return [Path(agent)] if agent else []


def _lost_agent(env: dict[str, str]) -> str:
    """A note for a failed command, if the ssh-agent that the owner's terminal had is gone."""
    agent = env.get(environment.AGENT)
    if not agent or environment.is_socket(agent):
        return ""
    return (
        "\n[No ssh-agent listens at SSH_AUTH_SOCK any more. If this needed one, the owner can "
        "start Retinue, or run `retinue service install`, from a terminal that has one.]"
    )


def _without_waiting_in_vim(command: str) -> str:
    """Wrap Vim in a command so that it exits instead of waiting for keys.

    When its input ends, Vim waits for keys on its error stream. Give it one that ends too.
    """
    complaint = "No editor: nobody is at this terminal. Use edit_file or write_file."
    wrappers = [
        f'{name}() {{ command {name} "$@" 2>/dev/null || ! echo "{complaint}" >&2; }}; '
        for name in sorted(set(VIM.findall(command)))
    ]
    return "".join(wrappers) + command


async def _argv(command: str, context: Context) -> list[str]:
    permit = context.permit
    script = permit.script or _without_waiting_in_vim(command)
    argv = [*BASH, pipes.reporting_failures(script)]
    if permit.sealed or permit.confinement == "none":
        return argv
    if await asyncio.to_thread(sandbox.available):
        writable = permit.confinement == "workspace"
        return sandbox.wrap(
            argv,
            workspace=context.directory,
            writable=writable,
            network=writable or permit.network,
            hidden=permit.hidden,
            home=context.home.root,
            sockets=_sockets(context),
        )
    if context.workspace.confinement == "workspace" and permit.confinement == "workspace":
        raise ToolError(
            "Not run: your persona file says `sandbox: workspace`, and bubblewrap does not work "
            "on this machine. Tell the owner, who can install it or remove that setting."
        )
    return argv


async def _run(
    sandboxes: Sandboxes,
    argv: list[str],
    env: dict[str, str],
    context: Context,
    seconds: int,
    traffic: Traffic | None,
) -> Ran:
    """Run a program, in the task's sandbox if it has that sandbox's network."""
    # A later stage may save this output, so it is kept whole and apart from any warnings.
    for_stage = context.call.scripted and context.conversation.kind == "stage"
    kept_bytes = display.MAX_OUTPUT // 2 if for_stage else process.KEPT_BYTES
    if traffic:
        is_first = context.call.chain not in sandboxes.chains()
        ran = await sandboxes.run(
            context.home,
            context.call.chain,
            context.workspace,
            argv,
            env={**traffic.variables, **env},
            seconds=seconds,
            separate_errors=for_stage,
            kept_bytes=kept_bytes,
            protect_unheld=context.permit.standing,
            forward=traffic.ports,
        )
        if traffic.notes and not is_first:
            return ran  # the proxy's own account is exact
        return replace(ran, notes=(*_about_sandbox(ran.finished, is_first), *ran.notes))
    done = await process.run(
        argv,
        cwd=context.directory,
        env=env,
        seconds=seconds,
        separate_errors=for_stage,
        kept_bytes=kept_bytes,
        root=context.home.root,
    )
    return Ran(done)


def _about_sandbox(done: process.Finished, is_first: bool) -> list[str]:
    """Tell the model that it is sealed: at first, and when a command may have met the boundary."""
    if is_first:
        return [SEALED]
    return [MAYBE_REFUSED] if REFUSAL.search(done.output) else []


async def _execute(
    sandboxes: Sandboxes,
    argv: list[str],
    command: str,
    context: Context,
    seconds: int,
    traffic: Traffic | None,
) -> Result:
    env = environment_of(context, context.permit)
    ran = await _run(sandboxes, argv, env, context, seconds, traffic)
    done = ran.finished
    exact = done.as_output()
    if context.call.verdict != "approved":
        exact["text"] = credentials.mask_output(command, context.journal.redact(exact["text"]))
        if "errors" in exact:
            exact["errors"] = credentials.mask_output(
                command, context.journal.redact(exact["errors"])
            )
    limit = context.home.settings.limits.output_chars
    output = process.capped(process.printed(exact), limit, context.journal.redact)
    output = output.rstrip() or display.NO_OUTPUT
    if done.status is None:
        output = (
            f"Timed out: killed at the time limit of {seconds} s. For longer work, set "
            f"background. Output so far:\n{output}"
        )
    elif done.status:
        output = f"{output}\n[exit status {done.status}]{_lost_agent(env)}"
    if not context.call.scripted:
        output += "".join(f"\n[{note}]" for note in ran.notes)
    return Result(output, done.status != 0, _effect(command, done.status, context), output=exact)


def _effect(command: str, status: int | None, context: Context) -> Effect:
    harmless = context.permit.confinement == "read-only"
    return Effect() if harmless else Effect(command=command, exit=status)
