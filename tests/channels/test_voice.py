import importlib.util
import io
import os
import re
import shutil
import subprocess

import pytest

from bot.models import speech
from tests.support.samples import Transcriber


@pytest.fixture
def ears(team, monkeypatch):
    monkeypatch.setattr(speech, "RETRY_SECONDS", (0,))
    with Transcriber() as server:
        team.add_secret("EARS_KEY", "dummy-key-for-the-transcriber")
        team.configure(voice={"base_url": f"{server.url}/v1", "key_env": "EARS_KEY"})
        yield server


def test_a_transcript_is_shown_and_only_it_reaches_the_model(team, ears, ops):
    ears.answers.append((503, {}))
    ops.voice(b"OggS sound")
    prompt = team.model.expect("ops", "Buy milk.")
    assert ops.expect("🎙 Buy milk.") and "<data" not in prompt.latest
    assert "OggS" not in str(prompt.body)
    path, headers, body = ears.requests[-1]
    assert path == "/v1/audio/transcriptions" and "dummy-key" in headers["Authorization"]
    assert b'filename="voice.ogg"' in body and b"OggS sound" in body and b"whisper-1" in body


@pytest.mark.slow
def test_a_forwarded_voice_note_is_data(team, ears, ops):
    ops.voice(b"OggS", forward_origin={"type": "hidden_user", "sender_user_name": "Ann"})
    assert team.model.expect("ops", '<data from="Ann">\nBuy milk.\n</data>')


def test_a_failure_or_silence_is_told_to_the_owner_and_the_persona(team, ears, ops):
    ears.answers += [(401, {"error": "bad key"}), (200, {"text": " "})]
    ops.voice(b"OggS")
    ops.voice(b"OggS")
    assert ops.expect("bad key") and ops.expect("no speech")
    assert "received/voice.ogg" in team.model.expect("ops", "bad key").text
    assert team.model.expect("ops", "no speech")


def test_a_voice_note_without_a_transcript_is_saved(team, ears, ops):
    ears.answers.append((401, {"error": "bad key"}))
    ops.voice(b"OggS sound", caption="keep this")
    assert team.model.expect("ops", "received/voice.ogg")
    assert (team.workspace("ops") / "received/voice.ogg").read_bytes() == b"OggS sound"


def test_a_video_message_is_saved_and_transcribed(team, ears, ops):
    ops.send(video_note=ops.upload(b"\0mp4") | {"duration": 3})
    assert "received/video_note.mp4" in team.model.expect("ops", "Buy milk.").latest


def test_stop_ends_a_slow_transcription(team, ears, ops):
    ears.open.clear()
    ops.voice(b"OggS")
    team.wait(lambda: ears.requests, "the request")
    ops.say("/stop")
    ops.say("afterwards")
    assert ops.expect("Stopped") and "milk" not in team.model.expect("ops", "afterwards").text


@pytest.mark.parametrize("folder", ["./whisper", "~models/whisper"])
def test_a_missing_model_folder_is_named(team, folder):
    team.configure(voice={"local": folder})
    ops = team.hire("ops")
    team.start()
    ops.voice(b"OggS")
    assert ops.expect("whisper, which is not a folder")


@pytest.mark.smoke
def test_a_spoken_sentence_comes_out_of_a_local_whisper_model(team):
    """`WHISPER_MODEL` is a size, a name on Hugging Face or a folder."""
    if not importlib.util.find_spec("faster_whisper") or not shutil.which("espeak-ng"):
        pytest.skip("needs the voice extra and espeak-ng")
    team.configure(voice={"local": os.environ.get("WHISPER_MODEL", "tiny")})
    ops = team.hire("ops")
    team.start()
    ops.voice(voice_note("Please call the office tomorrow morning."))
    heard = ops.wait(lambda: ops.messages, "the transcript", 300)[0].text
    assert re.findall(r"\w+", heard.lower()) == "please call the office tomorrow morning".split()  # noqa: SIM905
    assert team.model.expect("ops", heard.removeprefix("🎙 "))


def voice_note(sentence):
    """Opus in Ogg, as Telegram's apps record it."""
    import av

    wave = subprocess.check_output(["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", sentence])
    with av.open(io.BytesIO(wave)) as source, av.open(note := io.BytesIO(), "w", "ogg") as target:
        stream = target.add_stream("libopus", 48000, layout="mono")
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return note.getvalue()
