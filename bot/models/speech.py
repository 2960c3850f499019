"""Speech to text, through an OpenAI-compatible endpoint or a local Whisper model."""

import asyncio
import importlib.util
import sys
from pathlib import Path

import httpx

from bot.home.encoding import clean_json
from bot.home.files import expand_user
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.secrets import not_set
from bot.home.text import clip
from bot.models.media import Unreadable

SECONDS = 600
RETRY_SECONDS = (1, 4)


async def transcribe(home: Home, audio: Path) -> str:
    """Return what is said in an audio file, or raise `Unreadable`."""
    voice = home.settings.voice
    if not (voice.base_url or voice.local):
        raise Unreadable(Phrase("media.no_transcriber"))
    try:
        async with asyncio.timeout(SECONDS):
            if voice.base_url:
                text = await _remotely(home, audio)
            else:
                text = await _locally(home, audio)
    except (httpx.HTTPError, OSError, ValueError) as error:
        raise _failure(str(error) or type(error).__name__) from error
    if not text.strip():
        raise Unreadable(Phrase("media.silent"))
    return text.strip()


def _failure(said: str) -> Unreadable:
    return Unreadable(Phrase("media.untranscribed", error=clip(said, 200)))


async def _remotely(home: Home, audio: Path) -> str:
    voice = home.settings.voice
    if voice.key_env and voice.key_env not in home.secrets:
        raise _failure(not_set(voice.key_env))
    for pause in RETRY_SECONDS:
        try:
            answer = await _post(home, audio)
            if answer.status_code != 429 and not answer.is_server_error:
                return _transcript(answer)
        except httpx.TransportError:
            pass
        await asyncio.sleep(pause)
    return _transcript(await _post(home, audio))


async def _post(home: Home, audio: Path) -> httpx.Response:
    voice = home.settings.voice
    key = home.secrets.get(voice.key_env or "")
    async with httpx.AsyncClient(timeout=httpx.Timeout(None, connect=10)) as client:
        return await client.post(
            f"{voice.base_url}/audio/transcriptions",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            data={"model": voice.model} | ({"language": voice.language} if voice.language else {}),
            files={"file": (audio.name, await asyncio.to_thread(audio.read_bytes))},
        )


def _transcript(answer: httpx.Response) -> str:
    match clean_json(answer.json()) if answer.is_success else None:
        case {"text": str(text)}:
            return text
    raise _failure(f"{answer.status_code} {answer.text}")


async def _locally(home: Home, audio: Path) -> str:
    name, language = home.settings.voice.local or "", home.settings.voice.language
    folder = home.root / expand_user(name)
    if name.startswith(("/", "~", ".")) and not folder.is_dir():
        raise _failure(f"voice.local names {folder}, which is not a folder")
    if not importlib.util.find_spec("faster_whisper"):
        raise Unreadable(Phrase("media.no_extra"))
    arguments = [str(folder) if folder.is_dir() else name, str(audio), *filter(None, [language])]
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-Pm", "bot.models.whisper", *arguments, stdout=pipe, stderr=pipe
    )
    try:
        said, complaint = await child.communicate()
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    if child.returncode:
        last = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        raise _failure(last or f"exit {child.returncode}")
    return said.decode()
