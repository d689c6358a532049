"""Chapters as notebooks."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from built_book import HTML, ROOT, source

pytestmark = pytest.mark.book


@pytest.fixture
def lab(tmp_path):
    """The address of a JupyterLab with no user settings, in a folder with one chapter."""
    shutil.copy(ROOT / "chapters" / "least-squares.md", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += [f"--ip={address[0]}", f"--port={address[1]}", "--LabApp.extension_manager=readonly"]
    settings = {"JUPYTER_CONFIG_DIR": str(tmp_path / ".config"), "JUPYTER_TOKEN": token}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | settings) as server:
        for _ in range(300):
            with socket.socket() as client:
                if client.connect_ex(address) == 0:
                    break
            time.sleep(0.2)
        yield f"http://{address[0]}:{address[1]}/lab?token={token}"
        server.terminate()


def test_a_double_click_opens_a_chapter_and_run_all_works(page, lab):
    # Tall, since JupyterLab renders only the cells in view.
    page.set_viewport_size({"width": 1280, "height": 30_000})
    page.set_default_timeout(90_000)
    page.goto(lab)
    page.locator(".jp-DirListing-item", has_text="least-squares.md").dblclick()
    page.get_by_text("| Idle").wait_for()
    # Prose that has not been rendered yet is passed over by Run All.
    page.locator(".myst").get_by_text("Longer steps help up to a point").wait_for(state="attached")
    page.wait_for_timeout(5_000)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()

    notebook = page.locator(".jp-Notebook")
    last = f"[{source('chapters/least-squares').count('```{code-cell}')}]:"
    expect(notebook.locator(".jp-CodeCell .jp-InputPrompt").last).to_have_text(last, timeout=90_000)
    expect(notebook.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)
    assert notebook.locator(".jp-RenderedImage img").count() >= 4
    assert notebook.locator(".katex").count() > 10

    # The spring constant, which only {eval} can have put there.
    expect(notebook).to_contain_text("21.5 N/m", timeout=20_000)
    prose = " ".join(notebook.locator(".jp-MarkdownCell .myst").all_text_contents())
    assert "Exercise" in prose
    for raw in ("{eval}", "{term}", "```", "$$", "Unknown"):
        assert raw not in prose

    slider = notebook.locator(".fitbook-slider").first
    before = slider.locator("img:visible").get_attribute("src")
    slider.locator("input").press("ArrowRight")
    assert slider.locator("img:visible").get_attribute("src") != before


def test_a_downloaded_notebook_runs_from_an_empty_directory(tmp_path):
    notebook = shutil.copy(HTML / "_sources" / "chapters" / "regression-trees.ipynb", tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "jupyter", "execute", notebook], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stderr
