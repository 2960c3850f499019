"""How Claude Code is started: with nothing of its own switched on, and none of our secrets."""

import asyncio
import os
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import claude_agent_sdk as sdk
from mcp.server import Server

from bot.models.base import ModelError, Request

# Another copy on the PATH may be too old to know the switches below.
PROGRAM = Path(sdk.__file__).parent / "_bundled" / "claude"
INHERITED = {
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "CLAUDE_CONFIG_DIR"),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"),
}
SWITCHES = {
    "CLAUDE_AGENT_SDK_MCP_NO_PREFIX": "1",  # prompts call our tools by their own names
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",  # replies are read from the stream
    "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH": "100000",
    "CLAUDE_CODE_MAX_RETRIES": "1",  # enough to renew a sign-in; the other retries are ours
    "DISABLE_COMPACT": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "ENABLE_TOOL_SEARCH": "false",
    "MAX_MCP_OUTPUT_TOKENS": "1000000",  # the turn has bounded each result already
}
NOTE = "\n\nIgnore the working directory named under Environment: your tools do not run there."


class Cli:
    def __init__(self, key: str, base_url: str) -> None:
        if not PROGRAM.exists():
            raise ModelError("auth", "claude-agent-sdk ships no Claude Code for this platform")
        given = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": base_url}
        self._own = SWITCHES | {name: value for name, value in given.items() if value}

    def _environment(self) -> dict[str, str]:
        """Return the variables for Claude Code, with all that it should not see blanked.

        The SDK passes on every variable that is not overridden.
        """
        return {k: v if k.upper() in INHERITED else "" for k, v in os.environ.items()} | self._own

    def options(self, request: Request, folder: Path, tools: Server[Any]) -> sdk.ClaudeAgentOptions:
        # An argument would show the persona's memory in `ps`, and is limited in size.
        (system := folder / "system.txt").write_text(request.system + NOTE, encoding="utf-8")
        return sdk.ClaudeAgentOptions(
            cli_path=PROGRAM,
            cwd=folder,
            env=self._environment() | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens)},
            model=request.model_id,
            system_prompt={"type": "file", "path": str(system)},
            tools=[],
            skills=[],
            setting_sources=[],
            strict_mcp_config=True,
            verbatim_prompts=True,
            mcp_servers={"retinue": {"type": "sdk", "name": "retinue", "instance": tools}},
            allowed_tools=["mcp__retinue"],
            permission_mode="dontAsk",
            include_partial_messages=True,
            max_buffer_size=1 << 26,
            extra_args={"no-session-persistence": None, "disable-slash-commands": None},
        )

    async def check_sign_in(self) -> None:
        process = await asyncio.create_subprocess_exec(
            PROGRAM, "auth", "status", env=self._environment(), stdin=DEVNULL, stdout=DEVNULL
        )
        try:
            if await process.wait():
                raise ModelError("auth", f"Claude Code is not signed in; run: {PROGRAM} auth login")
        finally:
            if process.returncode is None:
                process.kill()
