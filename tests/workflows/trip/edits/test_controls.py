"""The controls on the page, in a browser."""

from playwright.sync_api import expect

from tests.support.page import plan, reaches, viewer


def what_changed(page):
    return page.get_by_role("status").filter(has_text="What changed")


def approve(page):
    viewer(page).get_by_label("Yes").check()
    page.get_by_role("button", name="Send the answer").click()


def test_an_edit_by_keyboard_on_a_phone_survives_a_reload_and_can_be_undone(app, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(app.url)
    plan(page, "Portugal", Days="6")
    reaches(page, "ok")
    first, days = page.url, page.get_by_label("Days").first
    page.get_by_role("button", name="A night more").nth(1).press("Enter")
    expect(what_changed(page)).to_contain_text("Length: 7 days, was 6.")
    expect(what_changed(page)).to_be_focused()
    expect(what_changed(page)).to_be_in_viewport()
    expect(days).to_have_value("7")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.go_back()
    expect(days).to_have_value("6")
    expect(what_changed(page)).to_have_count(0)
    page.go_forward()
    expect(days).to_have_value("7")
    page.reload()
    expect(what_changed(page)).to_contain_text("Length: 7 days, was 6.")
    page.get_by_role("button", name="Undo").click()
    expect(page).to_have_url(first)
    expect(days).to_have_value("6")


def test_what_changed_stands_through_an_approval(app, page):
    page.goto(app.url)
    page.get_by_role("button", name="Options").click()
    page.get_by_label("Ask me to approve the car").check()
    plan(page, "Portugal", Days="6")
    approve(page)
    reaches(page, "ok")
    page.get_by_role("button", name="Reverse the route").click()
    reaches(page, "waiting")
    expect(what_changed(page)).to_contain_text("the other way round")
    approve(page)
    reaches(page, "ok")
    expect(what_changed(page)).to_contain_text("the other way round")


def test_a_line_that_is_not_understood_offers_controls_and_leaves_the_preferences(app, page):
    page.goto(app.url)
    plan(page, "Portugal", Days="6")
    reaches(page, "ok")
    page.get_by_label("Change the plan").fill("what about the weather?")
    page.get_by_role("button", name="Plan again").click()
    page.get_by_role("alert").get_by_role("button", name="A day longer").click()
    expect(what_changed(page)).to_contain_text("Length: 7 days, was 6.")
    expect(page.get_by_label("Preferences")).to_have_value("")
