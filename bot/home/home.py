"""One consistent reading of the owner's files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.home.checks import Wording, shipped
from bot.home.i18n import Phrase
from bot.home.message_limits import MessageLimits
from bot.home.persona import Persona, fold
from bot.home.pipeline import Pipeline
from bot.home.schema import Fault
from bot.home.secrets import SHARED_TOKEN, TOKEN_SHAPE
from bot.home.settings import Settings
from bot.home.skills import Skill
from bot.home.tool_traits import Trait
from bot.home.whitelist import Whitelist

STATE = ".state"
"""The folder of locks, logs and other things that the program keeps for itself."""


@dataclass(frozen=True)
class Home:
    root: Path
    settings: Settings
    personas: Mapping[str, Persona]
    whitelist: Whitelist
    secrets: Mapping[str, str]
    faults: tuple[Fault, ...] = ()
    skills: Mapping[str, Skill] = field(default_factory=dict)
    wording: Wording = field(default_factory=shipped)
    pipelines: Mapping[str, Pipeline] = field(default_factory=dict)
    tools: Mapping[str, Trait] = field(default_factory=dict)  # the built-in ones
    message_limits: MessageLimits = field(default_factory=MessageLimits)  # that suit every channel

    @cached_property
    def secretary(self) -> Persona:
        return self.find(self.settings.secretary) or self.personas[min(self.personas)]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    def tools_with(self, traits: Trait) -> list[str]:
        """Name the built-in tools that have any of these traits."""
        return [name for name, own in self.tools.items() if own & traits]

    def find(self, name: str) -> Persona | None:
        """The persona with this name or alias, however it is capitalised."""
        return self._addresses.get(fold(name))

    def token(self, persona: Persona) -> str | None:
        """The token of the bot that a persona speaks through: its own, or else the shared one."""
        return self.secrets.get(persona.profile.token_env or "") or self.secrets.get(SHARED_TOKEN)

    def token_variable(self, name: str) -> str:
        """Return the variable that holds the bot token of the persona with this name."""
        own = self.personas[name].profile.token_env if name in self.personas else None
        return own if own and own in self.secrets else SHARED_TOKEN

    @cached_property
    def bots(self) -> dict[str, str]:
        """The persona that answers on each token."""
        bots = {self.secrets.get(SHARED_TOKEN, ""): self.secretary.name}
        for persona in self.personas.values():
            bots[self.secrets.get(persona.profile.token_env or "", "")] = persona.name
        return {token: name for token, name in bots.items() if TOKEN_SHAPE.fullmatch(token)}

    @property
    def on_telegram(self) -> bool:
        """Whether the owner can be reached on Telegram. If not, another channel must do it."""
        return bool(self.settings.owners and self.bots)

    def model_of(self, persona: Persona, chosen: str | None = None) -> str:
        return self.settings.resolve(chosen or persona.profile.model or self.settings.model)

    def midnight(self, day: date) -> float:
        return datetime.combine(day, time(), self.zone).timestamp()

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)

    def is_quiet(self, moment: float) -> bool:
        """Return whether a moment falls in quiet hours, when only emergencies make a sound."""
        return self.settings.notices.quiet_at(self.local(moment).time())

    def say(self, phrase: Phrase | str, /, **values: object) -> str:
        """A catalogue entry in the owner's language."""
        chosen = Phrase(phrase, **values) if isinstance(phrase, str) else phrase
        return chosen.text(self.settings.language)

    @cached_property
    def _addresses(self) -> dict[str, Persona]:
        return {name: persona for persona in self.personas.values() for name in persona.names}
