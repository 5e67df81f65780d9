import json

from helpers.browser import (
    PHONE_VIEWPORT,
    assert_fits_width,
    choose_option,
    click_button,
    download_text,
    submit_text,
    wait_for_rerun,
)
from helpers.exports import read_records
from helpers.processes import wait_until
from playwright.sync_api import expect


def download_slugs(page):
    lines = download_text(page, "JSON Lines").splitlines()
    return sorted(json.loads(line)["sign"] for line in lines)


def read_inventory(directory):
    records = read_records(directory, "inventory.jsonl")
    return sorted((record["sign"], record["status"], record["pass_count"]) for record in records)


def test_map_shows_changes_and_downloads_what_is_shown(page, start_dashboard, town_directory):
    page.goto(start_dashboard(town_directory).url.replace("/?", "/map?"))
    expect(page.locator(".marker")).to_have_count(4)
    expect(page.locator(".marker i")).to_have_count(4)
    page.get_by_role("button", name="Speed limit 50, gone").click()
    expect(page.locator(".details b")).to_have_text("Speed limit 50")
    page.get_by_role("button", name="Speed limit 70, new").press("Enter")
    expect(page.locator(".details b")).to_have_text("Speed limit 70")
    expect(page.locator(".pass b")).to_contain_text(["2026-03-17", "2026-03-16"])
    expect(page.locator(".change h6")).to_have_text(["Before, 2026-03-15", "After, 2026-03-16"])
    page.wait_for_function("[...document.images].every(image => image.naturalWidth)")

    choose_option(page, "Status", "Gone")
    expect(page.locator(".marker")).to_have_count(1)
    expect(page.get_by_text("No sign is selected")).to_be_visible()
    assert download_slugs(page) == ["speed_limit_50"]
    page.reload()
    expect(page.locator(".marker")).to_have_count(1)
    click_button(page, "Clear all")
    expect(page.locator(".marker")).to_have_count(4)
    page.get_by_role("spinbutton").first.click()
    page.keyboard.type("20260316")
    page.locator(".run-name").click()
    expect(page.locator(".marker")).to_have_count(3)

    wait_for_rerun(page)
    page.get_by_role("button", name="Ahead only").hover()
    page.mouse.wheel(0, -500)
    expect(page.locator(".sign-count")).to_have_text("1 sign shown")
    page.set_viewport_size(PHONE_VIEWPORT)
    page.reload()
    expect(page.locator(".marker")).to_have_count(1)
    assert download_slugs(page) == ["ahead_only"]
    assert_fits_width(page)


def test_entry_reviews_reach_exports_and_can_be_undone(page, start_dashboard, town_directory):
    original_inventory = read_inventory(town_directory)
    page.goto(start_dashboard(town_directory).url.replace("/?", "/map?"))
    click_button(page, "Speed limit 70, new")
    submit_text(page, "Value", "50")
    expect(page.locator(".marker")).to_have_count(3)
    wait_until(lambda: ("speed_limit_50", "present", 4) in read_inventory(town_directory))
    click_button(page, "Stop, present")
    expect(page.locator(".details b")).to_have_text("Stop")
    wait_for_rerun(page)
    click_button(page, "Reject")
    expect(page.locator(".marker")).to_have_count(2)

    for marker_count in (3, 4):
        click_button(page, "Undo")
        expect(page.locator(".marker")).to_have_count(marker_count)
    wait_until(lambda: read_inventory(town_directory) == original_inventory)
    assert {record["review"] for record in read_records(town_directory)} == {None}
