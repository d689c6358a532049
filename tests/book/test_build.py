"""The book's set-up, tried on a book of tiny chapters."""

import re
import shutil
import subprocess

import pytest
import yaml
from bs4 import BeautifulSoup

from built_book import ROOT, source

pytestmark = pytest.mark.book
#: Enough chapters to run side by side.
MANY = "abcdef"


@pytest.fixture
def book(tmp_path):
    shutil.copytree(ROOT / "_ext", tmp_path / "_ext")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    for folder in ("chapters", "data", "lib/fitbook"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "lib" / "fitbook" / "fit.py").touch()
    write_chapters(tmp_path, {"a": "1 + 1", "b": "1 + 1"})
    return tmp_path


def write_chapters(book, codes):
    header = source("chapters/welcome").partition("\n---\n")[0]
    for name, code in codes.items():
        text = f"{header}\n---\n# {name}\n\n```{{code-cell}} ipython3\n{code}\n```\n"
        (book / "chapters" / f"{name}.md").write_text(text)
    root, *others = (f"chapters/{name}" for name in codes)
    chapters = [{"file": name} for name in others]
    toc = {"format": "jb-book", "root": root, "options": {"numbered": 1}, "chapters": chapters}
    (book / "_toc.yml").write_text(yaml.safe_dump(toc))


def try_to_build(book, address=""):
    config = (ROOT / "_config.yml").read_text()
    (book / "_config.yml").write_text(re.sub(r"(?m)^  url: .*", f'  url: "{address}"', config))
    return subprocess.run(["jupyter-book", "build", book, "-W"], capture_output=True, text=True)


def build(book, address=""):
    """Build the book, and return the chapters that ran."""
    done = try_to_build(book, address)
    assert done.returncode == 0, done.stderr
    return sorted(re.findall(r"(\w)\.md: Executed", done.stdout))


def test_only_stale_chapters_run_again(book):
    assert build(book) == ["a", "b"]
    (book / "chapters" / "b.md").touch()
    assert build(book) == ["b"]
    (book / "lib" / "fitbook" / "fit.py").touch()
    assert build(book) == ["a", "b"]


FALSE_CLAIM = 'from fitbook.claims import claim\nwith claim("Two is odd."):\n    assert 2 % 2'


@pytest.mark.parametrize(
    ("names", "code", "message"),
    [
        ("ab", FALSE_CLAIM, "This claim of the text is false: Two is odd."),
        (MANY, FALSE_CLAIM, "This claim of the text is false: Two is odd."),
        (MANY, "import numpy as np\nnp.log(0)", "stderr was found in the cell outputs"),
        (MANY, "import os\nos._exit(1)", "Kernel died"),
    ],
    ids=["claim", "claim side by side", "warning", "crash"],
)
def test_a_faulty_chapter_fails_the_build_with_the_reason(book, names, code, message):
    write_chapters(book, dict.fromkeys(names, "1 + 1") | {"b": code})
    done = try_to_build(book)
    assert done.returncode != 0
    assert message in done.stdout + done.stderr


def test_a_chapter_is_the_same_beside_others_as_alone(book):
    code = """\
import time
import matplotlib.pyplot as plt
import fitbook as fb
from fitbook._support.progress import progress
assert not hasattr(fb, "seen") and plt.rcParams["axes.spines.top"]
fb.seen = True
fb.plot.use_style()
with progress(1) as count:
    time.sleep(2.1)  # long enough for a progress bar
    count()
fb.plot.tree(fb.train("medv ~ .", fb.load("Boston").head(60)))
plt.show()"""
    write_chapters(book, dict.fromkeys(MANY, code))
    assert build(book) == list(MANY)
    page = book / "_build" / "html" / "chapters" / "b.html"
    beside = BeautifulSoup(page.read_text(), "html.parser").article
    (book / "chapters" / "b.md").touch()
    assert build(book) == ["b"]
    # An image is named by a hash of its content.
    assert beside.select_one(".cell_output img")
    assert BeautifulSoup(page.read_text(), "html.parser").article == beside


def test_the_buttons_lead_to_the_notebook_once_there_is_an_address(book):
    def links(address):
        (book / "chapters" / "b.md").touch()
        build(book, address)
        html = (book / "_build" / "html" / "chapters" / "b.html").read_text()
        assert re.findall(r'href="([^"h]*\.ipynb)"', html) == ["../notebooks/01-b.ipynb"]
        return set(re.findall(r'href="(https://(?:mybinder|github|colab)[^"]*)"', html))

    address = "https://github.com/owner/name"
    binder = "https://mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree/notebooks/01-b.ipynb"
    colab = "https://colab.research.google.com/github/owner/name/blob/main/notebooks/01-b.ipynb"
    assert links("") == set()
    assert links(address) == {address, binder}
    assert not (book / "notebooks").exists()
    shutil.copytree(book / "_build" / "html" / "notebooks", book / "notebooks")
    (wheel,) = (book / "_build" / "html").glob("*.whl")
    set_up = (book / "notebooks" / "01-b.ipynb").read_text()
    assert f"pip install --quiet https://owner.github.io/name/{wheel.name}" in set_up
    assert links(address) == {address, binder, colab}
