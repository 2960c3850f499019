from playwright.sync_api import expect


def test_every_page_of_the_navigation_opens_and_fits_a_phone(team, keep):
    team.hire("ops")
    page = keep.start().page(width=390)
    for name in ("Chat", "Cards", "Memory", "Work", "Cost", "Team"):
        page.locator(".top nav").get_by_role("link", name=name).click()
        expect(page.locator(".top [aria-current]")).to_have_text(name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
