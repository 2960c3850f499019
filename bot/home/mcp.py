"""`mcpServers` in `config.yaml`."""

from bot.home.schema import Strict


class McpServer(Strict):
    @property
    def variables(self) -> set[str]:
        """The names that it takes from `.env` or the environment."""
        return set()
