"""Which pages become notebooks, and under what names."""

from string import ascii_uppercase

from sphinx.application import Sphinx

from book_pages import chapter_number, reading_order

FOLDER = "notebooks"
#: It is made from docstrings, which a notebook has at hand through help().
_WEB_ONLY = "chapters/api"


def file_names(app: Sphinx) -> dict[str, str]:
    """By page, in reading order: a chapter under its number, and an appendix under a letter."""
    root, *pages = reading_order(app)
    prefixes, letters = {root: "00"}, iter(ascii_uppercase)
    for page in pages:
        if number := chapter_number(app, page):
            prefixes[page] = f"{number:02}"
        elif page != _WEB_ONLY:
            prefixes[page] = next(letters)
    return {page: f"{first}-{page.rpartition('/')[2]}.ipynb" for page, first in prefixes.items()}
