import re
from pathlib import Path

import pytest

from his_gpt_core.query.schema import operator_table

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("his_gpt_core/**/*.md")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_to_a_heading_finds_it(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8"))
    targets = [(page.parent / file if file else page, anchor) for file, anchor in links]
    assert [(path, anchor) for path, anchor in targets if anchor not in anchors(path)] == []


def test_the_architecture_names_only_files_that_exist():
    paths = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    found = [(ROOT / path).exists() or (ROOT / "his_gpt_core" / path).exists() for path in paths]
    assert len(paths) > 20
    assert [path for path, exists in zip(paths, found, strict=True) if not exists] == []


def test_the_page_on_queries_ends_with_todays_operators():
    assert (ROOT / "docs/queries.md").read_text("utf-8").endswith(f"{operator_table()}\n")
