"""The built book in Chromium."""

import pytest
from playwright.sync_api import expect

from built_book import PAGES, source

pytestmark = pytest.mark.book


def visit(page, site, name):
    page.goto(f"{site}/{name}.html")
    page.evaluate("window.MathJax?.startup?.promise.then(() => true)")


@pytest.mark.parametrize("name", PAGES)
def test_a_page_loads_typesets_and_fits_a_phone(page, site, name):
    visit(page, site, name)
    expect(page.locator(".search-button__button:visible")).to_have_count(1)
    expect(page.locator("article .math:not(:has(mjx-container)), mjx-merror")).to_have_count(0)
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    scrolling = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)"
    assert page.eval_on_selector_all("article .cell pre", scrolling) == []

    assert page.evaluate("document.documentElement.scrollWidth") <= 1280

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    too_wide = "all => all.filter(e => e.getBoundingClientRect().right > 391).length"
    assert page.eval_on_selector_all("article :is(img, input, figcaption, h1, h2)", too_wide) == 0
    assert page.problems == []


@pytest.mark.parametrize("name", [name for name in PAGES if "plot.slider(" in source(name)])
def test_each_slider_changes_its_figure_from_the_keyboard(page, site, name):
    visit(page, site, name)
    sliders = page.locator(".fitbook-slider").all()
    assert len(sliders) == source(name).count("plot.slider(")
    for slider in sliders:
        control, frame, seen = slider.locator("input"), slider.locator("img:visible"), []
        for key in ("Home", "ArrowRight", "End"):
            control.press(key)
            seen.append(frame.get_attribute("src"))
            expect(slider.locator("label")).to_contain_text(frame.get_attribute("data-value"))
        assert len(set(seen)) == 3
    assert page.problems == []


def test_a_solution_unfolds(page, site):
    visit(page, site, "chapters/pruning")
    solution = page.locator(".solution").first
    folded = solution.bounding_box()["height"]
    solution.locator("button.toggle-button").click()
    expect(solution.locator(".cell_output").first).to_be_visible()
    assert solution.bounding_box()["height"] > 3 * folded


def test_search_finds_the_one_standard_error_rule(page, site):
    visit(page, site, "chapters/welcome")
    page.locator(".search-button__button:visible").click()
    page.keyboard.type("one-standard-error")
    page.keyboard.press("Enter")
    expect(page.locator('#search-results a[href*="pruning.html"]').first).to_be_visible()
    assert page.problems == []
