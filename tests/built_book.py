"""Where the built book is, and what pages it has."""

from functools import cache
from pathlib import Path

import yaml
from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[1]
HTML = ROOT / "_build" / "html"

_toc = yaml.safe_load((ROOT / "_toc.yml").read_text())
_parts = [[entry["file"] for entry in part["chapters"]] for part in _toc["parts"]]
CHAPTERS = [name for part in _parts[:-1] for name in part]
PAGES = [_toc["root"], *CHAPTERS, *_parts[-1]]


@cache
def soup(name):
    return BeautifulSoup((HTML / f"{name}.html").read_text(encoding="utf-8"), "html.parser")


def article(name):
    return soup(name).select_one("article.bd-article")


def source(name):
    return (ROOT / f"{name}.md").read_text(encoding="utf-8")
