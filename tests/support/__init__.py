"""The real service, between stand-ins for Telegram and Anthropic on the loopback interface.

    def test_an_approved_command_runs(team, ops):
        team.model.on("ops", "tidy up", call("shell", command="touch x", why="asked"), "Done")
        ops.say("tidy up")
        ops.tap("Approve")
        assert ops.expect("Done") and (team.workspace("ops") / "x").exists()

`team` is a home that is not running yet; `ops` is the chat with a persona of a running one.
For anything else, `team.hire(...)`, then `team.start()`, or `team.spawn()` for a process that
`team.kill()` can end. Scripts use `tests.support.replies`, and faults `tests.support.botapi`.
`spawn` and `cli` fork a process that has made its imports; `fresh=True` starts a new interpreter.
"""
