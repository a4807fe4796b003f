"""A manager searches for shortcuts, evaluates and trains. The votes are simulated, and a stand-in plays the models."""

import random
import threading

from playwright.sync_api import expect

from tests.browser.test_scoring import look
from tests.llm.conftest import stand_in  # noqa: F401
from tests.studies import with_tasks
from tests.training.releases import CHOICE, WORDS, item

TASKS = ("purchase-motive", "complaint-topic", "review-aspect")
MODELS = ("simulated/Large-Model-72B-Instruct", "simulated-small")


def benchmark(server):
    """The first task's title gives the label away, and one of its items is in both splits."""
    task = {"show": [{"type": "text", "field": "text"}, {"type": "text", "field": "title"}], "questions": [CHOICE]}
    chance, items, votes = random.Random(1), [], []
    for name in TASKS:
        for n in range(40 if name == TASKS[0] else 16):
            text, _, gold = item(CHOICE, chance)
            title, part = gold if name == TASKS[0] else "A review", "train" if n % 4 else "test"
            items.append(
                {"task": name, "id": f"i{n}", "text": f"{text} {chance.random()}", "title": title, "part": part}
            )
            votes.append({"task": name, "item": f"i{n}", "worker": "w", "label": gold})
    items[1]["text"], items[1]["title"], votes[1]["label"] = items[0]["text"], items[0]["title"], votes[0]["label"]
    slug = server.create(with_tasks(dict.fromkeys(TASKS, task), crowd={"votes": 1}, splits={"field": "part"}), items)
    server.load(slug, votes, kind="votes")
    return slug


def answer(call):
    right = next(label for label, words in WORDS.items() if any(word in call.text for word in words))
    return {"label": right if call.body["model"] == MODELS[0] else "price"}


def test_a_manager_goes_from_the_search_for_shortcuts_to_the_results_table(server, visit, stand_in):  # noqa: F811
    slug, typed = benchmark(server), threading.Event()
    stand_in.answer = lambda call: typed.wait(60) and answer(call)
    server.admin.post(f"projects/{slug}/endpoints/", name="local", url=stand_in.url)
    page = visit(server.join(slug, "manager").return_url)
    page.goto(f"{server.url}/p/{slug}/releases/")
    page.get_by_role("button", name="Search for shortcuts").click()
    expect(page.get_by_role("heading", name="A part of the item is enough").first).to_be_visible(timeout=120_000)
    for summary in page.locator("main summary").all():
        summary.click()
    look(page, "shortcuts")

    server.release(slug)
    page.goto(f"{server.url}/p/{slug}/releases/1/")
    page.get_by_role("link", name="Run models").click()
    page.get_by_role("textbox", name="Models").fill("\n".join(MODELS))
    page.get_by_role("button", name="Count the calls").click()
    expect(page.get_by_text("This will make 36 calls to 2 models.")).to_be_in_viewport()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("button", name="Stop")).to_have_count(2)
    page.get_by_role("textbox", name="Models").fill("the-next-model")
    typed.set()
    expect(page.locator(".badge", has_text="done")).to_have_count(2, timeout=120_000)
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(page.get_by_role("textbox", name="Models")).to_have_value("the-next-model")
    look(page, "evaluated")

    page.get_by_role("button", name="Train tfidf").click()
    expect(page.locator(".results").get_by_role("link")).to_have_text([*MODELS, "tfidf"], timeout=120_000)
    notes = page.locator("#results .method").inner_text()
    assert (notes.count("No vote has a majority"), "macro-F1" in notes) == (1, False)
    look(page, "results")
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.locator(".results .who").first.bounding_box()["width"] > 120
    page.locator(".results").get_by_role("link", name="tfidf").click()
    expect(page.get_by_role("heading", name="How it was run")).to_be_visible()
    look(page, "trained")
