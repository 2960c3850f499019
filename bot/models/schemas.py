"""Rewrites a tool's JSON Schema into the subset that a provider accepts.

Providers refuse a whole request over one keyword in one tool. The rewritten schema only guides the
model: a call is validated against the original. So a rewrite may allow more than the original
does, and a constraint that it drops is put into the description instead.
"""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from bot.store.rows import Json

NAME_CHARS = 64
TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
ANY_TYPE = ("string", "number", "boolean", "object", "array")
UNIONS = ("anyOf", "oneOf")
NUMBER = (int, float)
CONSTRAINTS: dict[str, tuple[type, ...]] = {
    "pattern": (str,),
    "format": (str,),
    "minimum": NUMBER,
    "maximum": NUMBER,
    "exclusiveMinimum": NUMBER,
    "exclusiveMaximum": NUMBER,
    "multipleOf": NUMBER,
    "minLength": (int,),
    "maxLength": (int,),
    "minItems": (int,),
    "maxItems": (int,),
    "uniqueItems": (bool,),
}
"""Each with the types of value that JSON Schema 2020-12 allows it."""
DESCRIBED = (*CONSTRAINTS, "default", "examples", "enum", "patternProperties", "prefixItems")
"""Keywords that are worth a place in the description when they cannot be sent."""
DEPTHS = (16, 8, 6, 4, 3, 2, 1)
MOST_NODES = 2000
"""Inlining references can grow a schema exponentially. One past this size is cut at less depth."""


@dataclass(frozen=True)
class SchemaDialect:
    constraints: bool = False  # takes patterns, formats, bounds and defaults
    untyped: bool = False  # takes a schema without a type as any value
    openapi: bool = False  # no null, no additionalProperties, only strings in enums, anyOf alone
    name: str = r"[A-Za-z0-9_.-]+"  # of an argument


CLAUDE = SchemaDialect(constraints=True, untyped=True)
GEMINI = SchemaDialect(openapi=True, name=r"[A-Za-z_][A-Za-z0-9_]*")
PLAIN = SchemaDialect()
"""llama.cpp makes a grammar of the schema, which fails on most patterns and on large bounds. Hosted
providers each have their own flavour of pattern, and any server may be behind `compatible`."""


def dialect_of(model: str) -> SchemaDialect:
    """The dialect for PROVIDER/MODEL. A gateway passes schemas on to Gemini as they are."""
    if model.partition("/")[0] in ("anthropic", "claude-code"):
        return CLAUDE
    return GEMINI if "gemini" in model.lower() else PLAIN


class UnusableSchemaError(Exception):
    """The schema cannot be expressed as a tool's arguments."""


class _TooLargeError(Exception):
    pass


def free_name(original: str, taken: set[str]) -> str:
    """A name like `original` that every provider accepts and that is not taken."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", original).strip("_")
    if not stem[:1].isalpha():
        stem = f"arg_{stem}".rstrip("_")
    stem = stem[: NAME_CHARS - 6]
    numbered = (f"{stem}_{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if name not in taken)


class AdaptedSchema:
    """A tool's schema as one provider accepts it.

    `schema` is what the provider is sent. The methods translate arguments to and from it.
    """

    def __init__(self, original: Any, dialect: SchemaDialect) -> None:
        if not isinstance(original, dict) or "object" not in (_types(original) or ["object"]):
            raise UnusableSchemaError("its arguments are not described as an object")
        self._root, self._dialect = original, dialect
        self._nodes = 0
        try:
            self._aliases = _aliases(original, dialect)
            schema = self._fitted()
        except RecursionError:
            raise UnusableSchemaError("its schema is nested too deeply") from None
        # Even the order of keys is part of the prefix that cached prompts and thinking rely on.
        self.schema: Json = original if schema == original else schema

    def to_model(self, arguments: Any) -> Any:
        """A call's arguments under the names that the model was given."""
        return self._renamed(arguments, [self._root], self._aliases)

    def from_model(self, arguments: Any) -> Any:
        """A call's arguments under the tool's own names."""
        originals = {alias: name for name, alias in self._aliases.items()}
        return self._renamed(arguments, [self._root], originals)

    def _renamed(self, value: Any, schemas: list[Any], names: dict[str, str]) -> Any:
        """Rename the declared properties in a value. The keys of a free-form object are data."""
        if not names or not schemas or not isinstance(value, dict | list):
            return value
        nodes = list(self._branches(schemas))
        if isinstance(value, list):
            items = [item for node in nodes for item in _item_schemas(node)]
            return [self._renamed(item, items, names) for item in value]
        renamed = {}
        for key, inner in value.items():
            new = names.get(key, key)
            declared = [
                schema
                for node in nodes
                for name, schema in _properties(node).items()
                if name in (key, new)
            ]
            if not declared or new in value:
                new = key
            inside = declared or [schema for node in nodes for schema in _value_schemas(node)]
            renamed[new] = self._renamed(inner, inside, names)
        return renamed

    def _branches(self, schemas: list[Any]) -> Iterator[Json]:
        """The schemas, and all that they refer to or combine."""
        pending, seen = list(schemas), set()
        while pending:
            node = pending.pop(0)
            if isinstance(node, dict) and id(node) not in seen:
                seen.add(id(node))
                yield node
                pending.append(self._target(node))
                pending += [part for key in (*UNIONS, "allOf") for part in _list(node, key)]

    def _target(self, node: Json) -> Any:
        """What the node's `$ref` points to, or None. Nothing outside the schema is fetched."""
        reference = node.get("$ref")
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            return None
        target: Any = self._root
        for step in unquote(reference).split("/")[1:]:
            if isinstance(target, list):
                target = {str(index): item for index, item in enumerate(target)}
            if not isinstance(target, dict):
                return None
            target = target.get(step.replace("~1", "/").replace("~0", "~"))
        return target

    def _fitted(self) -> Json:
        for depth in DEPTHS:
            self._nodes = 0
            try:
                top, path = self._top()
                return {"properties": {}} | self._typed(top, "object", depth, path)
            except _TooLargeError:
                continue
        raise UnusableSchemaError("its schema is too large")

    def _top(self) -> tuple[Json, tuple[int, ...]]:
        """The root as one object with the properties of all its alternatives."""
        top, path = self._inlined(self._root, ())
        top.pop("enum", None)
        options = [self._inlined(option, path)[0] for option in _options(top)]
        if not options:
            return top, path
        choices: dict[str, list[Any]] = {}
        for node in self._branches([top]):
            for name, schema in _properties(node).items():
                if schema not in choices.setdefault(name, []):
                    choices[name].append(schema)
        top["properties"] = {name: {"anyOf": schemas} for name, schemas in choices.items()}
        needs = [_required(option) for option in options]
        always = [name for name in needs[0] if all(name in need for need in needs)]
        top["required"] = _required(top) + always
        if any(need != needs[0] for need in needs):
            sets = [[self._aliases.get(name, name) for name in need] for need in needs]
            top = _noted(top, [f"give one of these sets: {json.dumps(sets)}"])
        return top, path

    def _inlined(self, schema: Any, path: tuple[int, ...]) -> tuple[Json, tuple[int, ...]]:
        """A copy with `$ref` and `allOf` merged in, and the path that now includes them.

        `path` holds the ids of the enclosing schemas. One met again keeps only its type.
        """
        self._nodes += 1
        if self._nodes > MOST_NODES:
            raise _TooLargeError
        if not isinstance(schema, dict):
            return {}, path
        if id(schema) in path:
            outline = {"type": _types(schema)}
            return _noted(outline, ["same form as the enclosing value"]), path
        merged: Json = {}
        own = reached = (*path, id(schema))
        for part in [self._target(schema), *_list(schema, "allOf")]:
            if part is not None:
                inlined, further = self._inlined(part, own)
                merged = _merged(merged, inlined)
                if "$ref" in schema:
                    reached = (*reached, *further[len(own) :])
        merged = _merged(merged, schema)
        if "const" in merged:
            merged["enum"] = [merged["const"]]
        return {key: merged[key] for key in merged if key not in ("$ref", "allOf")}, reached

    def _adapted(self, schema: Any, depth: int, path: tuple[int, ...]) -> Json:
        node, path = self._inlined(schema, path)
        if depth <= 0:
            node = {key: node[key] for key in ("type", "description", "enum") if key in node}
        if options := _options(node):
            shared = {key: node[key] for key in node if key in ("type", "properties", "required")}
            forms = []
            for option in options:
                inlined, further = self._inlined(option, path)
                forms.append(self._adapted(_merged(shared, inlined), depth - 1, further))
            return self._union(forms, self._annotations(node, {}))
        types = _types(node)
        if not types and self._dialect.untyped:
            return self._annotations(node, {})
        if len(types) == 1:
            return self._typed(node, types[0], depth, path)
        bare = {key: node[key] for key in node if key == "enum" or key not in DESCRIBED}
        bare.pop("description", None)
        if not types:
            bare["items"] = {"type": ["string", "number", "boolean", "object"]}
        forms = [self._typed(bare, kind, depth, path) for kind in types or ANY_TYPE]
        return self._union(forms, self._annotations(node, {}))

    def _typed(self, node: Json, kind: str, depth: int, path: tuple[int, ...]) -> Json:
        """The node as a schema of one type."""
        result: Json = {"type": kind}
        if kind == "object":
            result |= self._members(node, depth, path)
        elif kind == "array":
            items = _item_schemas(node)
            each = items[0] if len(items) == 1 else {"anyOf": items}
            result["items"] = self._adapted(each, depth - 1, path)
        values = [value for value in _list(node, "enum") if _is_of_type(value, kind)]
        if values and (not self._dialect.openapi or (kind == "string" and all(values))):
            result["enum"] = values
        return self._annotations(node, result)

    def _members(self, node: Json, depth: int, path: tuple[int, ...]) -> Json:
        properties = {}
        for name, schema in _properties(node).items():
            adapted = self._adapted(schema, depth - 1, path)
            if schema is False or (self._dialect.openapi and adapted.get("type") == "null"):
                continue
            if name in self._aliases:
                adapted = self._union([adapted], _noted({}, [f"stands for {name}"]))
            properties[self._aliases.get(name, name)] = adapted
        members: Json = {"properties": properties} if properties else {}
        required = (self._aliases.get(name, name) for name in _required(node))
        if present := [name for name in dict.fromkeys(required) if name in properties]:
            members["required"] = present
        others = node.get("additionalProperties")
        if self._dialect.openapi or others is None or "patternProperties" in node:
            return members
        if others and isinstance(others, dict):
            return members | {"additionalProperties": self._adapted(others, depth - 1, path)}
        return members | {"additionalProperties": others is not False}

    def _annotations(self, node: Json, result: Json) -> Json:
        """`result` with the node's description and constraints, as keywords or else as words."""
        result, notes = dict(result), []
        if isinstance(node.get("description"), str):
            result["description"] = node["description"]
        for key in DESCRIBED:
            if key not in node or key in result or node[key] is None:
                continue
            if self._dialect.constraints and _is_valid(key, node[key]):
                result[key] = node[key]
            elif key == "pattern":
                notes.append(f"pattern: {node[key]}")
            else:
                notes.append(f"{key}: {json.dumps(node[key], ensure_ascii=False)[:300]}")
        return _noted(result, notes)

    def _union(self, forms: list[Json], annotations: Json) -> Json:
        """A schema that allows any of the adapted forms."""
        flat: list[Json] = []
        for form in forms:
            for option in form["anyOf"] if form.keys() == {"anyOf"} else [form]:
                if option not in flat:
                    flat.append(option)
        if self._dialect.openapi:
            flat = [option for option in flat if option.get("type") != "null"] or flat
        if len(flat) == 1:
            return _described(flat[0], annotations)
        if self._dialect.openapi:
            return {"anyOf": [_described(flat[0], annotations), *flat[1:]]}
        return {"anyOf": flat} | annotations


def _aliases(schema: Json, dialect: SchemaDialect) -> dict[str, str]:
    """A new name for each property, at any depth, whose own the provider would refuse."""
    names = dict.fromkeys(_property_names(schema))
    taken, aliases = set(names), {}
    for name in names:
        if len(name) > NAME_CHARS or not re.fullmatch(dialect.name, name):
            aliases[name] = free_name(name, taken)
            taken.add(aliases[name])
    return aliases


def _property_names(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _properties(value)
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _property_names(inner)


def _list(node: Json, key: str) -> list[Any]:
    value = node.get(key)
    return value if isinstance(value, list) else []


def _properties(node: Json) -> Json:
    value = node.get("properties")
    return value if isinstance(value, dict) else {}


def _required(node: Json) -> list[str]:
    return [name for name in _list(node, "required") if isinstance(name, str)]


def _options(node: Json) -> list[Any]:
    return [option for key in UNIONS for option in _list(node, key)]


def _item_schemas(node: Json) -> list[Any]:
    """The schemas that an array's items may have, whether it is a list or a tuple."""
    each = [node["items"]] if isinstance(node.get("items"), dict) else _list(node, "items")
    return [*_list(node, "prefixItems"), *each]


def _value_schemas(node: Json) -> list[Any]:
    """The schemas of an object's undeclared properties."""
    others = node.get("additionalProperties")
    return [others] if isinstance(others, dict) else []


def _types(node: Json) -> list[str]:
    """The types that the node names, or else those that its other keywords imply."""
    named = [str(name).lower() for name in _list(node, "type") or [node.get("type")]]
    if known := [kind for kind in dict.fromkeys(named) if kind in TYPES]:
        return known
    if values := _list(node, "enum"):
        kinds = (kind for kind in TYPES if kind != "integer")
        return [kind for kind in kinds if any(_is_of_type(value, kind) for value in values)]
    if "properties" in node:
        return ["object"]
    return ["array"] if _item_schemas(node) else []


def _is_of_type(value: Any, kind: str) -> bool:
    classes = {"string": (str,), "number": NUMBER, "integer": (int,), "boolean": (bool,)}
    return value is None if kind == "null" else type(value) in classes.get(kind, ())


def _is_valid(key: str, value: Any) -> bool:
    if key == "pattern" and isinstance(value, str):
        try:
            re.compile(value)
        except (re.error, OverflowError):
            return False
    if type(value) not in CONSTRAINTS.get(key, ()):
        return key == "default"
    if key == "multipleOf":
        return bool(value > 0)
    return not key.endswith(("Length", "Items")) or value >= 0


def _merged(first: Json, second: Json) -> Json:
    """Both schemas as one. Where they disagree, the second is taken."""
    merged = first | second
    if _properties(first):
        merged["properties"] = _properties(first) | _properties(second)
    if _required(first):
        merged["required"] = _required(first) + _required(second)
    return merged


def _described(schema: Json, annotations: Json) -> Json:
    """The schema with the annotations added, keeping the descriptions of both."""
    both = [part["description"] for part in (annotations, schema) if part.get("description")]
    return schema | annotations | ({"description": " ".join(both)} if both else {})


def _noted(schema: Json, notes: list[str]) -> Json:
    if not notes:
        return schema
    return schema | {"description": f"{schema.get('description', '')} ({'; '.join(notes)})".strip()}
