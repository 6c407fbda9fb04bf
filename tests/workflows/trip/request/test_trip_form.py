import re

from playwright.sync_api import expect

from tests.support.page import link, plan, reaches


def test_a_drive_that_does_not_fit_offers_longer_days_and_a_follow_up_keeps_edits(app, page):
    page.goto(app.url)
    plan(page, "Paris to Rome", Days="2", Preferences="wine")
    expect(page.get_by_role("button", name=re.compile(r"Take \d+ days"))).to_be_visible()
    page.get_by_role("button", name="Drive up to").click()
    reaches(page, "ok")
    expect(page.get_by_label("Preferences")).to_have_value(re.compile(r"wine; up to \d+ hours"))
    page.get_by_label("Travelers").fill("3")
    page.get_by_label("Change the plan").fill("one more day")
    page.get_by_role("button", name="Plan again").click()
    expect(page.get_by_role("status").filter(has_text="What changed")).to_contain_text(
        "Travellers: 3, was 4."
    )
    expect(page.get_by_label("Days").first).to_have_value("3")
    expect(page.get_by_label("Travelers")).to_have_value("3")


def test_a_mistake_is_named_at_its_field_and_in_view_on_a_phone(app, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(app.url)
    plan(page, "Tuscany", Days="45")
    expect(page.locator(".faulty")).to_contain_text("Give a whole number from 1 to 30.")
    page.wait_for_timeout(1500)
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=0.9)


def test_one_click_corrects_what_was_read_also_after_a_reload(app, page):
    page.goto(app.url)
    expect(page.get_by_label("Must see")).to_be_hidden()
    plan(page, "Tuscany", Preferences="skip Pisa, 2 nights in Siena")
    read = page.locator(".tp-read:visible")
    expect(read).to_contain_text("skip Pisa")
    page.goto(link(page))
    read.get_by_role("button", name="Skip Pisa: Visit").click()
    expect(read.get_by_role("button", name="Must see Pisa: Skip")).to_be_visible()
    expect(read).to_contain_text("2 in Siena")
    page.get_by_role("button", name="Places, nights and driving").click()
    expect(page.get_by_role("textbox", name="Must see")).to_have_value("Pisa")


def test_longer_days_are_offered_in_spite_of_the_field_for_hours(app, page):
    page.goto(app.url)
    page.get_by_role("button", name="Places, nights and driving").click()
    plan(page, "Paris to Rome", Days="2", **{"Hours a day": "4"})
    page.get_by_role("button", name="Drive up to").click()
    reaches(page, "ok")
    expect(page.get_by_role("textbox", name="Hours a day")).to_have_value("")
