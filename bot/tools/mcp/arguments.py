"""Checks a call against the schema that its MCP server published, before any card is raised."""

import itertools
import logging
from collections.abc import Iterator
from typing import Any

import regex

from bot.home.text import clip
from bot.store.rows import Json
from bot.tools.base import ToolError

log = logging.getLogger(__name__)

MOST_FAULTS = 5
PATTERN_SECONDS = 0.1


def check_arguments(schema: Json, arguments: Json) -> None:
    """Raise `ToolError` if the arguments break the schema.

    A schema that is itself broken blocks nothing: the server has the last word on the call.
    """
    try:
        faults = list(itertools.islice(_faults(schema, arguments), MOST_FAULTS))
    except Exception as error:  # jsonschema fails in many ways on a malformed schema
        log.debug("A tool's schema cannot be checked against: %s", error)
        return
    if faults:
        raise ToolError(f"Invalid arguments ({'; '.join(faults)}). Correct them and call again.")


def _faults(schema: Json, arguments: Json) -> Iterator[str]:
    import jsonschema  # slow to import, and only homes with MCP servers need it
    import referencing

    def pattern(validator: Any, wanted: str, value: Any, _: Json) -> Iterator[Any]:
        """Unlike `re`, `regex` knows JavaScript's \\p{...} and can give up on a slow pattern."""
        if isinstance(value, str) and not regex.search(wanted, value, timeout=PATTERN_SECONDS):
            yield jsonschema.ValidationError(f"does not match {wanted}")

    validators: Any = jsonschema.validators
    draft = validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    draft.check_schema(schema, format_checker=None)
    # With `$schema`, a reference to the root would go back to the unextended validator.
    root = {key: value for key, value in schema.items() if key != "$schema"}
    # The default registry would fetch any URL that a `$ref` names.
    checker = validators.extend(draft, {"pattern": pattern})(root, registry=referencing.Registry())
    for error in checker.iter_errors(arguments):
        fault = jsonschema.exceptions.best_match([error])
        place = ".".join(map(str, fault.absolute_path)) or "input"
        yield f"{place}: {clip(fault.message, 300)}"
