"""`python -m bot.models.whisper MODEL AUDIO [LANGUAGE]` prints what is said.

It is a process of its own so that `/stop` can end it, and so that its memory is given back.
"""

import importlib
import sys


def main(model: str, audio: str, language: str | None = None) -> None:
    whisper = importlib.import_module("faster_whisper").WhisperModel(
        model, "cpu", compute_type="int8"
    )
    # Whisper invents words for silence, so only the stretches that hold speech are given to it.
    segments, _ = whisper.transcribe(audio, language=language, vad_filter=True)
    sys.stdout.buffer.write("".join(segment.text for segment in segments).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
