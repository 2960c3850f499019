import asyncio

import pytest

from bot.models import media
from bot.models.base import ModelError, Reply, Request
from bot.models.pictures import RefusedPictures
from bot.store.rows import Message
from tests.support.replies import HttpError, call
from tests.support.samples import picture


def request(*names):
    """A window in which each step's result holds one picture."""
    files = [{"path": f"/{name}", "name": name, "mime": "image/png"} for name in names]
    results = [{"id": "a", "text": "Shot.", "failed": False, "pictures": [file]} for file in files]
    messages = [Message(window=1, turn=1, role="user", results=[result]) for result in results]
    return Request("a/model", "", [], messages)


class Provider:
    def __init__(self, most, kind="rejected", said="Bad request"):
        self.most, self.error, self.sent = most, ModelError(kind, said), []

    async def send(self, request):
        results = [result for message in request.messages for result in message.results]
        self.sent.append([file["name"] for result in results for file in result["pictures"]])
        if len(self.sent[-1]) > self.most:
            raise self.error
        return Reply("\n".join(result["text"] for result in results))


def test_a_refused_picture_becomes_a_note_and_is_not_sent_again():
    refused, blind = RefusedPictures(), Provider(0, "auth", "No endpoints support image input")

    reply = asyncio.run(refused.ask(request("a"), blind.send))
    asyncio.run(refused.ask(request("a"), blind.send))

    assert "You cannot see a" in reply.text
    assert blind.sent == [["a"], [], []]


def test_a_provider_that_limits_their_number_keeps_the_newest():
    provider = Provider(2)

    asyncio.run(RefusedPictures().ask(request("a", "b", "c"), provider.send))

    assert provider.sent[-1] == ["c"]


def test_a_refusal_for_another_reason_costs_no_picture():
    refused, working = RefusedPictures(), Provider(1)
    with pytest.raises(ModelError):
        asyncio.run(refused.ask(request("a"), Provider(-1).send))

    asyncio.run(refused.ask(request("a"), working.send))

    assert working.sent == [["a"]]


def test_a_png_with_a_wrong_checksum_in_its_metadata_is_still_a_picture():
    sound = picture(kind="PNG", icc_profile=b"a profile")
    flawed = sound.replace(b"ICC Profile", b"ICC profile")

    assert flawed != sound
    assert media.picture(flawed) == media.picture(sound)


def look(team, *steps):
    ops = team.hire("ops")
    team.workspace("ops").mkdir(parents=True, exist_ok=True)
    (team.workspace("ops") / "chart.png").write_bytes(picture(kind="PNG"))
    team.model.on("ops", "look", call("read_file", path="chart.png"), *steps)
    team.start()
    ops.say("look")
    ops.expect("Looked")
    [result] = team.model.asked("ops")[-1].turns[-1][1]
    return result["content"]


def test_read_file_shows_a_picture(team):
    words, image = look(team, "Looked")

    assert words["text"] == "chart.png is a picture."
    assert image["source"]["media_type"] == "image/png"


def test_a_model_that_cannot_see_is_told_so_and_goes_on(team):
    refusal = HttpError(400, "invalid_request_error", "This model does not support image input")

    assert "You cannot see chart.png" in look(team, refusal, "Looked")


def look_with(team, provider, *steps):
    """The body of the last request, after the model has read a picture."""
    team.use(provider)
    ops = team.hire("ops")
    (team.workspace("ops") / "chart.png").write_bytes(picture(kind="PNG"))
    team.model.on("ops", "look", call("read_file", path="chart.png"), *steps)
    team.start()
    ops.say("look")
    ops.expect("Looked")
    return team.model.asked("ops")[-1].body


def test_the_responses_api_gets_a_picture_inside_the_calls_output(team):
    words, image = look_with(team, "openai", "Looked")["input"][-1]["output"]

    assert words["text"] == "chart.png is a picture."
    assert image["image_url"].startswith("data:image/png;base64,iVBOR")


def test_chat_completions_get_a_picture_after_the_tools_message(team):
    *_, result, shown = look_with(team, "llama.cpp", "Looked")["messages"]
    label, image = shown["content"]

    assert result["content"] == "chart.png is a picture."
    assert result["tool_call_id"] in label["text"]
    assert image["image_url"]["url"].startswith("data:image/png;base64,iVBOR")


def test_llama_cpp_without_a_projector_goes_on_without_the_picture(team):
    reason = "image input is not supported - hint: you may need to provide the mmproj"
    body = look_with(team, "llama.cpp", HttpError(500, "server_error", reason), "Looked")

    assert "You cannot see chart.png" in body["messages"][-1]["content"]
