"""Pictures and PDFs made on the spot, and a stand-in for a transcription endpoint."""

import base64
import io
import threading

import pypdf
from PIL import Image
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tests.support.loopback import Loopback


def picture(colour="red", kind="JPEG", size=(64, 48), **options):
    Image.new("RGB", size, colour).save(made := io.BytesIO(), kind, **options)
    return made.getvalue()


def pdf(*pages, password=None):
    def table(**entries):
        return DictionaryObject({NameObject(f"/{k}"): v for k, v in entries.items()})

    writer = pypdf.PdfWriter()
    font = table(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, stream = writer.add_blank_page(600, 200), DecodedStreamObject()
        stream.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = table(Font=table(F=font))
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(made := io.BytesIO())
    return made.getvalue()


def shown(prompt):
    """The type and bytes of each file in a request."""
    sources = [b["source"] for _, blocks in prompt.turns for b in blocks if "source" in b]
    return [(source["media_type"], base64.b64decode(source["data"])) for source in sources]


class Transcriber(Loopback):
    def __init__(self):
        super().__init__()
        self.answers, self.requests, self.open = [], [], threading.Event()
        self.open.set()

    def respond(self, connection):
        self.requests.append((connection.path, connection.headers, connection.body))
        connection.stall(self.open.is_set)
        connection.send(*(self.answers.pop(0) if self.answers else (200, {"text": " Buy milk."})))
