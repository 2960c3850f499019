import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_search_page_refuses_clearly_and_keeps_secrets_out(team, dashboard):
    team.hire("ops")
    team.add_secret("SHOP_KEY", "hunter2-hunter2-hunter2")
    team.write("memory/ops.md", "- shop key hunter2-hunter2-hunter2\n")
    dashboard.start()

    def search(typed, **more):
        return dashboard.get("/search", params={"q": typed} | more, follow_redirects=True).text

    assert "key [secret:" in search("shop")
    assert "hunter2" not in search("shop") + search("hunter2-hunter2-hunter2")
    assert "1 found" in search("shop", page="9") and "0 found" in search('"zeppelin OR')
    assert "up to 500 characters" in search("x" * 501) and "Punctuation" in search("?!")
    for key in ("l99", "e1-00000000", "nonsense", "r" + "9" * 30):
        assert dashboard.get(f"/search/{key}").status_code == 404
    dashboard.http.cookies.clear()
    assert dashboard.get("/search?q=shop").status_code == 401


@pytest.mark.slow
def test_on_a_phone_a_search_leads_to_the_entry_and_to_the_message(team, dashboard):
    ops = team.hire("ops")
    filler = "- nothing\n" * 400
    entries = "".join(f"- 2026-03-{day:02}: walrus {day} {'w' * 90}\n" for day in range(1, 22))
    team.write("memory/ops.md", filler + entries)
    team.model.on("ops", "what swims", f"A walrus {MARKUP}")
    page = dashboard.start().page(width=360, height=700)
    ops.say("what swims?")
    ops.expect("A walrus")

    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("walrus")
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_contain_text("22 found")
    expect(page.locator(".hit mark")).to_have_count(20)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_role("link", name="Next").click()
    page.locator(".hit", has_text=MARKUP).click()
    expect(page.locator("#found")).to_contain_text(MARKUP)
    expect(page.locator(".hit").first).to_contain_text("what swims?")
    assert page.locator("main img").count() == 0

    page.go_back()
    page.locator(".hit", has_text="2026-03-01").click()
    expect(page.locator("#found")).to_be_in_viewport()
    page.get_by_role("link", name="Open this memory").click()
    expect(page.locator("#memory")).to_contain_text("walrus 1 ")
