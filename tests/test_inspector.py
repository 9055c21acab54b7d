"""The inspector in a real browser. One store is shared, and a test that writes has a user of its own."""

import os
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from browsing import chromium, drop, follow, hold, press, serving, tab
from playwright.sync_api import expect
from support import ALLERGY, REPAIRS, chat, on, only, tell, texts

from rootwise import Memory
from rootwise.cli.demo import DEMO

pytestmark = pytest.mark.needs("chromium")
AXE = Path(__file__).parents[1] / "clients" / "typescript" / "node_modules" / "axe-core" / "axe.min.js"
MARKUP = "<img src=x onerror=alert(1)>"
LEEDS, PORTO = "I live in Leeds.", "I moved to Porto."
INSTRUCTION, PLAN = "Always answer in British English.", "My sister Priya is getting married on 14 June 2099."
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("inspector") / "memory.db") as memory:
        tell(memory, [f"What is 🙂 for? {REPAIRS[0]}", *REPAIRS[1:], LEEDS, PORTO, INSTRUCTION, PLAN])
        memory.add(chat(ALLERGY, "I will keep that in mind."), user_id="ana", session_id="food", at=on(300))
        yield memory


@pytest.fixture(scope="module")
def url(shared):
    with serving(shared) as address:
        yield address


@pytest.fixture
def page(browser, url):
    with tab(browser, url) as opened:
        yield opened


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))


def notice(page):
    return page.locator("#notice")


def test_it_opens_on_the_person(page):
    page.goto("/")
    expect(card(page, "Never to be overlooked")).to_contain_text(ALLERGY)
    expect(card(page, "Standing instructions")).to_contain_text(INSTRUCTION)
    expect(card(page, "Coming up")).to_contain_text(f"Jun14{PLAN}")
    expect(card(page, "What changed")).to_contain_text(LEEDS + PORTO)
    follow(card(page, "People and pets"), "Priya")
    expect(page.locator("main .node .text")).to_have_text([PLAN])


def test_from_a_claim_to_its_quotes_and_their_conversation_by_keyboard(page):
    page.goto("/#/tree")
    claim = page.locator(".node.claim").first
    claim.press("Enter")
    expect(page.locator("aside .quote").last).to_contain_text(f"What is 🙂 for? {REPAIRS[0]}")
    expect(page.locator("aside mark").last).to_have_text(REPAIRS[0])
    expect(page.get_by_role("img", name="Confidence went from")).to_be_visible()
    expect(page.locator(".path").first.locator("path.claim")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(claim).to_be_focused()
    page.go_back()
    page.locator("aside .quote").last.press("Enter")
    expect(page.locator(".sought .bubble")).to_contain_text("What is 🙂 for?")


def test_searches_take_words_in_any_order_and_survive_a_reload_and_back(page):
    page.goto("/#/facts")
    page.get_by_label("Search the facts").fill("jeans PATCH")
    page.keyboard.press("Enter")
    expect(page.locator("main .node .text")).to_have_text([REPAIRS[1]])
    page.reload()
    expect(page.get_by_label("Search the facts")).to_have_value("jeans PATCH")
    page.go_back()
    expect(page.get_by_label("Search the facts")).to_have_value("")
    page.get_by_label("Show").select_option("past")
    expect(page.locator("main .node", has_text=LEEDS)).to_contain_text(f"Replaced by{PORTO}")
    follow(page, "Chats")
    page.get_by_label("Search the chats").fill("mind keep")
    page.keyboard.press("Enter")
    page.locator(".node", has=page.locator("mark")).click()
    expect(page.locator(".bubble .whole")).to_have_text([ALLERGY, "I will keep that in mind."])


def test_recall_shows_the_exact_context_and_takes_a_rating(shared, page):
    tell(shared, [LEEDS, PORTO, ALLERGY], user="rater")
    query = "Where do I live?"
    page.goto(f"/#/recall?user=rater&q={quote(query)}&budget=20")
    expect(page.get_by_text("The budget is too small")).to_be_visible()
    follow(page, "Allow 1,500 tokens")
    expect(page.locator(".exact mark").first).to_have_text("[outdated]")
    context = shared.recall(query, user_id="rater")
    assert "\n".join(page.locator(".exact").all_text_contents()) == context.text
    expect(page.locator(".rating")).to_have_count(len(context.items))
    press(page.locator(".line", has_text=LEEDS), "Not helpful")
    expect(notice(page)).to_contain_text("leave it out")
    assert LEEDS not in shared.recall(query, user_id="rater").text


def correct_and_forget(page, memory, user):
    tell(memory, [ALLERGY], user=user)
    page.goto(f"/#/facts?user={quote(user)}")
    follow(page, ALLERGY)
    press(page, "Correct")
    page.get_by_label("What is true").fill(f"I'm allergic to cashews {MARKUP}")
    press(page, "Save")
    expect(page.locator("aside mark")).to_contain_text(MARKUP)
    expect(page.locator("aside .past")).to_contain_text(ALLERGY)
    assert texts(memory, user=user) == [f"I'm allergic to cashews {MARKUP}"]
    press(page, "Forget")
    expect(page.locator("dialog li").first).to_contain_text(f"cashews {MARKUP}")
    assert page.locator("img").count() == 1 and "cashews" in texts(memory, user=user)[0]
    press(page, "Forget for good")
    expect(notice(page)).to_contain_text("Forgotten.")
    expect(page.locator("body")).not_to_contain_text("cashews")
    assert "cashews" not in "".join(memory.export(user_id=user))


def test_correct_and_forget_with_markup_staying_text(shared, page):
    correct_and_forget(page, shared, MARKUP)


def test_correct_and_forget_under_a_model(browser, modelled, server):
    with serving(modelled) as url, tab(browser, url) as page:
        correct_and_forget(page, modelled, "ana")
    assert "extract" in server.tasks()


@pytest.mark.needs("pg_ctl")
def test_correct_and_forget_on_postgresql(browser, postgres):
    with Memory(postgres.database()) as memory, serving(memory) as url, tab(browser, url) as page:
        correct_and_forget(page, memory, "ana")


def test_a_wrong_supersession_is_put_right_in_two_clicks(shared, page):
    tell(shared, [LEEDS, PORTO], user="two homes")
    page.goto("/#/profile?user=two+homes")
    follow(card(page, "What changed"), LEEDS)
    press(page, "This is still true")
    expect(card(page, "What changed")).to_have_count(0)
    assert texts(shared, user="two homes") == [LEEDS, PORTO]
    page.goto("/#/roots?user=two+homes")
    expect(page.locator(".unit .node:not(.past) .text")).to_contain_text([LEEDS])


def test_forgetting_a_conversation_then_export_forget_everything_and_restore(shared, page):
    tell(shared, [ALLERGY, "Does my peanut allergy, which is severe, rule out satay?", LEEDS], user="leaver")
    page.goto("/#/conversation?user=leaver&id=d0")
    press(page, "Forget this conversation")
    expect(page.locator("dialog section", has_text="still mention it")).to_contain_text("satay")
    press(page, "Forget for good")
    expect(page.locator("main .node")).to_have_count(2)
    follow(page, "Data")
    with page.expect_download() as download:
        press(page, "Download everything")
    exported = download.value.path().read_text("utf-8")
    assert LEEDS in exported and ALLERGY not in exported
    press(page, "Forget everything")
    page.get_by_label("to confirm").fill("forget")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing remembered yet")).to_be_visible()
    assert "leaver" not in shared.users()
    drop(page, {"export.jsonl": exported})
    press(page, "Restore")
    expect(page.get_by_text("Restored.")).to_be_visible()
    assert LEEDS in texts(shared, user="leaver")


def test_dropped_files_are_previewed_one_by_one_and_can_be_undone(shared, page):
    page.goto("/#/profile?user=newcomer")
    expect(page.get_by_text("Nothing remembered yet")).to_be_visible()
    drop(page, {"bad.json": "{}", "chat.txt": f"02/01/24, 11:23 - Ana: {ALLERGY}\n02/01/24, 11:24 - Bo: I'm vegan."})
    expect(card(page, "bad.json").locator(".problem")).to_contain_text("bad.json")
    expect(page.locator("main")).not_to_contain_text(re.compile("/tmp|--"))
    press(page, "Ana (1 message)")
    press(page, "Month first: 2 January 2003")
    expect(card(page, "chat.txt")).to_contain_text("2 new messages, 1 Feb 2024")
    assert "newcomer" not in shared.users()
    press(page, "Import")
    follow(page, "See the profile")
    expect(card(page, "Never to be overlooked")).to_contain_text(ALLERGY)
    follow(page, "Data")
    press(card(page, "Earlier imports"), "Undo import")
    press(page.locator("dialog"), "Undo import")
    expect(page.locator("main")).to_contain_text("holds 0 messages")


def test_background_work_shows_its_progress_and_then_its_result(browser, modelled, server):
    server.script["extract"] = lambda _: server.release.wait() and None
    modelled.add(ALLERGY, user_id="ana", wait=False)
    with serving(modelled) as url, tab(browser, url) as page:
        page.goto("/")
        expect(page.locator("#progress")).to_contain_text("Still learning from 1 message")
        expect(page.get_by_text("No facts yet")).to_be_visible()
        server.release.set()
        expect(card(page, "Learned lately")).to_contain_text(ALLERGY)
        expect(page.locator("#progress")).to_be_hidden()


def test_a_slow_or_failed_switch_of_user_leaves_nothing_of_the_last_one(shared, page):
    tell(shared, ["I live in Oslo."], user="bo")
    page.goto("/")
    follow(page, ALLERGY)
    held = hold(page, "**/inspector/overview?user_id=bo")
    press(page, "ana: switch user")
    with page.expect_request("**/inspector/overview?user_id=bo"):
        follow(page.locator("dialog"), re.compile("^bo$"))
    expect(page.get_by_text("Loading…")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text("peanuts")
    held.pop().fulfill(status=502, body="<html>Bad gateway")
    expect(page.get_by_role("alert")).to_contain_text("Something went wrong on the server.")
    page.unroute_all()
    press(page, "Try again")
    expect(page.locator("main")).to_contain_text("Oslo")
    page.reload()
    expect(page.locator("main")).to_contain_text("Oslo")


def test_a_late_reply_never_draws_over_a_newer_view(page):
    held = hold(page, "**/inspector/tree*")
    with page.expect_request("**/inspector/tree*"):
        page.goto("/#/tree")
    follow(page, "Chats")
    expect(page.locator("h1")).to_have_text("Chats")
    held.pop().continue_()
    expect(page.locator("body")).not_to_have_class("busy")
    expect(page.locator("h1")).to_have_text("Chats")


def test_a_failed_correction_shows_that_it_was_busy_and_keeps_the_text(shared, page):
    page.goto(f"/#/profile?open={only(shared, 'peanuts').id}")
    held = hold(page, "**/v1/correct*")
    press(page, "Correct")
    page.get_by_label("What is true").fill("Only walnuts.")
    with page.expect_request("**/v1/correct*"):
        press(page, "Save")
    expect(page.get_by_role("button", name="Save")).to_have_attribute("aria-busy", "true")
    held.pop().abort()
    expect(page.get_by_role("alert")).to_contain_text("The server can't be reached.")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_label("What is true")).to_have_value("Only walnuts.")


def test_signing_out_or_a_revoked_key_clears_the_screen(browser, db):
    with Memory(db) as memory:
        tell(memory, [ALLERGY])
        key, secret = memory.keys.create(user_id="ana")
        with serving(memory) as url, tab(browser, url) as page:

            def sign_in():
                page.get_by_label("API key").fill(secret)
                press(page, "Open")
                expect(page.locator("main")).to_contain_text(ALLERGY)

            page.goto("/#/profile?user=bo")
            sign_in()
            press(page, "Sign out")
            expect(page.locator("body")).not_to_contain_text("peanuts")
            assert page.evaluate("sessionStorage.length") == 0
            sign_in()
            memory.keys.revoke(key.id)
            expect(page.get_by_role("alert")).to_contain_text("That key was refused.")
            expect(page.locator("body")).not_to_contain_text("peanuts")


def test_the_demo_says_so_offers_requests_and_takes_no_files(browser, shared):
    with serving(shared, DEMO) as url, tab(browser, url) as page:
        page.goto("/")
        expect(page.locator("header")).to_contain_text("Noor is fictional")
        follow(page, "Where do I live?")
        expect(page.locator(".context")).to_contain_text(PORTO)
        drop(page, {"notes.txt": "I live in Oslo."})
        expect(notice(page)).to_contain_text("The demo takes no files")
        for route in ("import", "restore"):
            assert page.request.post(f"/v1/{route}?user_id=ana", data="I live in Oslo.").status == 403


def test_dates_follow_the_speakers_clock_or_else_the_readers(browser, shared, url):
    times = ["2024-03-01", "2024-03-02T03:00Z", "2024-03-03T01:00+09:00"]
    shared.add([{"id": at, "role": "user", "content": "Hi", "at": at} for at in times], user_id="far", session_id="s")
    with tab(browser, url, timezone_id="America/Los_Angeles") as page:
        page.goto("/#/conversation?user=far&id=2024-03-01")
        shown = ["You · 1 Mar 2024", "You · 1 Mar 2024, 19:00 GMT-8", "You · 3 Mar 2024, 01:00 UTC+09:00"]
        expect(page.locator(".bubble small")).to_have_text(shown)


def each_screen(page, memory):
    views = ["profile", "recall?q=Where+do+I+live", "tree", "roots", "facts", "conversations", "conversation?id=d0"]
    for view in [*views, "data", f"tree?open={only(memory, 'Leeds').id}"]:
        page.goto(f"/#/{view}")
        page.wait_for_url(re.compile("user=ana"))
        expect(page.locator("body:not(.busy) main:not([aria-busy]) h1")).to_be_attached()
        yield view
    press(page, "Forget")
    expect(page.locator("dialog")).to_be_visible()
    yield "dialog"


def test_on_a_phone_everything_fits_and_can_be_touched_and_back_closes_the_panel(shared, page):
    page.set_viewport_size(PHONE)
    too_small = """() => [...document.querySelectorAll("a, button, input, select")]
        .filter(control => control.checkVisibility() && Math.min(control.offsetWidth, control.offsetHeight) < 44)
        .map(control => control.outerHTML)"""
    for screen in each_screen(page, shared):
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], screen
        assert page.evaluate(too_small) == [], screen
    page.go_back()
    expect(page.locator("aside")).to_be_hidden()
    expect(page.locator("h1")).to_have_text("Your data")


@pytest.mark.skipif(not AXE.exists() and not os.environ.get("ROOTWISE_FULL_TESTS"), reason="run `make typescript`")
@pytest.mark.parametrize(("scheme", "size"), [("light", {"width": 1360, "height": 860}), ("dark", PHONE)])
def test_every_screen_passes_axe(browser, shared, url, scheme, size):
    check = """async () => (await axe.run({ rules: { "target-size": { enabled: true } }, resultTypes: ["violations"] }))
        .violations.map(found => [found.id, found.nodes[0].html, found.nodes[0].failureSummary])"""
    with tab(browser, url, color_scheme=scheme, viewport=size) as page:
        page.add_init_script(path=AXE)
        assert {screen: found for screen in each_screen(page, shared) if (found := page.evaluate(check))} == {}
