"""Search by meaning, with the real worker and a tiny model."""

import asyncio
import sys

import psutil
import pytest

from bot.cli.memory import memory as memory_command
from bot.home.recall import Recall
from bot.memory import Memory, embedder, worker_process
from bot.memory import memory as memory_module
from bot.models.embedding import files
from bot.store.vectors import VectorCache
from tests.support import embedding

pytestmark = pytest.mark.skipif(not files.is_installed(), reason="needs the extra `recall`")
ENTRIES = "- orders are kept in PostgreSQL\n- the cat is called Orange\n- rent is due on the 1st\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return embedding.build(tmp_path_factory.mktemp("model"))


@pytest.fixture
async def desk(desk, model, monkeypatch, tmp_path):
    """The usual desk, with `desk.settings` as its `recall` section."""
    monkeypatch.setattr(memory_module, "SEARCH_PATIENCE", 120)
    monkeypatch.setattr(memory_module, "MESSAGE_PATIENCE", 120)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    desk.settings = Recall(model=str(model))
    desk.memory.embedder = embedder.Embedder(desk.root, lambda: desk.settings)
    desk.file.write_text(ENTRIES)
    yield desk
    await desk.memory.embedder.close()


async def found(desk, query):
    return [hit.text for hit in (await desk.memory.search("ops", query))["kept"]]


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if "embedding" in " ".join(child.cmdline())]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.mark.slow
@pytest.mark.anyio
async def test_meaning_finds_what_shares_no_word_and_follows_every_change(desk):
    for query in ("database", "数据库"):
        assert await found(desk, query) == ["- orders are kept in PostgreSQL"]
    assert await found(desk, "rent") == ["- rent is due on the 1st"]
    assert await found(desk, "zeppelin \ud800") == []

    desk.file.write_text("## Dentist\n- Friday at four\n")  # the new entry takes an old one's id
    assert await found(desk, "database") == []
    assert await found(desk, "doctor") == ["- Friday at four"]

    await desk.talk("my cat is ill", "Sorry.")
    await desk.talk("my cat is a secret", "Yes.", persona="scribe")
    assert "secret" in str(await desk.memory.search("scribe", "pet"))
    assert [hit.text for hit in (await desk.memory.search("ops", "pet"))["said"]] == [
        "my cat is ill"
    ]
    await desk.talk("PostgreSQL is slow", "Sorry.")
    assert "is slow" in await desk.recall("database")

    newer = "".join(f"- 2026-01-01: fact {n}\n" for n in range(20))
    desk.file.write_text(
        "- 2020-01-01: we run PostgreSQL, and have done so for years\n" + newer * 2
    )
    [shown] = await desk.memory.matching("ops", "which database?", 500)
    assert "PostgreSQL" in shown


@pytest.mark.slow
@pytest.mark.anyio
async def test_an_idle_worker_exits_and_the_next_rebuilds_a_damaged_cache(desk, monkeypatch):
    monkeypatch.setattr(worker_process, "IDLE_SECONDS", 0.1)
    for damage in (lambda path: path.write_bytes(b"junk" * 999), lambda path: path.unlink()):
        assert await found(desk, "pet")
        await until(lambda: not workers())
        [cache] = (desk.root / ".state/recall").iterdir()
        damage(cache)
    assert await found(desk, "pet")


@pytest.mark.slow
@pytest.mark.anyio
async def test_a_backlog_is_embedded_in_the_background_and_only_once(desk):
    desk.file.write_text(ENTRIES + "".join(f"- fact {n}\n" for n in range(500)))
    progress = []
    desk.memory.embedder.on_progress = lambda *report: progress.append(report)
    upkeep = asyncio.create_task(desk.memory.keep_indexed(lambda: ["ops"]))
    await until(lambda: ("index", 503, 503) in progress)
    upkeep.cancel()
    progress.clear()
    await Memory(desk.root, desk.journal).reindex("ops")
    assert await desk.memory.embed(["ops"]) is None
    assert await found(desk, "pet") and not progress


@pytest.mark.slow
@pytest.mark.anyio
async def test_keywords_answer_when_the_model_fails_and_another_model_takes_over(desk, caplog):
    (embedding.build(desk.root / "broken") / "onnx/model.onnx").write_text("half a download")
    desk.settings = Recall(model="broken")
    assert await found(desk, "rent") and not await found(desk, "pet")
    await until(lambda: "keywords alone" in caplog.text)
    assert await found(desk, "rent") and not workers()

    embedding.build(desk.root / "other", [["rent", "money"]])
    desk.settings = Recall(model="other")
    assert await found(desk, "money") == ["- rent is due on the 1st"]


@pytest.mark.anyio
async def test_a_worker_that_does_not_answer_delays_one_search_only(desk, monkeypatch):
    monkeypatch.setattr(worker_process, "COMMAND", ("sleep", "600"))
    monkeypatch.setattr(memory_module, "SEARCH_PATIENCE", 0.05)
    assert await found(desk, "rent")
    monkeypatch.setattr(worker_process.WorkerProcess, "ask", None)
    assert await found(desk, "rent")


@pytest.mark.anyio
async def test_the_service_downloads_only_a_model_that_the_owner_named(desk, monkeypatch):
    desk.settings = Recall()
    assert not desk.memory.embedder.is_usable
    desk.settings = Recall(model=Recall().model)
    assert desk.memory.embedder.is_usable
    monkeypatch.setattr(files, "PACKAGES", ("no_such_package",))
    assert await found(desk, "rent") and not workers()


def test_a_large_partition_is_narrowed_by_signs_without_losing_the_nearest(model, tmp_path):
    from bot.models.embedding.encoder import Encoder
    from bot.models.embedding.vectors import COMPARED, Vectors

    encoder = Encoder(files.find(str(model), tmp_path))
    vectors = Vectors(1, encoder, VectorCache(tmp_path, "tiny"))
    vectors.extend({n: "cat" if n == 77 else "doctor" for n in range(COMPARED * 2)})
    assert not vectors.nearest(encoder.encode("pet"))
    while vectors.backlog:
        vectors.embed_next()
    assert list(vectors.nearest(encoder.encode("pet"))) == [77]


def test_the_cache_keeps_one_models_vectors(tmp_path):
    VectorCache(tmp_path, "old").add(1, [(b"text", b"vector")])
    cache = VectorCache(tmp_path, "new")
    cache.add(1, [(b"kept", b"1"), (b"deleted", b"2")])
    cache.drop(1, [b"deleted"])
    assert (cache.read(1), cache.read(2)) == ({b"kept": b"1"}, {})
    assert [path.name for path in tmp_path.iterdir()] == ["new.db"]


@pytest.mark.slow
def test_reindex_downloads_with_progress_and_says_why_it_cannot(team, model, monkeypatch, capsys):
    def reindex(name):
        team.configure(recall={"model": name})
        memory_command(["reindex"], result_action="return_value")
        return capsys.readouterr()

    team.hire("ops")
    team.write("memory/ops.md", ENTRIES)
    monkeypatch.setenv("RETINUE_HOME", str(team.home))
    monkeypatch.setenv("HF_HUB_CACHE", str(team.home.parent / "hub"))
    with embedding.hub(model) as endpoint:
        monkeypatch.setenv("HF_ENDPOINT", endpoint)
        refused = reindex("tiny/gone").out
        out, err = reindex("tiny/synonyms")
    assert "keyword only: the model tiny/gone failed" in refused and "404" in refused
    assert "by meaning, with tiny/synonyms" in out
    assert "downloading the model, " in err and "3 of 3 passages" in err
    assert "by meaning, with tiny/synonyms" in reindex("tiny/synonyms").out  # with the hub gone


@pytest.mark.slow
def test_doctor_says_how_memory_is_searched(team, ops, model):
    (embedding.build(team.home / "broken") / "tokenizer.json").write_text("{")
    for setting, line in [
        (str(model), "✓ Memory is searched by keyword and by meaning"),
        ("./gone", "! Memory is searched by keyword only: recall.model names"),
        ("broken", "! Memory is searched by keyword only: the model broken failed"),
    ]:
        team.configure(recall={"model": setting})
        assert line in team.cli("doctor").stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads a process's memory maps")
def test_the_service_loads_no_model_and_a_killed_one_leaves_no_worker(team, model):
    team.hire("ops")
    team.write("memory/ops.md", ENTRIES)
    team.configure(recall={"model": str(model)})
    team.spawn(fresh=True)
    service = psutil.Process(team.service.process.pid)
    asyncio.run(until(lambda: workers(service.pid)))
    [worker] = workers(service.pid)
    assert not [m for m in service.memory_maps() if "numpy" in m.path or "onnx" in m.path]
    team.kill()
    asyncio.run(until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE))
