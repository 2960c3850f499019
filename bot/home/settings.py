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
from bot.home.recall import Recall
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
    ends = re.split(r"[-–—~～]|to", value) if isinstance(value, str) else value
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
    """The most that the whole team may spend in a day, counted from midnight in `timezone`."""
    chain: Dollars = 3
    """The most that one message or one scheduled run may cost, with all the work it hands on."""
    daily_tokens: Cap = 10_000_000
    """The daily budget in tokens, for models whose price is unknown."""
    chain_tokens: Cap = 3_000_000
    """The `chain` budget in tokens, for models whose price is unknown."""


class TelegramSettings(Strict):
    api_url: Url = "https://api.telegram.org"
    """The Bot API's address. Change it to use a self-hosted Bot API server."""


class Digest(Strict):
    at: TimeOfDay = time(9)
    """When the digest is sent each day."""
    council_seconds: Count = 60
    """How long a persona has to answer its `council` question for the digest."""


class WatchdogSettings(Strict):
    ping_url: Url | None = None
    """An address that is fetched after each healthy check, so that an outside monitor notices when
    the whole machine is down."""
    disk_mb: Count = 200
    """You are alerted when the disk has fewer free megabytes than this."""


class Limits(Strict):
    steps: Count | None = None
    """The most model calls in one turn. Without it, a turn goes on until it reaches a budget or
    stops making progress; see docs/models.md#limit-long-turns."""
    command_seconds: Count = 120
    """After this long a command and its children are killed. The model gets the output so far."""
    background_seconds: Count = 6 * 3600
    """The same limit, for a command that runs in the background."""
    agent_seconds: Count = 1800
    """The time limit for one run of a `command/NAME` model."""
    hook_seconds: Count = 10
    """The time limit for a hook. If a `pre_tool` hook passes it, the call needs your approval."""
    output_chars: Annotated[int, Field(ge=1000)] = 16_000
    """The most characters of one tool result that a model sees. A command's output loses its
    middle, and a file or web page is read in parts."""


class WindowSettings(Strict):
    tokens: Annotated[int, Field(ge=2000)] = 60_000
    """Past this size, what was learnt is saved to memory and the conversation goes on in a fresh
    context window."""
    idle_minutes: Count = 240
    """The same happens after a conversation has been idle for this long."""
    memory_chars: Annotated[int, Field(ge=500)] = 12_000
    """The most characters of a persona's memory file that go into its prompt. The rest is found by
    search."""


class Delegation(Strict):
    depth: Count = 2
    """The most hand-offs in a row, as when A asks B and B asks C."""
    per_pair: Count = 3
    """The most hand-offs between the same two personas, for one message or scheduled run."""
    per_pair_hourly: Count = 20
    """The most hand-offs between the same two personas in an hour."""
    per_chain: Count = 6
    """The most hand-offs for one message or scheduled run, not counting those made by the first
    turn."""
    questions: Count = 3
    """The most questions that a persona may ask about a task that it was handed."""
    stall_hours: Count = 6
    """A hand-off, chat turn, scheduled run or pipeline stage is ended after this long without
    progress. Time spent waiting for you, a sub-task, a workspace or a command does not count. A
    running turn gets 30 minutes more, so that it outlasts downtime."""


class Isolation(Strict):
    """Work in a copy of its project."""

    at_once: Count = 3
    """The most tasks that run in one project. A task that is waiting for you does not count."""
    rounds: Count = 3
    """How many times a piece of work is checked before it counts as failed. A reply from you starts
    the count again."""
    test_seconds: Count = 1800
    """The time limit for one run of the project's tests."""
    max_gigabytes: Annotated[float, Field(gt=0)] = 10
    """The disk space for all copies together."""
    keep_discarded_days: Count = 14
    """How long the commits of a discarded result are kept."""


class NoticeSettings(Strict):
    urgent_per_day: Annotated[int, Field(ge=0)] = 3
    """The most urgent notices that are sent at once in a calendar day. Emergencies have an
    allowance of the same size."""
    quiet_hours: Hours = (time(22), time(8))
    """During these hours, only emergencies make a sound. Other messages still arrive."""

    def quiet_at(self, moment: time) -> bool:
        if not self.quiet_hours:
            return False
        start, end = self.quiet_hours
        return start <= moment < end if start <= end else not end <= moment < start


class Settings(Strict):
    owners: Many[Annotated[int, BeforeValidator(_owner)]] = ()
    """The numeric Telegram user ids that may use the team. Everyone else is ignored, and notices go
    to the first."""
    timezone: Annotated[str, AfterValidator(known_zone)] = "UTC"
    """The time zone for schedules, budgets and the digest, such as `Asia/Taipei`."""
    language: Annotated[Language, BeforeValidator(_language)] = "en"
    """The language of cards, notices and menus."""
    model: ModelName = "anthropic/claude-sonnet-5-6"
    """The model for personas that do not name their own. See docs/models.md."""
    fallback: Many[ModelName] = ()
    """Models to try, in order, while that one is unavailable."""
    budget: Budget = Budget()
    """Spending limits. Work that reaches one pauses and asks you."""
    providers: ProviderSettings = ProviderSettings()
    """The address, key and model aliases of each provider."""
    prices: dict[ModelName, Price] = Field(default_factory=dict)
    """Prices that add to or correct the built-in table, by `PROVIDER/MODEL`."""
    telegram: TelegramSettings = TelegramSettings()
    """How Telegram is reached."""
    secretary: str = "secretary"
    """The persona that gets whatever is addressed to nobody. If there is none of this name, the
    first in alphabetical order does."""
    digest: Digest = Digest()
    """The daily summary of the team's work."""
    limits: Limits = Limits()
    """Limits on turns, commands and tool results."""
    window: WindowSettings = WindowSettings()
    """How much of a conversation a model is sent, which is its context window."""
    delegation: Delegation = Delegation()
    """Limits on handing work from one persona to another."""
    board: Board = Board()
    """The task board. See docs/board.md."""
    isolation: Isolation = Isolation()
    """Work that is done in a copy of its project. See docs/night-shift.md."""
    notices: NoticeSettings = NoticeSettings()
    """When personas may interrupt you."""
    watchdog: WatchdogSettings = WatchdogSettings()
    """The process that tells you when the service is in trouble."""
    keep_days: Annotated[int, Field(ge=8)] = 90
    """How many days the journal's details, the folders of pipeline runs and saved copies are
    kept."""
    mcp_servers: dict[str, McpServer] = Field(default_factory=dict, alias="mcpServers")
    """MCP servers, by name. A name has up to 32 letters, digits, `-` and single `_`. See
    docs/mcp.md."""
    web: Web = Web()
    """The dashboard, web search and fetching pages. See docs/dashboard.md and docs/web.md."""
    recall: Recall = Recall()
    """Searching memory by meaning."""
    voice: Voice = Voice()
    """Transcription of voice notes, which is off until you set `base_url` or `local`."""
    linear: Linear | None = None
    """Takes tasks from Linear. It is off unless this section is filled in. See docs/linear.md."""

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
