"""What providers refuse in a tool's schema, and odd schemas of the kinds that MCP servers publish.

The rules follow a real llama.cpp server, and public reports of the other providers' errors.
"""

import re

TEXT = {"type": "string"}
GEMINI_FIELDS = {
    *("type", "format", "title", "description", "nullable", "enum", "default", "anyOf"),
    *("items", "minItems", "maxItems", "properties", "required", "minimum", "maximum"),
    *("minLength", "maxLength", "pattern"),
}


def arguments(**properties):
    return {"type": "object", "properties": properties}


ODD = {
    "unanchored_pattern": arguments(a=TEXT | {"pattern": r"\S"}),
    "class_pattern": arguments(a=TEXT | {"pattern": r"^\d+\p{L}(?!x)$"}),
    "large_bounds": arguments(a=TEXT | {"maxLength": 100_000, "format": "uri"}),
    "names": arguments(**{"filter[name]": TEXT, "$top": TEXT, "top": TEXT, "名": TEXT, "": TEXT}),
    "long_name": arguments(**{"n" * 80: TEXT, "n" * 81: TEXT, "page-size": TEXT, "2fa": TEXT}),
    "nested_names": arguments(rows={"type": "array", "items": arguments(**{"@id": TEXT})}),
    "no_items": arguments(a={"type": "array"}, b={"type": ["array", "null"], "items": {}}),
    "tuple": arguments(a={"type": "array", "items": [TEXT, {"type": "number"}]}),
    "untyped": arguments(a={}, b=True, c={"description": "Anything"}, d={"not": {}}, e=False),
    "enums": arguments(a={"enum": [1, 2]}, b={"const": "x"}, c={"enum": ["", "a", None]}),
    "nullable": arguments(a={"anyOf": [TEXT, {"type": "null"}], "default": None}),
    "union": arguments(a={"oneOf": [TEXT, {"type": "integer"}], "description": "Either"}),
    "draft_4": arguments(a={"type": "number", "exclusiveMinimum": True, "required": True}),
    "unknown_type": arguments(a={"type": "file", "x-order": 1}) | {"required": ["a", "gone"]},
    "map": arguments(a={"type": "object", "additionalProperties": TEXT, "propertyNames": TEXT}),
    "reference": arguments(a={"$ref": "#/$defs/a~1b"}) | {"$defs": {"a/b": arguments(x=TEXT)}},
    "lost_reference": arguments(a={"$ref": "#/$defs/gone"}),
    "recursive": arguments(**{"$or": {"type": "array", "items": {"$ref": "#"}}, "$eq": TEXT}),
    "top_reference": {"$ref": "#/definitions/A", "definitions": {"A": arguments(a=TEXT)}},
    "top_all": {"allOf": [arguments(a=TEXT) | {"required": ["a"]}, arguments(b=TEXT)]},
    "top_union": {
        "anyOf": [
            arguments(id=TEXT) | {"required": ["id"]},
            arguments(url=TEXT) | {"required": ["url"]},
        ]
    },
    "empty": {},
}


def nodes(schema):
    """The schema and every schema inside it."""
    yield schema
    if isinstance(schema, dict):
        for key in ("properties", "$defs", "definitions"):
            for inner in (schema.get(key) or {}).values():
                yield from nodes(inner)
        for key in ("anyOf", "oneOf", "allOf"):
            for inner in schema.get(key) or []:
                yield from nodes(inner)
        if "items" in schema:
            yield from nodes(schema["items"])


def schema_flaws(provider, schema):
    """The reasons for which the provider would refuse a request with this tool."""
    if provider != "llama.cpp" and (
        schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}
    ):
        yield "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level"
    rules = {"anthropic": _anthropic, "gemini": _gemini, "llama.cpp": _llama}.get(provider, _openai)
    for node in nodes(schema):
        yield from rules(node if isinstance(node, dict) else {})


def _anthropic(node):
    if not all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in node.get("properties", {})):
        yield "input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"
    draft_4 = [node.get("exclusiveMinimum"), node.get("required")]
    if isinstance(node.get("items"), list) or any(value is True for value in draft_4):
        yield "input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12"


def _openai(node):
    if node.get("type") == "array" and "items" not in node:
        yield "Invalid schema for function: array schema missing items"
    if r"\p{" in node.get("pattern", ""):
        yield "Invalid schema for function: the pattern is not a 'regex'"


def _gemini(node):
    if unknown := node.keys() - GEMINI_FIELDS:
        yield f"Unknown name {min(unknown)!r} at 'tools[0].function_declarations'"
    if "anyOf" in node and len(node) > 1:
        yield "schema specified other fields alongside any_of"
    if "anyOf" not in node and not isinstance(node.get("type"), str):
        yield "schema didn't specify the schema type field"
    if node.get("type") == "array" and not node.get("items"):
        yield "parameters.items: missing field"
    if not all(value and isinstance(value, str) for value in node.get("enum", [])):
        yield "Invalid value at 'parameters.enum' (TYPE_STRING)"
    if node.get("format") not in (None, "enum", "date-time"):
        yield "parameters.format: only 'enum' and 'date-time' are supported for STRING type"
    required = node.get("required", [])
    if required is True or set(required) - node.get("properties", {}).keys():
        yield "parameters.required: property is not defined"


def _llama(node):
    if "pattern" in node and not re.fullmatch(r"\^.*\$", node["pattern"]):
        yield "JSON schema conversion failed: Pattern must start with '^' and end with '$'"
    if r"\p{" in node.get("pattern", ""):
        yield "JSON schema conversion failed: Invalid number in curly brackets"
    # Some builds only log this one, and then answer without a grammar.
    if re.search(r"\\[dS]", node.get("pattern", "")) or node.get("maxLength", 0) > 2000:
        yield "failed to parse grammar"
