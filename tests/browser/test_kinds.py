"""Spans, preferences and follow-up questions in a real browser. All votes here are simulated."""

import pytest
from playwright.sync_api import expect

from tests.browser.desk import Desk, actions
from tests.browser.page_checks import flaws

ALONE = {"votes": 1}
TEXT = "\n😀𠮷 one\r\ntwo 👩‍👩‍👧 很好 three"
SPANS = {"id": "spans", "type": "spans", "prompt": "Mark it", "field": "text", "options": ["good", "bad"]}


@pytest.fixture
def desk(server, visit):
    return Desk(server, visit)


def span(words, label):
    return {"start": TEXT.index(words), "end": TEXT.index(words) + len(words), "label": label}


def drag_over(page, words):
    box = page.locator("[data-marked] .typed").evaluate(
        """(element, words) => {
            const range = new Range(), at = element.textContent.indexOf(words);
            range.setStart(element.firstChild, at);
            range.setEnd(element.firstChild, at + words.length);
            return range.getBoundingClientRect().toJSON();
        }""",
        words,
    )
    middle = (box["top"] + box["bottom"]) / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=3)
    page.mouse.up()


def test_spans_after_an_emoji_and_a_line_break_are_stored_at_their_code_points(desk):
    page = desk.create([{"id": "i0", "text": TEXT}], questions=[SPANS], crowd=ALONE).sit()
    desk.press("Enter")
    expect(page.get_by_text("Mark something")).to_be_visible()
    desk.press("x", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "1")
    drag_over(page, "很好")
    page.get_by_role("button", name="good").first.click()
    drag_over(page, "好 three")
    desk.press("2")
    drag_over(page, "one")
    desk.press("2")
    page.get_by_role("button", name="Remove: bad, one").click()
    # Half of a family of emoji grows to the whole.
    page.evaluate("""() => {
        const text = document.querySelector("[data-marked] .typed").firstChild, at = text.data.indexOf("👧");
        getSelection().setBaseAndExtent(text, at, text, at + 2);
        return new Promise((resolve) => document.addEventListener("selectionchange", resolve));
    }""")
    desk.press("2")
    page.reload()
    expect(page.locator(".marks li")).to_have_count(4)
    desk.ready()
    assert flaws(page) == []
    desk.turn("Enter")
    marked = [span("😀𠮷", "good"), span("👩‍👩‍👧", "bad"), span("很好", "good"), span("好 three", "bad")]
    assert desk.votes() == {"i0": {"spans": marked}}


def test_a_timelines_actions_are_marked_by_touch_and_keyboard_within_the_budget(desk):
    show = [{"type": "timeline", "field": "text"}]
    desk.create([{"id": "i0", "text": actions(341)}], show=show, questions=[SPANS], crowd=ALONE)
    page, replies = desk.sit("worker", has_touch=True, width=390), []
    page.on("response", lambda reply: replies.append(reply))
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.reload()
    # The first of these stands for three actions that are folded.
    page.locator("[data-at='1'] span").tap()
    bodies = [len(reply.body()) for reply in replies]
    assert (len(bodies) <= 8, sum(bodies) <= 100_000) == (True, True), bodies
    page.locator("[data-at='4'] span").tap()
    page.get_by_role("button", name="good").tap()
    page.locator("[data-at='339'] span").tap()
    desk.press("Shift+ArrowDown", "2")
    expect(page.locator("[data-at='340']")).to_have_attribute("data-labels", "bad")
    desk.turn("Enter")
    marked = [{"start": 1, "end": 5, "label": "good"}, {"start": 339, "end": 341, "label": "bad"}]
    assert desk.votes() == {"i0": {"spans": marked}}


def test_a_ruling_on_spans_starts_from_the_majority(desk, server):
    desk.create([{"id": "i0", "text": TEXT}], questions=[SPANS], crowd={"votes": 2})
    for marked in ([span("two", "good"), span("很好", "good")], [span("two", "good"), span("好 three", "bad")]):
        worker = server.join(desk.slug, "worker")
        sheet = worker.post(f"projects/{desk.slug}/next/")
        worker.put(f"leases/{sheet['lease']}/vote/", answers={"spans": marked})
    page = desk.sit("expert")
    page.goto(page.url.replace("/work/", "/adjudicate/"))
    page.wait_for_selector("body[data-ready]")
    page.locator("[data-shortcut=enter]").click()
    expect(page.locator(".drawn sup")).to_have_text(["good ×2", "good ×1", "bad ×1"])
    expect(page.locator(".marks li span")).to_have_text(["two"])
    desk.press("Enter")
    expect(page.locator("#said")).to_contain_text("saved")
    [row] = server.admin.lines(server.release(desk.slug) + "gold/")
    assert row["spans"] == [span("two", "good")]


def test_candidates_stand_side_by_side_and_a_tie_asks_why(desk):
    show = [{"type": "text", "field": "text"}, *({"type": "markdown", "field": name} for name in ("one", "two"))]
    better = {"id": "better", "type": "preference", "prompt": "Which is better?", "candidates": ["one", "two"]}
    why = {"id": "why", "type": "text", "prompt": "Why?", "show_if": {"better": ["tie"]}, "use": "comment"}
    item = {"id": "i0", "text": "A question", "one": "**Good**", "two": "Poor"}
    page = desk.create([item], show=show, questions=[better, why], crowd=ALONE).sit()
    left, right = page.locator("[data-block=markdown]").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    reason = page.get_by_role("textbox", name="Why?")
    expect(reason).to_be_hidden()
    desk.press("3")
    expect(reason).to_be_focused()
    desk.press("Control+Enter")
    expect(page.get_by_text("Write an answer.")).to_be_visible()
    reason.fill("Typed, and then hidden again")
    page.get_by_role("radio", name="A" if "Good" in left.inner_text() else "B", exact=True).check()
    expect(reason).to_be_hidden()
    desk.turn("Enter")
    assert desk.votes() == {"i0": {"better": "a"}}
