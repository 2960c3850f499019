"""Text to vectors, with a sentence-embedding model in ONNX form."""

import hashlib
import importlib

import numpy as np
from numpy.typing import NDArray

from bot.models.embedding.files import ModelFiles

PASSAGE_TOKENS, QUERY_TOKENS = 256, 48
Vector = NDArray[np.float32]


class Encoder:
    def __init__(self, files: ModelFiles) -> None:
        onnxruntime = importlib.import_module("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are the team's
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        tokenizers = importlib.import_module("tokenizers")
        self._tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.dimensions = len(self.encode("a"))
        stats = [(str(path), path.stat().st_size, path.stat().st_mtime) for path in files]
        self.fingerprint = hashlib.sha256(ascii(stats).encode()).hexdigest()[:16]

    def encode(self, text: str, limit: int = PASSAGE_TOKENS) -> Vector:
        """Return the mean of a text's token vectors, scaled to length one.

        Past `limit` tokens, only the two ends are read. Texts go one at a time, since a quantised
        model's output depends on the rest of its batch.
        """
        tokens = self._tokenizer.encode(text).ids or [0]
        if len(tokens) > limit:
            tokens = tokens[: limit // 2] + tokens[-limit // 2 :]
        ids = np.array([tokens], np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        mean = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return np.asarray(mean / (np.linalg.norm(mean) or 1), np.float32)
