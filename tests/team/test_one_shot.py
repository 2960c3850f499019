from tests.support.replies import Reply, call, tool


def job(team, nth=1):
    return team.wait(lambda: [p for p in team.model.prompts if p.kind == "job"][nth - 1 :])[0]


def test_it_sees_only_the_brief_and_files_and_leaves_no_memory(team, crew):
    team.write("memory/ann.md", "# ann\n\n## Facts\n\n- REMEMBERED\n")
    team.write("workspaces/ann/post.md", "Teh post")
    team.model.on("ann", "aside", call("consult", task="proofread", files=["post.md"]))
    team.model.on_job("proofread", "ONE TYPO")
    crew().say("a private aside")
    team.model.expect("ann", "ONE TYPO")
    team.settle(ended=True)
    seen = job(team).text
    assert "Teh post" in seen and not team.model.asked("ann", kind="memory")
    assert not any(word in seen for word in ("REMEMBERED", "private aside", "creed", "bob"))


def test_it_may_have_no_tools_and_another_model(team, crew):
    other = call("consult", task="judge", tools=False, model="anthropic/claude-other")
    team.model.on("ann", "go", other)
    crew().say("go")
    assert (job(team).tools, job(team).body["model"]) == ([], "claude-other")


def test_it_can_read_but_not_write_delegate_consult_or_open_a_memory(team, crew):
    team.write("workspaces/ann/post.md", "Teh post")
    team.write("memory/ann.md", "- REMEMBERED\n")
    attempts = Reply(
        tool("read_file", path="post.md"),
        tool("read_file", path="../../memory/ann.md"),
        tool("shell", command="touch x", why="fix"),
        tool("write_file", path="x", content="", why="fix"),
        tool("delegate", to="bob", task="fix"),
        tool("consult", task="fix"),
    )
    team.model.on("ann", "go", call("consult", task="review"))
    team.model.on_job("review", attempts)
    crew().say("go")
    read, *others = job(team, 2).results.values()
    assert read == "Teh post" and all("denied" in text.lower() for text in others)
    assert not (team.workspace("ann") / "x").exists()


def test_it_has_no_tool_that_its_requester_lacks(team):
    ann = team.hire("ann", tools=["consult", "read_file"])
    team.model.on("ann", "go", call("consult", task="review"))
    team.start()
    ann.say("go")
    assert job(team).tools == ["read_file"]
