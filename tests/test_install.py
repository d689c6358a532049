"""fitbook installs by itself, outside the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
USE = """
from importlib.util import find_spec
import fitbook as fb
assert "site-packages" in fb.__file__
assert not any(map(find_spec, ["torch", "ISLP", "jupyter_book", "jupyterlab", "distributed"]))
fit = fb.train("log(Salary) ~ .", fb.load("Hitters").dropna(), "gbm", tune_length=1)
fb.plot.use_style()
fb.plot.importance(fit)
print(len(fit.predict(fb.load("Hitters"))))
"""


def run(*command, cwd):
    environment = {key: value for key, value in os.environ.items() if key != "VIRTUAL_ENV"}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def succeed(*command, cwd):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_trains_a_model(source, tmp_path):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        # From the source archive, which shows that it is complete too.
        succeed("uv", "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    alone = ["uv", "run", "--no-project", "--isolated", "--with", package]
    assert succeed(*alone, "python", "-c", USE, cwd=tmp_path) == "322\n"


def test_the_tests_pass_at_the_lowest_versions_allowed(tmp_path):
    succeed("uv", "venv", tmp_path, cwd=ROOT)
    install = ["uv", "pip", "install", "--compile-bytecode", "--python", tmp_path]
    succeed(*install, "--resolution", "lowest-direct", "-e", ".", "-r", "pyproject.toml", cwd=ROOT)
    tools = ["pytest", "pytest-timeout", "hypothesis", "pyarrow"]
    succeed(*install, *tools, cwd=ROOT)
    succeed(*install, "--no-deps", "islp", cwd=ROOT)
    # Old libraries warn about one another.
    quiet = [f"-Wignore::{kind}Warning" for kind in ("Deprecation", "Future")]
    python = tmp_path / ("Scripts" if os.name == "nt" else "bin") / "python"
    # The book's own code runs at fixed versions, so only the library's tests count here.
    of_the_book = [
        "book",
        "built_book.py",
        "test_chapters.py",
        "test_measurements.py",
        "test_projects.py",
    ]
    ignored = [f"--ignore=tests/{name}" for name in of_the_book]
    succeed(python, "-m", "pytest", "-q", *ignored, *quiet, cwd=ROOT)


def test_an_old_uv_stops_with_the_reason(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    done = run("uv", "tool", "run", "uv@0.9.7", "sync", "--dry-run", cwd=tmp_path)
    assert done.returncode != 0
    assert "Required uv version `>=0.9.8`" in done.stderr
