"""Work that every test would repeat with the same result, done once in a test's own process.

A process of its own, such as `team.spawn(fresh=True)` starts, takes none of these.
"""

import functools
import gc
import importlib
import os
import sqlite3

import httpx
import httpx2

from bot.home import schema
from bot.home.loader import Loader
from bot.store import migrate
from bot.tools.base import Tool


@functools.cache
def take():
    _load_certificates_once()
    _describe_each_tool_once()
    _build_the_empty_database_once()
    _scan_each_yaml_text_once()
    _check_each_whitelist_once()


@functools.cache
def load_sdk():
    """The service imports it on a thread as it starts, and cannot stop until that is done.

    On a busy machine that outlasts the patience of whichever test comes first.
    """
    importlib.import_module("bot.models.anthropic")
    gc.freeze()


def _remembered(function, key):
    results = {}

    def remembering(*arguments, **options):
        if (asked := key(*arguments, **options)) not in results:
            results[asked] = function(*arguments, **options)
        return results[asked]

    return remembering


def _load_certificates_once():
    """Each HTTP client reads the machine's whole bundle, which takes 40 ms."""

    def key(**options):
        return *options.items(), os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR")

    for module in (httpx._transports.default, httpx2._transports.default):
        module.create_ssl_context = _remembered(module.create_ssl_context, key)


def _describe_each_tool_once():
    """The tools' JSON schemas cost more than the rest of a first turn."""
    Tool.spec.func = _remembered(Tool.spec.func, lambda t: (t.name, t.description, t.args))


def _build_the_empty_database_once():
    """A new home gets a copy, in place of running every migration. Any other is upgraded."""
    upgrade, everything = migrate._upgrade, list(migrate.MIGRATIONS)

    @functools.cache
    def template():
        db = sqlite3.connect(":memory:", check_same_thread=False)
        upgrade(db, None)
        return db

    def copy_then_upgrade(db, path):
        if path.stat().st_size == 0 and everything == migrate.MIGRATIONS:
            template().backup(db)
        upgrade(db, path)

    migrate._upgrade = copy_then_upgrade


def _scan_each_yaml_text_once():
    """The scanner is pure Python. Only a text read to its end is kept, so errors stay in order."""
    scanned = {}

    class Remembering(schema.YAML):
        def parse(self, text):
            events = []
            for event in scanned.get(text) or super().parse(text):
                events.append(event)
                yield event
            scanned[text] = events

    schema.YAML = Remembering


def _check_each_whitelist_once():
    """The starter whitelist takes longer to check than most tests take to run."""
    Loader._whitelist = _remembered(Loader._whitelist, lambda it, _, text: (text, it._thorough))
