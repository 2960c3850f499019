"""`web` in `config.yaml`."""

from bot.home.schema import Strict


class Web(Strict):
    @property
    def variables(self) -> set[str]:
        """The names that it takes from `.env` or the environment."""
        return set()
