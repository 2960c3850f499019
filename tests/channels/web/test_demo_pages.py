"""The demo's dashboard, as a newcomer meets it."""

import re
from typing import get_args
from urllib.parse import urlsplit

import pytest

from bot.channels.web.wording import reworded
from bot.gate import sealing
from bot.home.i18n import Phrase, catalogue
from bot.store.rows import ConversationKind
from tests.channels.web.phone import fits, phone
from tests.channels.web.test_hosting import serving_itself

POSTED = (
    "Buy more cups",
    "#keeper Count the chairs\n- [ ] There is a number\n- [ ] It is even",
    "#announce We have cake",
    "#blog 週一開幕",
)
ORDINARY = {"chat", "task", "run", "stage", "board", "schedule", "digest", "council", "lesson"}
INTERNAL = [
    r"\b(chains?|journal|inbox|outbox|payload|write-?back|cli|undefined|(?-i:None)(?!\.))\b",
    r"\b({})\b".format("|".join(sorted({*get_args(ConversationKind)} - ORDINARY))),
    r"\b[a-z]+_[a-z_]+\b",  # the name of a tool, a kind or a field
    r"#\d+",
    r"\b(web|telegram):\w",
    r'\{"\w+":',
    r"\* \* \*",
]
WORDS = """() => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
    for (const verbatim of document.querySelectorAll("code.block")) verbatim.remove();
    const labels = [...document.querySelectorAll("[aria-label], [placeholder]")];
    return [document.title, document.body.innerText,
        ...labels.map((each) => `${each.ariaLabel ?? ""} ${each.placeholder ?? ""}`)].join("\\n");
}"""


def internal_names(text):
    text = re.sub(r"\S*retinue-demo-\w+", "", text)  # the throwaway home, whose name is random
    found = [match[0] for pattern in INTERNAL for match in re.finditer(pattern, text, re.I)]
    return found + [key for key in re.findall(r"\w+\.\w+", text) if key in catalogue()]


def test_the_check_knows_an_internal_name():
    for text in ("Chain 3", "#12 · ops", "write_file a", "oneshot", "pages.chains", '{"to": 1}'):
        assert internal_names(text), text


def test_what_work_is_doing_names_no_tool_and_no_number():
    fetching = Phrase("steer.running", action="web_fetch https://example.com")
    waiting = Phrase("steer.workspace", chain=7, task="Tidy up")
    said = [str(reworded(Phrase("steer.reviewing", doing=each))) for each in (fetching, waiting)]
    assert said == [
        "being checked, working: Open a web page: https://example.com",
        "being checked, waiting for its folder, which is in use for: Tidy up",
    ]


@pytest.mark.slow
def test_any_task_finishes_and_every_page_is_in_the_owner_s_words(team, dashboard):
    with serving_itself(team, dashboard, "demo", "--web"):
        posted = [*POSTED, "#builder Paint the door"] if sealing.works() else POSTED
        for text in posted:
            dashboard.post("/work/tasks", text=text)
        if sealing.works():
            answer = re.search(
                r'value="([^"]*)">\s*<input[^>]*>\s*<button[^>]*>2\. 20%',
                dashboard.expect("/cards", ">2. 20%<"),
            )
            dashboard.post("/say", text=answer[1])
        count = len(posted) + (3 if sealing.works() else 0)
        done = f'Done <span class="muted">{count}<'
        team.wait(lambda: done in dashboard.get("/work").text, "every task to be done", 120)
        if sealing.works():
            assert dashboard.get("/work/results").text.count("Ready to merge") == 4
            dashboard.post("/say", text="/branch merge 2 1")
            dashboard.expect("/work/results/2", "Merged into")
            dashboard.post("/work/tasks/2/comments", text="And a mocha")
            dashboard.expect("/work/tasks/2", "Earlier result")
            team.wait(lambda: done in dashboard.get("/work").text, "the reopened task", 120)
        dashboard.expect("/work/schedules", "Espresso")
        assert "sentence case" in dashboard.get("/lessons").text
        hits = dashboard.get("/search?q=Monday").text
        assert "/search/" in hits and "@@" not in hits  # an evaluator's copy of a diff
        dashboard.post("/say", text="/digest")
        dashboard.expect("/chat/secretary", "Digest")

        page, seen, found = phone(dashboard, "/"), ["/"], {}
        page.route("**/*.js", lambda route: route.abort())  # the server draws every word
        for path in seen:
            assert page.goto(dashboard.url + path).ok, path
            fits(page, "demo" + re.sub(r"\W", "-", path))
            for link in page.eval_on_selector_all(
                "a[href]:not([download])", "all => all.map((a) => a.href)"
            ):
                target = urlsplit(link).path
                if target not in seen:
                    seen.append(target)
            found[path] = internal_names(page.evaluate(WORDS))
        assert page.locator(".top").bounding_box()["height"] < 110  # two rows
        assert not any(found.values()), str({path: x for path, x in found.items() if x})
        assert {"/cost", "/work/tasks/1", "/work/schedules"} <= {*seen}
        assert any(path.startswith("/work/chains/") for path in seen)
