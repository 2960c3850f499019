"""Loading the home, and keeping the last good version of each file in force."""

import contextlib
import copy
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

from bot.home import checks, mcp, mcp_paste, proxies, terminal, typo_hints
from bot.home.files import as_text, read_text, write_atomically
from bot.home.home import STATE, Home
from bot.home.message_limits import MessageLimits
from bot.home.persona import Persona, parse_persona
from bot.home.pipeline import Pipeline
from bot.home.pipeline_lint import misnamed, parse_pipeline
from bot.home.schema import Document, Fault, HomeError, Location
from bot.home.secrets import SHARED_TOKEN, TOKEN_SHAPE, Redactor, not_set, parse_env
from bot.home.settings import Settings
from bot.home.sign_in_file import SignInFile
from bot.home.skills import Skill, parse_skill
from bot.home.tool_traits import Trait
from bot.home.whitelist import Whitelist

T = TypeVar("T")
Problems = Iterable[tuple[Location, str]]


@dataclass(frozen=True)
class Validators:
    """Checks that need a higher layer's knowledge."""

    whitelist: Callable[[Whitelist], Problems] = lambda whitelist: ()
    persona: Callable[[Persona], Problems] = lambda persona: ()
    pipeline: Callable[[Pipeline], Problems] = lambda pipeline: ()


@dataclass(frozen=True)
class Preview:
    """The home as it would be after some changes."""

    home: Home
    rejected_drafts: frozenset[str]  # the changed files that cannot be parsed


class Loader:
    """`now` is the home in force. With `lenient`, good versions also outlast a restart."""

    def __init__(
        self,
        root: Path,
        validators: Validators | None = None,
        environ: Mapping[str, str] = os.environ,
        *,
        lenient: bool = False,
        tools: Mapping[str, Trait] | None = None,
        message_limits: MessageLimits | None = None,
    ) -> None:
        self.root = root
        self.redact = Redactor()
        self._validators = validators or Validators()
        self._thorough = validators is not None  # or it may take a broken file for a good one
        self._environ = environ
        self._tools = tools or {}
        self._message_limits = message_limits or MessageLimits()
        self._good_folder = root / STATE / "good" if lenient else None
        self._good: dict[str, tuple[str, Any]] = {}
        self._faults: list[Fault] = []
        self._drafts: Mapping[Path, str] = {}  # only a preview has any
        self._rejected_drafts: set[str] = set()
        self._loading = threading.Lock()
        self.now = self._load()

    def reload(self) -> Home:
        """Read the home again. If it cannot be loaded, keep the last one and record the faults.

        Any thread may call this, since a file near its limits takes seconds to parse.
        """
        with self._loading:
            try:
                self.now = self._load()
            except HomeError as error:
                self.now = replace(self.now, faults=error.faults)
            return self.now

    def preview(self, drafts: Mapping[Path, str]) -> Preview:
        """Load the home as if these resolved paths held these texts. Nothing is changed."""
        with self._loading:
            trial = copy.copy(self)
            trial._good = dict(self._good)
        trial._drafts, trial._rejected_drafts = drafts, set()
        trial._good_folder = None
        trial._environ = dict(self._environ)  # so that no proxy is exported
        trial._loading = threading.Lock()
        trial.redact = Redactor()
        return Preview(trial.reload(), frozenset(trial._rejected_drafts))

    def _draft(self, file: str) -> str | None:
        return self._drafts.get(Path(os.path.realpath(self.root / file))) if self._drafts else None

    def _read(self, file: str) -> str:
        draft = self._draft(file)
        return read_text(self.root, file) if draft is None else as_text(file, draft.encode())

    def _glob(self, folder: str, pattern: str) -> list[Path]:
        """Return the matching files of one of the home's folders, new drafts included."""
        found = set((self.root / folder).glob(pattern))
        real = Path(os.path.realpath(self.root / folder))
        for draft in self._drafts:
            if draft.is_relative_to(real):
                inner = draft.relative_to(real)
                if len(inner.parts) == len(Path(pattern).parts) and inner.match(pattern):
                    found.add(self.root / folder / inner)
        return sorted(found)

    def _load(self) -> Home:
        self._faults = [
            Fault(file, 1, "", why) for file, why in typo_hints.ignored_files(self.root, "")
        ]
        stored = self._file(".env", parse_env)
        settings = self._file("config.yaml", self._settings)
        whitelist = self._file("whitelist.yaml", self._whitelist)
        personas = self._personas()
        if stored is None or settings is None or whitelist is None or not personas:
            raise HomeError(*self._faults)
        self._use_proxies(stored)
        secrets = self._secrets(stored, settings, personas.values())
        self._faults += _token_faults(personas.values(), secrets)
        self._faults += _unknown_servers(personas.values(), settings)
        self._faults += self._unfinished_servers(settings, secrets)
        home = Home(
            self.root,
            settings,
            personas,
            whitelist,
            secrets,
            skills=self._skills(),
            pipelines=self._pipelines(),
            wording=self._file(checks.FILE, checks.parse_wording) or checks.shipped(),
            tools=self._tools,
            message_limits=self._message_limits,
            faults=tuple(self._faults),  # last, since reading the others adds to it
        )
        if clashes := [*_shared_names(home), *_shared_tokens(home)]:
            raise HomeError(*clashes, *self._faults)
        return home

    def _file(self, file: str, parse: Callable[[str, str], T]) -> T | None:
        """The file's value, parsed only if it changed; if it is broken, the last good one."""
        try:
            text = self._read(file)
            if file not in self._good or self._good[file][0] != text:
                self._good[file] = text, parse(file, text)
                self._save_good_version(file, text)
        except HomeError as error:
            self._faults += error.faults
            if self._draft(file) is not None:
                self._rejected_drafts.add(file)
            if (
                file not in self._good
                and self._good_folder
                and (text := read_text(self._good_folder, file))
            ):
                with contextlib.suppress(HomeError):
                    self._good[file] = text, parse(file, text)
        return cast(T, self._good[file][1]) if file in self._good else None

    def _save_good_version(self, file: str, text: str) -> None:
        """Save a file's good version, so that it stays in force after a restart."""
        if (
            self._good_folder
            and self._thorough
            and file != ".env"
            and read_text(self._good_folder, file) != text
        ):
            with contextlib.suppress(OSError):  # a full disk must not stop a good edit
                write_atomically(self._good_folder / file, text.encode(), 0o600)

    def _settings(self, file: str, text: str) -> Settings:
        # An editor that saves in two steps leaves an empty file, and defaults would drop the owner.
        if not text.strip():
            raise HomeError(Fault(file, 1, "", "is missing or empty; `retinue init` writes one"))
        document = mcp_paste.read(file, text)
        settings = document.read(Settings)
        odd = [name for name in settings.mcp_servers if not mcp.NAME.fullmatch(name)]
        rule = "a name is up to 32 letters, digits and -, with single _ between them; rename it to "
        _refuse(document, [(("mcpServers", name), rule + mcp.usable_name(name)) for name in odd])
        return settings

    def _unfinished_servers(self, settings: Settings, secrets: Mapping[str, str]) -> list[Fault]:
        problems = [
            (("mcpServers", name, *location), problem)
            for name, server in settings.mcp_servers.items()
            for location, problem in server.unfinished(secrets)
        ]
        if not problems:
            return []
        document = mcp_paste.read("config.yaml", self._good["config.yaml"][0])
        return [document.fault(*problem) for problem in problems]

    def _whitelist(self, file: str, text: str) -> Whitelist:
        return parse_whitelist(file, text, self._validators.whitelist)

    def _persona(self, file: str, text: str) -> Persona:
        persona = parse_persona(self.root, file, text)
        _refuse(persona.document, self._validators.persona(persona))
        return persona

    def _personas(self) -> dict[str, Persona]:
        names = sorted(path.name for path in self._glob("personas", "*.[mM][dD]"))
        files = [f"personas/{name}" for name in names if not name.startswith((".", "~", "#"))]
        if not files:
            self._faults.append(Fault("personas/", 1, "", "holds no persona; add a NAME.md file"))
        for first, second in pairwise(files):
            if Path(first).stem == Path(second).stem:
                self._faults.append(Fault(first, 1, "", f"has the same name as {second}; keep one"))
        read = map(partial(self._file, parse=self._persona), files)
        return {persona.name: persona for persona in read if persona}

    def _skills(self) -> dict[str, Skill]:
        folders = sorted(path.parent.name for path in self._glob("skills", "[!.]*/SKILL.md"))
        parse = partial(parse_skill, self.root)
        read = (self._file(f"skills/{folder}/SKILL.md", parse) for folder in folders)
        return {skill.name: skill for skill in read if skill}

    def _pipeline(self, file: str, text: str) -> Pipeline:
        pipeline = parse_pipeline(file, text)
        if problems := list(self._validators.pipeline(pipeline)):
            _refuse(Document(file, text), problems)
        return pipeline

    def _pipelines(self) -> dict[str, Pipeline]:
        paths = self._glob("pipelines", "[!.~#]*")
        files = [path for path in paths if path.suffix.lower() in (".yaml", ".yml")]
        self._faults += (refused := misnamed(files)).values()
        files = [path for path in files if path not in refused]
        read = {path.stem: self._file(f"pipelines/{path.name}", self._pipeline) for path in files}
        return {name: pipeline for name, pipeline in read.items() if pipeline}

    def _use_proxies(self, stored: Mapping[str, str]) -> None:
        """Take proxies from the shell, else `.env`, else the shell that installed the service."""
        shell = proxies.as_started(self._environ)
        sources = (shell, stored, terminal.saved(self.root, shell))
        for source in sources:
            self.redact.learn({name: source[name] for name in proxies.NAMES & source.keys()})
        try:
            found = proxies.read(*sources)
        except proxies.ProxyError as error:
            raise HomeError(Fault("the shell's environment", 1, "", str(error))) from None
        if self._environ is os.environ:
            proxies.export(found, "\n".join([self._good["config.yaml"][0], *stored.values()]))

    def _secrets(
        self, stored: dict[str, str], settings: Settings, personas: Iterable[Persona]
    ) -> dict[str, str]:
        """Return `.env`, overridden by those variables of the environment that the home names."""
        named = {SHARED_TOKEN, *settings.variables, *stored}
        for persona in personas:
            named.update(persona.profile.env, filter(None, [persona.profile.token_env]))
        shell = proxies.as_started(self._environ)
        overrides = {name: shell[name] for name in named if shell.get(name)}
        self.redact.learn(stored)
        self.redact.learn(overrides)
        SignInFile(self.root, self.redact).learn_tokens()
        for server in settings.mcp_servers.values():
            self.redact.learn(server.pasted_secrets)
        return stored | overrides


@lru_cache(maxsize=2)
def parse_whitelist(file: str, text: str, validate: Callable[[Whitelist], Problems]) -> Whitelist:
    """Parse and validate a whitelist.

    The result is cached, because this is most of the cost of a load, and the wizard and the doctor
    load the home at each step.
    """
    document = Document(file, text)
    whitelist = document.read(Whitelist)
    _refuse(document, validate(whitelist))
    return whitelist


def _refuse(document: Document, problems: Problems) -> None:
    if faults := [document.fault(*problem) for problem in problems]:
        raise HomeError(*faults)


def _token_faults(personas: Iterable[Persona], secrets: Mapping[str, str]) -> Iterable[Fault]:
    odd = "does not look like a bot token (123456:ABC…); copy it again from BotFather"
    if SHARED_TOKEN in secrets and not TOKEN_SHAPE.fullmatch(secrets[SHARED_TOKEN]):
        yield Fault(".env", 1, SHARED_TOKEN, odd)
    for persona in personas:
        name = persona.profile.token_env
        if name and name not in secrets:
            yield persona.document.fault(["token_env"], not_set(name))
        elif name and not TOKEN_SHAPE.fullmatch(secrets[name]):
            yield persona.document.fault(["token_env"], f"{name} {odd}")


def _unknown_servers(personas: Iterable[Persona], settings: Settings) -> Iterable[Fault]:
    known = ", ".join(settings.mcp_servers) or "none"
    for persona in personas:
        for number, name in enumerate(persona.profile.mcp):
            if name not in settings.mcp_servers:
                problem = f"there is no server {name}; mcpServers in config.yaml has {known}"
                yield persona.document.fault(["mcp", number], problem)


def _shared_names(home: Home) -> Iterable[Fault]:
    holders: dict[str, Persona] = {}
    for persona in home.personas.values():
        for name in persona.names:
            if (other := holders.setdefault(name, persona)) is not persona:
                problem = f"{other.name} and {persona.name} both answer to {name}; rename one"
                yield persona.document.fault(["aliases"], problem)


def _shared_tokens(home: Home) -> Iterable[Fault]:
    holders: dict[str, Persona] = {}
    for persona in home.personas.values():
        if token := home.token(persona):
            own_token = home.secrets.get(persona.profile.token_env or "")
            if persona is not home.secretary and not own_token:
                continue
            if (other := holders.setdefault(token, persona)) is not persona:
                problem = (
                    f"{other.name} and {persona.name} have the same bot token; give each its own, "
                    f"or remove token_env to share the {SHARED_TOKEN} bot"
                )
                yield persona.document.fault(["token_env"], problem)
