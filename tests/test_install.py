"""fitbook installs by itself, outside the checkout."""

import os
import subprocess
from pathlib import Path

import pytest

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


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_trains_a_model(source, tmp_path):
    def run(*command):
        environment = {key: value for key, value in os.environ.items() if key != "VIRTUAL_ENV"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        # From the source archive, which shows that it is complete too.
        run("uv", "build", "--out-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    assert (
        run("uv", "run", "--no-project", "--isolated", "--with", package, "python", "-c", USE)
        == "322\n"
    )
