from bot.tools import sandbox
from bot.tools.sealed import selftest


def test_a_sound_home_passes(team):
    team.hire("ops")
    done = team.cli("doctor")
    assert done.returncode == 0 and "@bot" in done.stdout and "✗" not in done.stdout


def test_each_fault_comes_with_its_remedy(team):
    team.hire("ops").bot.webhook = "https://example.org/hook"
    team.hire("blog", model="anthropic/no-such-model").bot.revoked = True
    team.hire("shop", workspace="~/gone", shared=True)
    team.hire("secretary", shared=True)
    (team.home / ".env").chmod(0o644)
    team.write("state.db", "not a database, though long enough to pass for one" * 9, 0o600)
    done = team.cli("doctor")
    remedies = [
        "webhook",
        "BotFather and send /secret",
        "model's id",
        "workspace:",
        "chmod",
        "restore",
    ]
    assert done.returncode == 1
    assert [word for word in [*remedies, "Threaded mode"] if word not in done.stdout] == []


def test_from_the_phone_it_names_a_bad_key_and_a_missing_sandbox(team, ops, monkeypatch):
    monkeypatch.setattr(sandbox, "available", lambda: False)
    refused = selftest.Report(selftest.Problem.APPARMOR, "uid map: Permission denied")
    monkeypatch.setattr(selftest, "report", lambda: refused)
    team.model.keys.clear()
    ops.say("/doctor")
    shown = ops.expect("There is no sandbox").text
    assert "Put a working key in .env" in shown
    assert "bwrap-userns-restrict" in shown


def test_every_provider_in_use_is_checked_and_no_other(team):
    team.use("ollama", "groq", "compatible", "gemini")
    team.configure(fallback=["groq/small", "ollama/gone"])
    ops = team.hire("ops", model="compatible/mine")
    team.start()
    ops.say("/doctor")
    shown = ops.expect("no fault with ollama/big").text
    assert "no fault with groq/small" in shown and "✗ ollama/gone cannot be used" in shown
    assert "OLLAMA_CONTEXT_LENGTH" in shown and "price of compatible/mine is unknown" in shown
    assert "gemini" not in shown and "anthropic" not in shown
