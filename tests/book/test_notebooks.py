"""The readers' notebooks, as files."""

import json
import re
import shlex
import subprocess

import nbformat
import pytest
from nbclient import NotebookClient

import environments
from built_book import CHAPTERS, HTML, ROOT, article, source

pytestmark = pytest.mark.book
FOLDER = ROOT / "notebooks"
NAMES = sorted(path.name for path in (HTML / "notebooks").glob("*.ipynb"))
SEED_STEPS = {"newest": {"fold_seed": 41}, "oldest": {"split_seed": 41, "draw_seed": 42}}
every_notebook = pytest.mark.parametrize("name", NAMES)


def read(name, folder=FOLDER):
    return nbformat.read(folder / name, as_version=4)


def texts(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


def test_each_chapter_has_a_notebook_under_its_number():
    expected = [f"{i:02}-{name.split('/')[1]}.ipynb" for i, name in enumerate(CHAPTERS, start=1)]
    assert NAMES[: len(expected) + 1] == ["00-welcome.ipynb", *expected]
    tracked = subprocess.check_output(["git", "ls-files"], cwd=FOLDER, text=True).split()
    assert sorted(tracked) == NAMES


@every_notebook
def test_the_committed_notebook_is_current(name):
    built, committed = read(name, HTML / "notebooks"), read(name)
    # The publishing workflow gives its own build the address, which the set-up cell quotes.
    if "google.colab" in built.cells[0].source and "google.colab" not in committed.cells[0].source:
        built.cells[0].source = committed.cells[0].source
    assert committed == built, "Run: uv run python scripts/notebooks.py"


@every_notebook
def test_a_notebook_is_plain(name):
    notebook = read(name)
    nbformat.validate(notebook)
    prose, code = ("\n".join(texts(notebook, kind)) for kind in ("markdown", "code"))
    assert not re.search(r"\{(eval|term|eq|numref)\}`|```\{|^:\w+:|^\(.*\)=$", prose, re.M)
    assert not re.search(r"\bclaim\(|^\s*assert ", code + prose, re.M)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    written = source(notebook.metadata.generated_from.removesuffix(".md"))
    exercises = written.count("{exercise}")
    assert code.count("# Your answer to Exercise") == prose.count("<b>Solution to") == exercises
    assert prose.count("<details>") - exercises == written.count("{dropdown}")
    assert len(re.findall(r"\*\*Figure[ \d.]+\*\*", prose)) == written.count("caption:")
    assert prose.count("\\tag{") == len(re.findall(r"\$\$ \(eq-", written))
    assert ("Run All Cells" in prose) == bool(code)


@every_notebook
def test_each_fold_is_a_cell_and_the_solution_comes_last(name):
    folds = [text for text in texts(read(name), "markdown") if "<details>" in text]
    assert all(text.startswith("<details>") and text.count("<details>") == 1 for text in folds)
    titles = [re.search(r"<b>(\w+)", text)[1] for text in folds]
    assert re.fullmatch("(Answer)*(HintWhatSolution)*", "".join(titles))


@pytest.mark.parametrize("page", CHAPTERS)
def test_a_solution_shows_what_the_page_prints(page):
    (name,) = (name for name in NAMES if name.endswith(f"-{page.split('/')[1]}.ipynb"))
    folds = [text for text in texts(read(name), "markdown") if "<b>Solution to" in text]
    for fold, solution in zip(folds, article(page).select("details.solution"), strict=True):
        assert all(pre.get_text().strip() in fold for pre in solution.select(".cell_output pre"))
        assert all(image["alt"] in fold for image in solution.select(".cell_output img"))
        assert all(th.get_text() in fold for th in solution.select(".cell_output th"))
        assert "..." not in "".join(re.findall(r"(?s)```text\n(.*?)```", fold))


@every_notebook
def test_every_link_has_a_target_and_every_quoted_entry_a_way_back(name):
    prose = re.sub(r"(?s)```.*?```", "", "\n".join(texts(read(name), "markdown")))
    for target in re.findall(r"\]\(((?!https?:)[^)\s]+)\)", prose):
        other, _, place = target.partition("#")
        if not other:
            assert prose.count(f'id="{place}"') == 1, target
        elif place:
            assert place.removeprefix("cell-id=") in [cell.id for cell in read(other).cells]
        assert not other or other in NAMES
    assert all(f"](#{place})" in prose for place in re.findall(r'id="(use-\d+-of-[^"]+)"', prose))


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    """A folder of kernels that have what the first cell says to install, and no more."""
    home = tmp_path_factory.mktemp("reader")
    commands = re.findall(r"^# +%pip install (.*)", read(NAMES[1]).cells[0].source, re.M)
    assert commands
    for end in environments.ENDS:
        python = environments.create(end, home / end)
        for command in [*commands, "ipykernel"]:
            # The wheel is the one in the built site, whatever address it will have.
            words = [word.rpartition("/")[2] for word in shlex.split(command)]
            environments.install(python, *words, cwd=HTML)
        spec = home / "kernels" / end / "kernel.json"
        spec.parent.mkdir(parents=True)
        argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        kernel = {"argv": argv, "display_name": end, "language": "python"}
        spec.write_text(json.dumps(kernel | {"env": environments.KEEP_BYTECODE}))
    return home


def reseed(code, end):
    """One run changes the folds' seed alone, which must not unpair them, and one the others."""
    for seed, step in SEED_STEPS[end].items():
        code = re.sub(rf"(?m)^{seed} = ", rf"\g<0>{step} + ", code)
    return code


@pytest.mark.parametrize("end", environments.ENDS)
@pytest.mark.parametrize("name", [n for n in NAMES if texts(read(n, HTML / "notebooks"), "code")])
def test_it_runs_quietly_with_other_seeds(name, end, kernels, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", str(kernels))
    # Other tests have the other cores.
    for variable in ("TQDM_DISABLE", "LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS"):
        monkeypatch.setenv(variable, "1")
    notebook = read(name)
    solutions = [text for text in texts(notebook, "markdown") if "<b>Solution to" in text]
    # Last first, to show that none needs another.
    copied = re.findall(r"(?s)```python\n(.*?)```", "\n".join(solutions[::-1]))
    own = [reseed(code, end) for code in texts(notebook, "code")]
    # Even what Python hides from a reader is an error, unless old libraries say it of each other.
    strict = ["import warnings; warnings.simplefilter('error')"] if end == "newest" else []
    notebook.cells = [nbformat.v4.new_code_cell(code) for code in [*strict, *own, *copied]]
    NotebookClient(notebook, kernel_name=end, timeout=600).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    assert outputs
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert list(tmp_path.iterdir()) == []
