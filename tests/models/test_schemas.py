"""Tool schemas, rewritten for each provider."""

import copy
import json
import random

import jsonschema
import pytest

from bot.models.schemas import CLAUDE, GEMINI, PLAIN, AdaptedSchema, UnusableSchemaError, dialect_of
from tests.support.schemas import ODD, TEXT, arguments, schema_flaws

PROVIDERS = ["anthropic", "openai", "gemini", "llama.cpp"]


def adapted(name, dialect=PLAIN):
    return AdaptedSchema(ODD[name], dialect).schema


@pytest.mark.parametrize("provider", PROVIDERS)
def test_odd_schemas_become_acceptable(provider):
    originals = copy.deepcopy(ODD)
    assert any(list(schema_flaws(provider, schema)) for schema in ODD.values())
    for name in ODD:
        schema = adapted(name, dialect_of(f"{provider}/m"))
        assert not list(schema_flaws(provider, schema)), name
        jsonschema.Draft202012Validator.check_schema(schema)
    assert originals == ODD


def test_the_dialect_follows_the_model_behind_a_gateway():
    assert dialect_of("openrouter/google/gemini-3.8-flash") == GEMINI
    assert dialect_of("claude-code/opus") == CLAUDE


def test_an_acceptable_schema_is_sent_byte_for_byte():
    schema = {"properties": {"a": {"pattern": r"\S", "type": "string"}}, "type": "object"}
    assert json.dumps(AdaptedSchema(schema, CLAUDE).schema) == json.dumps(schema)


def test_a_dropped_constraint_is_described():
    assert adapted("unanchored_pattern") == arguments(a=TEXT | {"description": r"(pattern: \S)"})
    assert adapted("enums", GEMINI)["properties"]["a"]["description"] == "(enum: [1, 2])"


def test_references_and_combinations_keep_their_properties():
    assert adapted("reference") == arguments(a=arguments(x=TEXT))
    assert adapted("top_reference") == arguments(a=TEXT)
    assert adapted("top_all") == arguments(a=TEXT, b=TEXT) | {"required": ["a"]}
    assert adapted("top_union")["properties"] == {"id": TEXT, "url": TEXT}
    assert "required" not in adapted("top_union")


def test_arguments_named_like_keywords_are_kept():
    schema = arguments(pattern=TEXT, properties=arguments(type=TEXT), anyOf=TEXT)
    assert AdaptedSchema(schema, GEMINI).schema == schema


@pytest.mark.parametrize(
    ("name", "own", "models"),
    [
        ("names", {"filter[name]": "a", "$top": "b"}, {"filter_name": "a", "top_2": "b"}),
        ("names", {"top": "c", "名": "d"}, {"top": "c", "arg": "d"}),
        ("nested_names", {"rows": [{"@id": "1"}]}, {"rows": [{"id": "1"}]}),
        ("recursive", {"$or": [{"$or": [{"$eq": "x"}]}]}, {"or": [{"or": [{"eq": "x"}]}]}),
        ("names", "not JSON", "not JSON"),
    ],
)
def test_renamed_arguments_map_both_ways(name, own, models):
    schema = AdaptedSchema(ODD[name], CLAUDE)
    assert schema.from_model(models) == own
    assert schema.to_model(own) == models


def test_the_keys_of_a_free_form_object_are_never_renamed():
    schema = AdaptedSchema(arguments(**{"$top": TEXT, "data": {"type": "object"}}), PLAIN)
    assert schema.from_model({"top": "1", "data": {"top": 2}}) == {"$top": "1", "data": {"top": 2}}


def test_no_value_is_lost_when_a_call_uses_both_names():
    given = {"filter_name": "a", "filter[name]": "b"}
    assert AdaptedSchema(ODD["names"], PLAIN).from_model(given) == given


def test_references_that_multiply_are_cut_short():
    levels = {
        str(level): arguments(**{name: {"$ref": f"#/$defs/{level + 1}"} for name in "abcdef"})
        for level in range(30)
    }
    schema = AdaptedSchema({"$ref": "#/$defs/0", "$defs": levels}, PLAIN).schema
    assert list(schema["properties"]) == list("abcdef")
    assert len(json.dumps(schema)) < 100_000


@pytest.mark.parametrize("schema", [TEXT, [], None])
def test_arguments_must_be_an_object(schema):
    with pytest.raises(UnusableSchemaError):
        AdaptedSchema(schema, PLAIN)


def malformed(rng, depth):
    leaves = [None, True, False, 3, "#", "#/properties", "array", "object", "null", "$x", [], {}]
    keys = "type properties items anyOf oneOf allOf $ref enum const required pattern description $x"
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(leaves)
    if rng.random() < 0.3:
        return [malformed(rng, depth - 1) for _ in range(2)]
    return {key: malformed(rng, depth - 1) for key in rng.sample(keys.split(), 4)}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_any_malformed_argument_becomes_acceptable(provider):
    rng = random.Random(1)
    for _ in range(300):
        original = arguments(a=malformed(rng, 4))
        schema = AdaptedSchema(original, dialect_of(f"{provider}/m")).schema
        assert not list(schema_flaws(provider, schema)), original
