"""The old name of `output_schema`, which only `bot.work.pipeline.report` still imports."""

from bot.home.output_schema import written

__all__ = ["written"]
