"""fitbook installs by itself, outside the checkout."""

import os
import shutil
import subprocess

import pytest

import environments
from environments import ROOT

pytestmark = pytest.mark.slow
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
    environment |= environments.KEEP_BYTECODE
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def succeed(*command, cwd):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_plain_install_trains_a_model(tmp_path):
    # uv builds the wheel from the source archive, which shows that both are complete.
    succeed("uv", "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    alone = ["uv", "run", "--no-project", "--isolated", "--with", wheel]
    assert succeed(*alone, "python", "-c", USE, cwd=tmp_path) == "322\n"


@pytest.mark.parametrize("end", environments.ENDS)
def test_the_library_passes_its_tests_at_either_end_of_its_versions(end, tmp_path):
    python = environments.create(end, tmp_path)
    environments.install(python, "-e", ".", "pytest", "pytest-timeout", "hypothesis", "pyarrow")
    environments.install(python, "--no-deps", "islp")
    # Old libraries warn about one another, in a way that Python hides from users.
    quiet = ["-Wignore::DeprecationWarning"] if end == "oldest" else []
    # The chapters' code is tried at both ends by running the notebooks.
    ignored = ["--ignore=tests/book", "--ignore=tests/chapters", "--ignore=tests/chapter_code.py"]
    ignored += ["--ignore=tests/built_book.py"]
    # These take long, and are about our own logic and choices.
    ignored += ["--ignore=tests/test_pairs.py", "--ignore=tests/test_defaults.py"]
    succeed(python, "-m", "pytest", "-q", *ignored, *quiet, cwd=ROOT)


@pytest.mark.parametrize(
    ("platform", "without_wheels"),
    [
        ("x86_64-apple-darwin", []),
        ("aarch64-apple-darwin", []),
        ("x86_64-pc-windows-msvc", []),
        ("aarch64-pc-windows-msvc", ["lightgbm"]),
        ("aarch64-unknown-linux-gnu", []),
    ],
)
def test_nothing_else_must_be_compiled(platform, without_wheels, tmp_path):
    left_out = [f"--no-emit-package={name}" for name in without_wheels]
    pins = tmp_path / "pins.txt"
    succeed("uv", "export", "--no-hashes", "--no-emit-local", *left_out, "-o", pins, cwd=ROOT)
    dry_run = ["uv", "pip", "install", "--dry-run", "--no-deps", "--reinstall", "-r", pins]
    succeed(*dry_run, "--only-binary", ":all:", "--python-platform", platform, cwd=ROOT)


def test_an_old_uv_stops_with_the_reason(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    done = run("uv", "tool", "run", "uv@0.9.7", "sync", "--dry-run", cwd=tmp_path)
    assert done.returncode != 0
    assert "Required uv version `>=0.9.8`" in done.stderr
