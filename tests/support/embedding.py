"""A tiny embedding model in ONNX form, and a stand-in for the hub that serves it."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SYNONYMS = [["database", "postgresql", "数据库"], ["pet", "cat"], ["doctor", "dentist"]]


def build(folder, synonyms=SYNONYMS):
    """Write a model in which each group of synonyms has one direction, and other words none."""
    import numpy as np
    from onnx import TensorProto, helper, numpy_helper, save
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    groups = {word: n for n, words in enumerate(synonyms) for word in words}
    table = np.zeros((len(groups) + 1, len(synonyms)), np.float32)
    table[range(1, len(table)), list(groups.values())] = 1
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "synonyms",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [None, None, len(synonyms)])],
        [numpy_helper.from_array(table, "table")],
    )
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    save(model, folder / "onnx/model.onnx")
    vocabulary = {word: n for n, word in enumerate(["[UNK]", *groups])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@contextmanager
def hub(folder):
    """Serve a folder as the model `tiny/synonyms`. Yield the value for HF_ENDPOINT."""
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
    tree = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in files]
    pages = {f"/tiny/synonyms/resolve/main/{name}": data for name, data in files.items()}
    pages["/api/models/tiny/synonyms/tree/main"] = json.dumps(tree).encode()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            page = pages.get(self.path.partition("?")[0], b"")
            self.send_response(200 if page else 404)
            self.send_header("Content-Length", str(len(page)))
            self.send_header("ETag", hashlib.sha1(page).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(page)

        do_GET = do_HEAD = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
