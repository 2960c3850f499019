"""MCP servers and their tools."""

from bot.tools.mcp.servers import Servers
from bot.tools.mcp.toolset import assigned, safe_name, tools

__all__ = ["Servers", "assigned", "safe_name", "tools"]
