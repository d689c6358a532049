"""The book's set-up, tried on a book of two tiny chapters."""

import re
import shutil
import subprocess

import pytest

from built_book import ROOT, source

pytestmark = pytest.mark.book


@pytest.fixture
def book(tmp_path):
    shutil.copytree(ROOT / "_ext", tmp_path / "_ext")
    for folder in ("chapters", "lib/fitbook"):
        (tmp_path / folder).mkdir(parents=True)
    for file in ("chapters/references.bib", "lib/fitbook/fit.py"):
        (tmp_path / file).touch()
    header = source("chapters/welcome").partition("\n---\n")[0]
    for name in "ab":
        text = f"{header}\n---\n# {name}\n\n```{{code-cell}} ipython3\n1 + 1\n```\n"
        (tmp_path / "chapters" / f"{name}.md").write_text(text)
    toc = "format: jb-book\nroot: chapters/a\nchapters: [{file: chapters/b}]"
    (tmp_path / "_toc.yml").write_text(toc)
    return tmp_path


def build(book, address=""):
    """Build the book, and return the chapters that ran."""
    config = (ROOT / "_config.yml").read_text()
    (book / "_config.yml").write_text(re.sub(r"(?m)^  url: .*", f'  url: "{address}"', config))
    done = subprocess.run(["jupyter-book", "build", book, "-W"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return sorted(re.findall(r"(\w)\.md: Executed", done.stdout))


def test_only_stale_chapters_run_again(book):
    assert build(book) == ["a", "b"]
    (book / "chapters" / "b.md").touch()
    assert build(book) == ["b"]
    (book / "lib" / "fitbook" / "fit.py").touch()
    assert build(book) == ["a", "b"]


@pytest.mark.parametrize("address", ["", "https://github.com/owner/name"])
def test_launch_buttons_wait_for_the_address(book, address):
    build(book, address)
    html = (book / "_build" / "html" / "chapters" / "b.html").read_text()
    binder = "https://mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree/chapters/b.md"
    links = set(re.findall(r'href="(https://(?:mybinder|github)[^"]*)"', html))
    assert links == ({binder, address} if address else set())
    assert 'href="../_sources/chapters/b.ipynb"' in html
