"""`config.yaml`."""

import difflib
import re
import unicodedata
from datetime import time
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from bot.home.schema import Many, Strict
from bot.home.words import Language

PROVIDERS = ("anthropic",)
LANGUAGES = {
    "en": ("en", "en-us", "en-gb", "english"),
    "zh-Hant": ("zh-hant", "zh-tw", "zh-hk", "繁體中文"),
    "zh-Hans": ("zh-hans", "zh-cn", "zh-sg", "简体中文"),
}


def _time_of_day(value: Any) -> time | None:
    if isinstance(value, time):
        return value
    typed = unicodedata.normalize("NFKC", str(value)).strip().lower()
    if typed in ("off", "no", "false", "never"):
        return None
    if found := re.fullmatch(r"(\d{1,2})(?:[:.](\d\d)(?::00)?)?\s*(am|pm)?", typed):
        hour, minute = int(found[1]), int(found[2] or 0)
        if found[3] and 1 <= hour <= 12 and minute < 60:
            return time(hour % 12 + 12 * (found[3] == "pm"), minute)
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
    near += difflib.get_close_matches(typed, zones, n=1) if "/" in typed else []
    example = zones[near[0]] if near else "Asia/Taipei"
    raise ValueError(f"{name} is not a time zone; use a name such as {example}")


def _language(value: Any) -> str:
    typed = str(value).lower().replace("_", "-")
    for language, spellings in LANGUAGES.items():
        if typed in spellings:
            return language
    raise ValueError(f"{value} is not offered; use en, zh-Hant or zh-Hans")


def _model(name: str) -> str:
    provider, _, model = name.partition("/")
    if provider not in PROVIDERS or not model:
        raise ValueError(
            f"write {name} as PROVIDER/MODEL, such as anthropic/claude-sonnet-5-6 "
            f"(providers: {', '.join(PROVIDERS)})"
        )
    return name


def _url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]+\S*", url):
        raise ValueError("write the address with http:// or https:// in front")
    return url.rstrip("/")


def _owner(value: Any) -> int:
    if not str(value).strip().isdecimal():
        raise ValueError(
            f"{value} is not a numeric Telegram user id; list ids as [1001, 1002], "
            "or empty the list and run `retinue init` to pair"
        )
    return int(value)


def _variable(name: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w*", name):
        raise ValueError("give the name of a variable in .env, such as BLOG_TOKEN, not its value")
    return name


TimeOfDay = Annotated[time | None, BeforeValidator(_time_of_day)]
Hours = Annotated[tuple[time, time] | None, BeforeValidator(_hours)]
ModelName = Annotated[str, AfterValidator(_model)]
Url = Annotated[str, AfterValidator(_url)]
Variable = Annotated[str, AfterValidator(_variable)]
Count = Annotated[int, Field(ge=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Anthropic(Strict):
    base_url: Url = "https://api.anthropic.com"


class Providers(Strict):
    anthropic: Anthropic = Anthropic()


class Price(Strict):
    """US dollars per million tokens."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    cache_write: Amount | None = None


class Telegram(Strict):
    api_url: Url = "https://api.telegram.org"


class Digest(Strict):
    at: TimeOfDay = time(9)
    council_seconds: Count = 60


class Watchdog(Strict):
    ping_url: Url | None = None
    disk_mb: Count = 200


class Limits(Strict):
    steps: Count = 50
    command_seconds: Count = 120
    background_seconds: Count = 6 * 3600
    hook_seconds: Count = 10
    output_chars: Annotated[int, Field(ge=1000)] = 16_000


class Window(Strict):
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


class Notices(Strict):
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
    providers: Providers = Providers()
    prices: dict[ModelName, Price] = Field(default_factory=dict)
    telegram: Telegram = Telegram()
    secretary: str = "secretary"
    digest: Digest = Digest()
    limits: Limits = Limits()
    window: Window = Window()
    delegation: Delegation = Delegation()
    notices: Notices = Notices()
    watchdog: Watchdog = Watchdog()
    keep_days: Annotated[int, Field(ge=8)] = 90
