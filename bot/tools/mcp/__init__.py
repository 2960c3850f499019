"""MCP servers and their tools."""

from bot.tools.mcp.probe import probe
from bot.tools.mcp.servers import Servers
from bot.tools.mcp.toolset import assigned, instructions, safe_name, tools

__all__ = ["Servers", "assigned", "instructions", "probe", "safe_name", "tools"]
