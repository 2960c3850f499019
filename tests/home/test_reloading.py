from tests.support.replies import call


def settled(team, probe):
    async def look(app):
        return probe(app.rt.home)

    team.wait(lambda: team.run(look), "the edit to be loaded")


def test_a_new_persona_and_its_bot_start_without_a_restart(team, ops):
    blog = team.hire("blog")
    team.model.on("blog", "hello", "Blog here")
    blog.say("hello")
    assert blog.expect("Blog here")


def test_an_edited_creed_reaches_the_next_turn(team, ops):
    ops.say("one")
    ops.expect("ok")
    team.write("personas/ops.md", team.read("personas/ops.md") + "Always rhyme.\n")
    settled(team, lambda home: "rhyme" in home.personas["ops"].creed)
    ops.say("two")
    assert "Always rhyme." in team.model.expect("ops", "two").text


def test_a_broken_edit_is_reported_and_the_last_good_version_outlasts_a_restart(team, ops):
    team.write("config.yaml", "owner: [1001]\n")
    assert "did you mean owners" in ops.expect("config.yaml:1").text
    team.settle()
    team.restart()
    ops.say("still there?")
    ops.expect("ok")
    assert len(ops.containing("config.yaml:1")) == 1


def test_the_language_setting_chooses_what_code_says(team, ops):
    team.configure(language="zh-TW")
    settled(team, lambda home: home.settings.language == "zh-Hant")
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"))
    ops.say("go")
    assert "白名單" in ops.expect("touch x").text


def test_a_secret_is_kept_from_the_model_the_chat_and_the_log(team):
    ops, secret = team.hire("ops"), "hunter2-hunter2"
    team.add_secret("DB_PASSWORD", secret)
    (team.workspace("ops") / "notes.txt").write_text(f"the password is {secret}")
    team.model.on("ops", "read", call("read_file", path="notes.txt"), "Read it")
    team.start()
    ops.say(f"read the notes, or use {secret}")
    ops.expect("Read it")
    assert "the password is [secret:DB_PASSWORD]" in team.model.results("ops")[0]
