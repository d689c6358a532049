"""Environments at the two ends of what pyproject.toml allows."""

import os
import subprocess
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
_project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
_PYTHONS = {
    "oldest": _project["requires-python"].removeprefix(">="),
    "newest": (ROOT / ".python-version").read_text().strip(),
}
ENDS = list(_PYTHONS)
#: With this empty, each module is compiled once, and only if it is used.
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


def install(python, *arguments, cwd=ROOT):
    """The date overrides the one at which the book's own versions are fixed."""
    options = ["--quiet", "--python", python, "--exclude-newer", "2999-01-01"]
    subprocess.run(["uv", "pip", "install", *options, *arguments], cwd=cwd, check=True)


def create(end, folder):
    """The Python of a new environment, which has the library's dependencies at that end."""
    subprocess.run(["uv", "venv", "--quiet", "--python", _PYTHONS[end], folder], check=True)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    resolution = "lowest-direct" if end == "oldest" else "highest"
    install(python, "--resolution", resolution, "--only-binary", ":all:", *_project["dependencies"])
    return python
