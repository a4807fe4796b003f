"""Every block and question in a real browser."""

import csv
import json

import pytest
from playwright.sync_api import expect

from annotation.protocol.blocks import BLOCKS
from tests.browser.desk import CHOICE, COLOURS, NOTE, VALUES, Desk, actions, bundle, texts
from tests.browser.page_checks import flaws
from tests.shared import shared

ALONE = {"votes": 1}
TIMELINE = [{"type": "timeline", "field": "actions", "label": "What the shopper did"}]
PHOTOS = [{"type": "text", "field": "text"}, {"type": "images", "field": "photos", "label": "Photos"}]
HOSTILE = "<script>alert(1)</script> {{ x }}\n    indented"


@pytest.fixture
def desk(server, visit):
    return Desk(server, visit)


def loaded(page, selector=".picture img"):
    page.wait_for_function("s => [...document.querySelectorAll(s)].every(i => i.naturalWidth)", arg=selector)
    return page.locator(selector)


def rows_in_view(page):
    return page.evaluate("""() => {
        const list = document.querySelector(".actions-list").getBoundingClientRect();
        const bottom = Math.min(list.bottom, innerHeight);
        return [...document.querySelectorAll(".actions-list li")].map(row => row.getBoundingClientRect())
            .filter(row => row.height && row.top >= list.top - 1 && row.bottom <= bottom).length;
    }""")


def test_every_block_is_shown_as_typed_within_the_budget(desk, server):
    product = {"title": "Steel kettle", "images": ["teal.png"], "attributes": {"Volume": "1.10 l"}, "cost": "PRIVATE"}
    row = {
        "text": HOSTILE,
        "arabic": "هذا المنتج ممتاز (iPhone 15)!",
        "markdown": "# Returns\n\n| Kind | Days |\n|---|---|\n| Shoes | 30 |\n\n<b>raw</b>",
        "images": ["tomato.png", "gold.png"],
        "steps": ["Find a cup", {"text": "Boil water", "products": [product, product]}],
        "products": [product, product | {"title": "Glass kettle"}],
        "dialogue": [{"role": "buyer", "text": "It leaks", "images": ["plum.png"]}, {"role": "shop", "text": "Sorry"}],
        "timeline": actions(341),
        "answer": "PRIVATE",
    }
    show = [{"type": "text", "field": "arabic"}, *({"type": kind, "field": kind, "label": kind} for kind in BLOCKS)]
    page = desk.create(bundle([row | {"id": f"PRIVATE{n}"} for n in range(2)]), show=show, questions=[VALUES]).sit()
    replies = []
    page.on("response", lambda reply: "/images/" not in reply.url and replies.append(reply))
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.reload()
    expect(page.locator(".kinds button")).to_have_count(25)
    assert loaded(page).count() == 7
    bodies = [reply.body() for reply in replies]
    assert (len(bodies) <= 8, sum(map(len, bodies)) <= 100_000) == (True, True), list(map(len, bodies))
    assert b"PRIVATE" not in b"".join(bodies)

    arabic, plain = page.locator("[data-block=text] .typed").all()
    assert plain.inner_text() == HOSTILE
    assert [text.evaluate("e => getComputedStyle(e).direction") for text in (arabic, plain)] == ["rtl", "ltr"]
    expect(page.get_by_role("cell", name="Shoes")).to_be_visible()
    for kind, text in (("markdown", "<b>raw</b>"), ("steps", "Find a cup"), ("steps", "1.10 l"), ("dialogue", "Sorry")):
        expect(page.locator(f"[data-block={kind}]")).to_contain_text(text)
    expect(page.locator("[data-block=products] strong")).to_have_text(["Steel kettle", "Glass kettle"])
    page.locator("[data-block=dialogue]").scroll_into_view_if_needed()
    expect(page.get_by_role("button", name="Submit")).to_be_in_viewport(ratio=1)
    desk.ready()
    assert flaws(page) == []

    replies.clear()
    desk.turn("1", "Enter")
    loaded(page)
    assert [reply.url.split("/")[-2] for reply in replies] == ["vote"]


def test_every_question_is_answered_by_keyboard(desk):
    grid = {"id": "grid", "type": "grid", "rows": ["price", "brand"], "options": ["supported", "unsupported", "unsure"]}
    scale = {"id": "scale", "type": "scale", "prompt": "How sure?", "options": list("12345")}
    questions = [scale, grid, VALUES, {"id": "why", "type": "text"}, NOTE]
    page = desk.create(texts(1), crowd=ALONE, questions=questions).sit()
    desk.press("4", "1", "Enter")
    expect(page.get_by_text("Answer every row.")).to_be_visible()
    assert flaws(page) == []
    desk.press("3", "1", "/")
    for typed, chosen in (("none", ["none"]), ("value 27", ["v27"]), ("value 2", ["v2", "v27"])):
        page.keyboard.type(typed)
        desk.press("Enter")
        assert desk.chosen() == ["4", *chosen]
    desk.press("Enter", "2")
    page.keyboard.type("1 line\n2 lines")
    desk.turn("Control+Enter")
    assert desk.votes()["i0"] == {
        "scale": "4",
        "grid": {"price": "supported", "brand": "unsure"},
        "values": {"labels": ["v2", "v27"], "primary": "v27"},
        "why": "1 line\n2 lines",
    }


def test_each_of_29_options_is_reached_by_typing(desk):
    names = [f"o{n}" for n in reversed(range(29))]
    page = desk.create(texts(1), questions=[CHOICE | {"options": names}]).sit()
    for name in names:
        page.keyboard.type(f"/{name}\n")
        assert desk.chosen() == [name]


def test_a_timeline_is_dense_and_can_be_folded_filtered_and_searched(desk):
    page = desk.create([{"actions": actions(341)}], show=TIMELINE, questions=[VALUES]).sit()
    rows, status = page.locator(".actions-list li"), page.locator(".block [role=status]")
    expect(status).to_have_text("341 of 341 actions")
    assert rows_in_view(page) >= 25
    expect(rows).to_have_count(341 - 17 * 2)
    page.get_by_role("button", name="×3").first.click()
    expect(rows).to_have_count(341 - 16 * 2)
    page.get_by_label("Fold repeats").uncheck()
    expect(rows).to_have_count(341)
    searches = page.locator(".kinds").get_by_role("button", name="search")
    searches.click()
    expect(rows.locator("b")).to_have_text(["search"] * sum(action["kind"] == "search" for action in actions(341)))
    searches.click()
    page.keyboard.type("tpage 300.")
    expect(rows.locator("mark")).to_have_text(["page 300."])
    assert desk.chosen() == []


def test_a_timeline_of_5000_lays_out_only_what_is_in_view(desk):
    page = desk.create([{"actions": actions(5000)}], show=TIMELINE).sit()
    expect(page.locator(".block [role=status]")).to_have_text("5000 of 5000 actions")
    strip = page.locator(".strip")
    strip.click(position={"x": strip.bounding_box()["width"] - 1, "y": 10})
    expect(page.locator(".actions-list span", has_text="page 4995.")).to_be_in_viewport()
    laid_out = "rows => rows.filter(row => row.checkVisibility({contentVisibilityAuto: true})).length"
    assert 25 <= page.locator(".actions-list li").evaluate_all(laid_out) <= 400
    assert page.locator(".actions-list li").count() <= 700
    fold = page.get_by_role("button", name="×3").last
    fold.scroll_into_view_if_needed()
    before = fold.bounding_box()
    fold.click()
    assert page.locator("[aria-expanded=true]").bounding_box() == before
    page.locator(".actions-list").evaluate("list => list.scrollTop = list.scrollHeight / 2")
    expect(page.locator(".actions-list span", has_text="page 2510.")).to_be_in_viewport()


def test_one_two_and_nine_images_are_all_in_view_numbered_and_in_order(desk):
    rows = [{"text": str(n), "photos": [f"{colour}.png" for colour in COLOURS[:n]]} for n in (1, 2, 9)]
    page = desk.create(bundle(rows), show=PHOTOS).sit()
    for _ in rows:
        numbers = [str(n + 1) for n in range(int(desk.text()))]
        expect(page.locator(".picture")).to_have_text(numbers)
        for number, image in zip(numbers, loaded(page).all(), strict=True):
            expect(image).to_be_in_viewport(ratio=0.99)
            assert image.get_attribute("src").endswith(f"/images/{number}/")
        # The next item's first image is dropped once.
        page.route("**/images/1/", lambda route: route.abort(), times=1)
        desk.turn("1", "Enter")


def test_real_photos_zoom_and_pan_together_in_two_panes(desk):
    folder = shared("photos-saleor")
    product = next(csv.DictReader((folder / "products.csv").read_text().splitlines()))
    photos = [product[f"image{n}"] for n in (1, 2, 3)]
    files = {name: (folder / name).read_bytes() for name in photos}
    page = desk.create(bundle([{"text": product["name"], "photos": photos}], files), show=PHOTOS).sit()
    assert loaded(page).count() == 3
    desk.press("c")
    panes = page.locator(".pane img")
    expect(panes.last).to_be_visible()
    assert flaws(page) == []
    desk.press("3", "+", "+")
    assert [pane.get_attribute("alt") for pane in panes.all()] == ["Photos · Image 1", "Photos · Image 3"]
    page.mouse.move(300, 400)
    page.mouse.down()
    page.mouse.move(350, 430)
    page.mouse.up()
    desk.press("ArrowLeft")
    assert (
        panes.evaluate_all("panes => panes.map(p => p.style.transform)") == ["translate(130px, 30px) scale(2.25)"] * 2
    )
    desk.press("Escape")
    assert desk.chosen() == []
    desk.turn("1", "Enter")
    assert desk.progress()["votes"] == 1


def test_real_questions_with_their_own_options_on_a_phone(desk):
    lines = shared("intentionqa-items/QA_fullInfo_task1.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    show = [{"type": "text", "field": f"item_{side}_name", "label": f"Item {side.upper()}"} for side in "ab"]
    questions = [{"id": "label", "type": "choice", "prompt": "Why were both bought?", "options_field": "options"}]
    desk.create(rows, crowd=ALONE, show=show, questions=questions)
    page = desk.sit(width=390, height=844, has_touch=True, is_mobile=True)
    options = page.locator(".option span").all_text_contents()
    assert "gold_ind" not in page.content()
    assert flaws(page) == []
    page.locator(".option").last.tap()
    page.get_by_role("button", name="Submit").tap()
    expect(page.locator(".count b")).to_have_text("1")
    [(key, answers)] = desk.votes().items()
    [row] = [row for row in rows if row["id"] == key]
    assert (options, answers) == (list(row["options"].values()), {"label": list(row["options"])[-1]})
