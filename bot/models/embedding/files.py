"""Finding a model's files on this machine, and downloading them."""

import importlib
import importlib.util
import os
import platform
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

PACKAGES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+", re.ASCII)
TOKENIZER = "tokenizer.json"
IS_ARM = platform.machine().lower() in ("arm64", "aarch64")
WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_qint8_arm64.onnx" if IS_ARM else "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
"""Where publishers put the network. Quantised ones come first: they are a quarter of the size."""


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def is_installed() -> bool:
    """Whether the extra `recall` is installed. It imports none of it."""
    return all(map(importlib.util.find_spec, PACKAGES))


def folder_of(model: str, root: Path) -> Path | None:
    """Return the folder that a setting names, or None if it names a model on the hub."""
    folder = root / _expanded(model)
    return folder if folder.is_dir() or not HUB_NAME.fullmatch(model) else None


def find(model: str, root: Path) -> ModelFiles | None:
    """Return a model's files, if they are in its folder or in Hugging Face's cache."""
    if folder := folder_of(model, root):
        return _within(folder)
    snapshots = _hub_cache().glob(f"models--{model.replace('/', '--')}/snapshots/*")
    return next(filter(None, map(_within, sorted(snapshots))), None)


def download(model: str, on_progress: Callable[[int, int], None]) -> ModelFiles:
    """Fetch a model into Hugging Face's cache, reporting the bytes done and their total."""
    hub, tqdm = importlib.import_module("huggingface_hub"), importlib.import_module("tqdm").tqdm

    def display(bar: Any, *_: object, **__: object) -> None:
        on_progress(int(bar.n), int(bar.total or 0))

    def start(bar: Any, *args: object, **options: object) -> None:
        options.pop("name", None)
        tqdm.__init__(bar, *args, **(options | {"disable": False}))

    reporter = type("Reporter", (tqdm,), {"__init__": start, "display": display})
    offered = hub.list_repo_files(model)
    weights = next((name for name in WEIGHTS if name in offered), None)
    if not weights:
        raise FileNotFoundError(f"the hub offers no ONNX file of {model}")
    tokenizer = hub.hf_hub_download(model, TOKENIZER)
    network = hub.hf_hub_download(model, weights, tqdm_class=reporter)
    return ModelFiles(Path(network), Path(tokenizer))


def _within(folder: Path) -> ModelFiles | None:
    weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
    if weights and (folder / TOKENIZER).is_file():
        return ModelFiles(weights, folder / TOKENIZER)
    return None


def _hub_cache() -> Path:
    """Return the folder that `huggingface_hub` uses, without the cost of importing it."""
    caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    home = os.environ.get("HF_HOME", f"{caches}/huggingface")
    return _expanded(os.environ.get("HF_HUB_CACHE", f"{home}/hub"))


def _expanded(typed: str) -> Path:
    """Do as `bot.home.files.expand_user`, whose import would add pydantic to the worker."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111
