"""Where a piece of work happens. This is the only module that chooses."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from bot.home.files import expand_user
from bot.home.home import Home
from bot.home.persona import Persona
from bot.store.board import Task
from bot.store.rows import Conversation, Setup

Confinement = Literal["none", "workspace", "read-only"]
"""What commands may change: anything, only the workspace's directory, or nothing."""


@dataclass(frozen=True)
class Workspace:
    """A project, the directory that holds its files for this work, and how far the work may reach.

    Grants bind to the project, so they hold in any copy of it. The write lock binds to the
    directory, so work in different copies never waits.
    """

    project: Path
    directory: Path
    confinement: Confinement = "none"

    @property
    def is_copy(self) -> bool:
        return self.directory != self.project

    def assign(self, setup: Setup) -> Setup:
        """Return `setup` for work that happens here too, under its own persona's confinement."""
        directory = "" if self.directory == self.project else str(self.directory)
        return replace(setup, workspace=str(self.project), directory=directory)


def of_persona(persona: Persona) -> Workspace:
    """Return the workspace that a persona's file gives it."""
    sandbox = persona.profile.sandbox
    return Workspace(persona.workspace, persona.workspace, "none" if sandbox == "off" else sandbox)


def of_conversation(persona: Persona, conversation: Conversation) -> Workspace:
    """Return the workspace that a conversation was assigned, or else its persona's."""
    setup, own = conversation.setup, of_persona(persona)
    project = Path(setup.workspace or own.project)
    confinement = "read-only" if setup.read_only else own.confinement
    return Workspace(project, Path(setup.directory or project), confinement)


def folder_at(base: Path, typed: str) -> Path:
    """Return the path that an owner typed. A `~name` that is no user's stays as it is."""
    return Path(os.path.normpath(base / expand_user(typed)))


def of_folder(persona: Persona, folder: str, assigned: Workspace) -> Workspace:
    """Return a folder that the owner named as the workspace. A copy of it stays in use."""
    project = folder_at(persona.workspace, folder)
    if project == assigned.project:
        return assigned
    return replace(assigned, project=project, directory=project)


def of_task(home: Home, task: Task) -> Workspace:
    """Return a board task's workspace. A substitute works where the first assignee did."""
    own = of_persona(home.personas[task.assignee])
    project = Path(task.flow.workspace or own.project)
    return replace(own, project=project, directory=project)


def wants_copy(home: Home, persona: Persona, work: Conversation) -> bool:
    """Return whether work that is not a chat should have its own copy of its project.

    In its persona's own project that persona's `isolate` decides, and elsewhere the project's.
    """
    workspace = of_conversation(persona, work)
    if workspace.confinement == "read-only":
        return False
    if workspace.project == persona.workspace:
        return persona.profile.isolate
    keepers = (other for other in home.personas.values() if other.workspace == workspace.project)
    return any(keeper.profile.isolate for keeper in keepers)
