import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import served
from support import ALLERGY, REPAIRS, tell, texts

pytestmark = pytest.mark.needs("chromium")
MARKUP = "<img src=x onerror=alert(1)>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def store(db):
    return db


@pytest.fixture
def page(db):
    with served(db) as client, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, faults = browser.new_page(base_url=client.url), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(client.url) or faults.append(request.url))
        expect.set_options(timeout=30_000)
        yield page
        browser.close()
        assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_a_claim_to_its_quotes_by_keyboard(memory, page):
    tell(memory, [f"What is 🙂 for? {REPAIRS[0]}", *REPAIRS[1:]])
    page.goto("/")
    claim = page.locator(".node.claim")
    claim.focus()
    page.keyboard.press("Enter")
    expect(page.locator("aside blockquote").first).to_contain_text(f"What is 🙂 for? {REPAIRS[0]}")
    expect(page.locator("aside mark").first).to_have_text(REPAIRS[0])
    expect(page.get_by_role("img", name="Confidence went from")).to_be_visible()
    expect(page.locator(".path path.claim")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(claim).to_be_focused()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_recall_correct_and_forget_with_markup_staying_text(memory, page):
    tell(memory, [ALLERGY, f"I live in Leeds {MARKUP}"], user=MARKUP)
    page.goto("/")
    expect(page.get_by_label("User")).to_have_value(MARKUP)
    page.get_by_label("Request").fill("Which snacks should I buy?")
    press(page, "Recall")
    item = page.locator(".item", has_text="peanuts")
    expect(item).to_contain_text("activated by the router")
    item.click()
    press(page, "Correct")
    page.locator("textarea").fill(f"I'm allergic to cashews {MARKUP}")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Corrected.")
    press(page, "Root memories")
    expect(page.locator(".card .past")).to_contain_text(ALLERGY)
    page.locator(".card .node", has_text=f"cashews {MARKUP}").click()
    expect(page.locator("aside mark")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 1
    press(page, "Forget")
    press(page, "Forget for good")
    expect(page.get_by_role("status")).to_have_text("Forgotten.")
    assert "cashews" not in "".join(texts(memory, user=MARKUP, history=True))


def test_an_empty_store_takes_a_key_and_a_dropped_file(memory, page):
    secret = memory.keys.create(user_id="ana")[1]
    page.goto("/")
    page.get_by_role("textbox", name="API key").fill(secret)
    press(page, "Open")
    expect(page.get_by_text("Nothing remembered yet")).to_be_visible()
    chat = f"20/01/24, 11:23 - Ana: {ALLERGY}\n20/01/24, 11:24 - Bo: I'm vegan."
    drop = page.evaluate_handle(
        "t => { const d = new DataTransfer(); d.items.add(new File([t], 'c.txt')); return d }", chat
    )
    page.dispatch_event("body", "drop", {"dataTransfer": drop})
    page.get_by_role("textbox", name="Your name in this chat").fill("Ana")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Added 2 messages")
    expect(page.locator(".node.leaf")).to_contain_text([ALLERGY])
