"""`config.yaml`."""

import difflib
import re
import unicodedata
from datetime import time
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from bot.home.board import Board
from bot.home.field_types import OFF, Amount, Count, Url
from bot.home.i18n import Language
from bot.home.linear import Linear
from bot.home.mcp import McpServer
from bot.home.providers import ALIASES, FIELDS, ModelName, Price, ProviderSettings
from bot.home.schema import Many, Strict
from bot.home.voice import Voice
from bot.home.web_settings import Web

THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+")
LANGUAGES = {
    "en": ("en", "en-us", "en-gb", "english"),
    "zh-Hant": ("zh-hant", "zh-tw", "zh-hk", "繁體中文"),
    "zh-Hans": ("zh-hans", "zh-cn", "zh-sg", "简体中文"),
}


def _time_of_day(value: Any) -> time | None:
    if isinstance(value, time):
        return value
    typed = unicodedata.normalize("NFKC", str(value)).strip().lower()
    if typed in OFF:
        return None
    if found := re.fullmatch(r"(\d{1,2})(?:[:.](\d\d)(?::00)?)?\s*(am|pm)?", typed):
        hour, minute = int(found[1]), int(found[2] or 0)
        if found[3] and 1 <= hour <= 12 and minute < 60:
            offset = 12 if found[3] == "pm" else 0
            return time(hour % 12 + offset, minute)
        if not found[3] and hour < 24 and minute < 60:
            return time(hour, minute)
    raise ValueError(f"{value} is not a time of day; write it like 9:00 or 18:30, or off")


def _hours(value: Any) -> tuple[time, time] | None:
    ends = re.split(r"\s*(?:[-–—~～]|to)\s*", value) if isinstance(value, str) else value
    times = [_time_of_day(end) for end in ends]
    if times == [None]:
        return None
    if len(times) != 2 or not times[0] or not times[1]:
        raise ValueError("write the hours like 22:00-8:00, or off")
    return times[0], times[1]


def known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    typed = name.strip().lower().replace(" ", "_")
    if typed in zones:
        return zones[typed]
    near = [zone for zone in zones if zone.endswith(f"/{typed}")]
    if "/" in typed:
        near += difflib.get_close_matches(typed, zones, n=1)
    example = zones[near[0]] if near else "Asia/Taipei"
    raise ValueError(f"{name} is not a time zone; use a name such as {example}")


def _language(value: Any) -> str:
    typed = str(value).lower().replace("_", "-")
    for language, spellings in LANGUAGES.items():
        if typed in spellings:
            return language
    raise ValueError(f"{value} is not offered; use en, zh-Hant or zh-Hans")


def _owner(value: Any) -> int:
    if not re.fullmatch(r"(?!0)\d{1,19}", str(value).strip()):
        raise ValueError(
            f"{value} is not a numeric Telegram user id; list ids as [1001, 1002], "
            "or empty the list and run `retinue init` to pair"
        )
    return int(value)


def _unless_off(value: Any) -> Any:
    """Return None for `off`, or else the amount without its `$` and thousands separators."""
    if not isinstance(value, str):
        return value
    typed = unicodedata.normalize("NFKC", value).strip().lower().removeprefix("$")
    if typed in OFF:
        return None
    return typed.replace(",", "") if THOUSANDS.fullmatch(typed) else typed


TimeOfDay = Annotated[time | None, BeforeValidator(_time_of_day)]
Hours = Annotated[tuple[time, time] | None, BeforeValidator(_hours)]
Dollars = Annotated[Annotated[Amount, Field(gt=0)] | None, BeforeValidator(_unless_off)]
Cap = Annotated[Count | None, BeforeValidator(_unless_off)]


class Budget(Strict):
    daily: Dollars = 10
    chain: Dollars = 3
    daily_tokens: Cap = 10_000_000
    chain_tokens: Cap = 3_000_000


class TelegramSettings(Strict):
    api_url: Url = "https://api.telegram.org"


class Digest(Strict):
    at: TimeOfDay = time(9)
    council_seconds: Count = 60


class WatchdogSettings(Strict):
    ping_url: Url | None = None
    disk_mb: Count = 200


class Limits(Strict):
    steps: Count | None = None
    command_seconds: Count = 120
    background_seconds: Count = 6 * 3600
    agent_seconds: Count = 1800
    hook_seconds: Count = 10
    output_chars: Annotated[int, Field(ge=1000)] = 16_000


class WindowSettings(Strict):
    tokens: Annotated[int, Field(ge=2000)] = 60_000
    idle_minutes: Count = 240
    memory_chars: Annotated[int, Field(ge=500)] = 12_000


class Delegation(Strict):
    depth: Count = 2
    per_pair: Count = 3
    per_pair_hourly: Count = 20
    per_chain: Count = 6
    questions: Count = 3
    stall_hours: Count = 6


class Isolation(Strict):
    """Work in a copy of its project."""

    at_once: Count = 3  # in one project
    rounds: Count = 3  # how often a piece of work is checked before it counts as failed
    test_seconds: Count = 1800
    max_gigabytes: Annotated[float, Field(gt=0)] = 10  # for all copies together
    keep_discarded_days: Count = 14


class NoticeSettings(Strict):
    urgent_per_day: Annotated[int, Field(ge=0)] = 3
    quiet_hours: Hours = (time(22), time(8))

    def quiet_at(self, moment: time) -> bool:
        if not self.quiet_hours:
            return False
        start, end = self.quiet_hours
        return start <= moment < end if start <= end else not end <= moment < start


class Settings(Strict):
    owners: Many[Annotated[int, BeforeValidator(_owner)]] = ()
    timezone: Annotated[str, AfterValidator(known_zone)] = "UTC"
    language: Annotated[Language, BeforeValidator(_language)] = "en"
    model: ModelName = "anthropic/claude-sonnet-5-6"
    fallback: Many[ModelName] = ()
    budget: Budget = Budget()
    providers: ProviderSettings = ProviderSettings()
    prices: dict[ModelName, Price] = Field(default_factory=dict)
    telegram: TelegramSettings = TelegramSettings()
    secretary: str = "secretary"
    digest: Digest = Digest()
    limits: Limits = Limits()
    window: WindowSettings = WindowSettings()
    delegation: Delegation = Delegation()
    board: Board = Board()
    isolation: Isolation = Isolation()
    notices: NoticeSettings = NoticeSettings()
    watchdog: WatchdogSettings = WatchdogSettings()
    keep_days: Annotated[int, Field(ge=8)] = 90
    mcp_servers: dict[str, McpServer] = Field(default_factory=dict, alias="mcpServers")
    web: Web = Web()
    voice: Voice = Voice()
    linear: Linear | None = None

    def resolve(self, name: str) -> str:
        """Return a model's name as PROVIDER/MODEL.

        A bare alias belongs to the provider of the home's own model.
        """
        usual = self.model if "/" in self.model else f"anthropic/{self.model}"
        name = name if "/" in name else f"{usual.partition('/')[0]}/{name}"
        provider, _, model = name.partition("/")
        if model not in ALIASES:
            return name
        if chosen := getattr(self.providers.of(name), model):
            return f"{provider}/{chosen}"
        return usual if usual.startswith(f"{provider}/") else name

    @property
    def variables(self) -> set[str]:
        """The names that these settings take from `.env` or the environment."""
        keys = {self.providers.of(provider).key_env or "" for provider in FIELDS} - {""}
        keys |= {self.linear.key_env} if self.linear else set()
        servers = (server.variables for server in self.mcp_servers.values())
        return keys.union(self.web.variables, self.voice.variables, *servers)
