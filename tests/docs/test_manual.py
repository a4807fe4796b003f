"""The manual keeps step with the code, and with itself."""

import re
from urllib.parse import unquote, urlsplit

import click
import pytest
from markdown_it import MarkdownIt

from tests.docs import reference

ROOT = reference.PAGE.parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    found = [token.attrs.get("href") or token.attrs.get("src") for token in inline]
    return [*filter(None, found), *re.findall(r'<(?:img|source|a) [^>]*?(?:src|srcset|href)="(.*?)"', page.read_text())]


def anchors(page):
    """As GitHub makes them."""
    parsed = tokens(page)
    titles = (parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_reference_is_what_the_code_gives():
    assert reference.PAGE.read_text() == reference.page(), "Run: python -m tests.docs.reference"


def test_the_reference_names_the_protocol_as_a_body_also_beside_a_query():
    assert "| `PUT P/protocol/` | The protocol, as JSON or YAML; `?restart=` |" in reference.page()


def test_every_option_and_route_says_what_it_does():
    options = [(name, one) for name, command in reference.commands() for one in command.params]
    assert [f"{name} {one.opts[0]}" for name, one in options if isinstance(one, click.Option) and not one.help] == []
    assert [f"{method} {path}" for _, method, path, it, _ in reference.operations() if not it.get("description")] == []


def test_the_settings_in_the_code_are_those_on_the_deployment_page():
    sources = [
        *ROOT.glob("annotation/**/*.py"),
        *ROOT.glob("api/*.py"),
        ROOT / "docker-compose.yml",
        ROOT / "Dockerfile",
    ]
    setting = re.compile(r"GOLDSMITH_[A-Z_]+")
    used = {name for source in sources for name in setting.findall(source.read_text())}
    assert "GOLDSMITH_HOME" in used
    assert used == set(setting.findall((ROOT / "docs" / "deployment.md").read_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_relative_link_resolves(page):
    for link in links(page):
        url = urlsplit(link)
        if not url.scheme:
            target = page.parent / unquote(url.path) if url.path else page
            assert target.exists(), link
            assert not url.fragment or url.fragment in anchors(target), link


def test_the_files_and_tests_that_the_architecture_page_names_exist():
    page = (ROOT / "docs" / "architecture.md").read_text()
    paths = re.findall(r"`([\w.]+/[\w./]*)`", page)
    assert len(paths) > 20
    assert [path for path in paths if not any((ROOT / base / path).exists() for base in (".", "annotation"))] == []
    tests = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", page) if f"def {name}(" not in tests] == []


def test_the_readme_is_short():
    assert len((ROOT / "README.md").read_text().splitlines()) <= 150
