"""Every page in Chromium, opened as a file. A page loads slowly, so its tests share it."""

import pytest
from playwright.sync_api import expect

from built_book import CHAPTERS, HTML, PAGES, source, watched_page

pytestmark = pytest.mark.book


@pytest.fixture(scope="module", params=PAGES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def loaded(browser, name):
    with watched_page(browser) as page:
        page.goto((HTML / f"{name}.html").as_uri())
        yield page


@pytest.fixture
def page(loaded):
    """The page, as it was when it had just loaded."""
    loaded.set_viewport_size({"width": 1280, "height": 900})
    loaded.emulate_media(media="null", color_scheme="light")
    loaded.evaluate("window.MathJax?.startup?.promise.then(() => true)")
    loaded.evaluate("document.querySelectorAll('article details').forEach(d => d.open = false)")
    yield loaded
    problems, loaded.problems[:] = list(loaded.problems), []
    assert problems == []


def applies_if(condition):
    if not condition:
        pytest.skip("the page has no such part")


def unfold_all(page):
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")


def on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    unfold_all(page)


def test_a_page_loads_typesets_and_fits_a_phone(page):
    expect(page.locator(".search-button__button:visible")).to_have_count(1)
    expect(page.locator("article .math:not(:has(mjx-container)), mjx-merror")).to_have_count(0)
    unfold_all(page)
    scrolling = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)"
    assert page.eval_on_selector_all("article .cell pre", scrolling) == []

    assert page.evaluate("document.documentElement.scrollWidth") <= 1280

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    too_wide = "all => all.filter(e => e.getBoundingClientRect().right > 391).length"
    assert page.eval_on_selector_all("article :is(img, input, figcaption, h1, h2)", too_wide) == 0


def test_no_line_starts_with_the_punctuation_after_a_formula(page):
    on_a_phone(page)
    stranded = """formulas => formulas.filter(formula => {
        const text = formula.nextSibling;
        if (!/^[,.;:]/.test(text?.nodeValue ?? "")) return false;
        const mark = new Range();
        mark.setStart(text, 0);
        mark.setEnd(text, 1);
        return mark.getBoundingClientRect().left < formula.getBoundingClientRect().right - 2;
    }).map(formula => formula.closest("p").innerText)"""
    assert page.eval_on_selector_all("article span.math", stranded) == []


def test_each_slider_changes_its_figure_from_the_keyboard(page, name):
    applies_if("plot.slider(" in source(name))
    sliders = page.locator(".fitbook-slider").all()
    assert len(sliders) == source(name).count("plot.slider(")
    for slider in sliders:
        control, frame, seen = slider.locator("input"), slider.locator("img:visible"), []
        for key in ("Home", "ArrowRight", "End"):
            control.press(key)
            seen.append(frame.get_attribute("src"))
            expect(slider.locator("label")).to_contain_text(frame.get_attribute("data-value"))
        assert len(set(seen)) == 3


def test_nothing_is_cut_off_on_a_phone(page):
    on_a_phone(page)
    cut = """all => all.filter(e => e.scrollWidth > e.clientWidth + 1)
        .map(e => e.parentElement.id || e.innerText.slice(0, 80))"""
    whole = "div.math, div.math mjx-container"
    assert page.eval_on_selector_all(f"article :is({whole})", cut) == []
    # A table of results may scroll, but then it says so.
    silent = """all => all.filter(e => e.scrollWidth > e.clientWidth + 1
        && !getComputedStyle(e).backgroundImage.includes('gradient')).length"""
    assert page.eval_on_selector_all("article .cell_output :is(.text_html, table)", silent) == 0
    broken = """all => all.filter(e => /^[A-Za-z]+$/.test(e.innerText)
        && new Set([...e.getClientRects()].map(r => r.top)).size > 1).map(e => e.innerText)"""
    assert page.eval_on_selector_all("article a", broken) == []

    tap = """all => all.filter(image => {
        const width = () => image.getBoundingClientRect().width, before = width();
        if (!before) return false;
        const beside = [...image.closest(".cell_output").querySelectorAll("label, figcaption")];
        const places = () => `${beside.map(e => e.getBoundingClientRect().left)}`, start = places();
        image.click();
        for (let e = image; !e.matches("article"); e = e.parentElement) e.scrollLeft = 100;
        const zoomed = width(), pageWidth = document.documentElement.scrollWidth, end = places();
        image.click();
        const isSmall = zoomed < 0.7 * image.naturalWidth;
        return isSmall || width() != before || pageWidth > 390 || end != start;
    }).map(image => image.alt)"""
    assert page.eval_on_selector_all("article .cell_output img", tap) == []


def test_the_drawer_closes_on_the_section_chosen(page, name):
    applies_if(name in CHAPTERS)
    on_a_phone(page)
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Summary", exact=True).click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#summary > h2")).to_be_in_viewport()


def test_each_solution_and_answer_unfolds_by_its_own_words(page, name):
    applies_if(name in CHAPTERS)
    folds = page.locator("details.sd-dropdown").all()
    for fold in folds:
        fold.locator("> summary").click(position={"x": 130, "y": 15})
    assert all(fold.locator("> :not(summary)").first.is_visible() for fold in folds)
    number = CHAPTERS.index(name) + 1
    expect(page.locator("details.solution > summary").first).to_have_text(
        f"Solution to Exercise {number}.1"
    )


def test_back_returns_to_the_open_solution(page, name):
    links = page.locator("details.solution a[href*='.html']")
    applies_if(links.count())
    page.evaluate("document.querySelectorAll('details.solution').forEach(d => d.open = true)")
    link = links.last
    link.evaluate("e => e.scrollIntoView({block: 'center', behavior: 'instant'})")
    link.click()
    page.wait_for_url(lambda url: f"{name}.html" not in url)
    page.go_back()
    expect(link).to_be_in_viewport()


def test_dark_mode_prints_dark_on_white(page, name):
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    lightest = """() => Math.max(...[...document.querySelectorAll('article :is(p, h1, pre span)')]
        .map(e => getComputedStyle(e).color.match(/\\d+/g).slice(0, 3))
        .map(rgb => rgb.reduce((a, b) => a + +b, 0)))"""
    on_screen = page.evaluate(lightest)
    page.evaluate(f"addEventListener('beforeprint', () => window.onPaper = ({lightest})())")
    # Laying out every page for paper would take minutes, so only one is really printed.
    if name == PAGES[0]:
        page.pdf(page_ranges="1")
    else:
        page.evaluate("['beforeprint', 'afterprint'].forEach(e => dispatchEvent(new Event(e)))")
    assert page.evaluate("window.onPaper") < 3 * 150 < on_screen == page.evaluate(lightest)


def test_a_reload_keeps_the_fold_open_and_in_its_place(page, name):
    applies_if("{dropdown}" in source(name))
    fold = page.locator("details.solution, details.answer").last
    fold.locator("> summary").click()
    with page.expect_console_message(lambda note: note.text == "scrolled"):
        page.evaluate("""addEventListener("scrollend", () => console.log("scrolled"));
            scrollBy({top: -150, behavior: "instant"})""")
    top = fold.bounding_box()["y"]
    page.reload()
    expect(fold).to_have_attribute("open", "")
    page.wait_for_function(
        "([fold, top]) => Math.abs(fold.getBoundingClientRect().top - top) < 5",
        arg=[fold.element_handle(), top],
    )


def test_tables_of_text_are_whole_at_any_width_and_on_paper(page):
    unfold_all(page)
    cut = """all => all.filter(table => table.getBoundingClientRect().right
        > table.closest("article").getBoundingClientRect().right + 1
        || table.parentElement.scrollWidth > table.parentElement.clientWidth + 1
    ).map(table => table.innerText.slice(0, 80))"""
    for width in (390, 577, 768, 960, 1024, 1200, 1280, 1440):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.eval_on_selector_all("article table.table", cut) == [], width
    # A4 within the browser's margins. Paper cannot scroll, so results must fit too.
    page.set_viewport_size({"width": 718, "height": 800})
    page.emulate_media(media="print")
    assert page.eval_on_selector_all("article table", cut) == []
    scrolling = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)"
    assert page.eval_on_selector_all("article table", scrolling) == []


def test_only_controls_take_the_focus(page):
    stops = """all => all.filter(e => e.tabIndex >= 0 && e.checkVisibility()
        && !e.matches("a, button, input, summary") && e.scrollWidth <= e.clientWidth
    ).map(e => e.outerHTML.slice(0, 80))"""
    assert page.eval_on_selector_all("article [tabindex]", stops) == []
    assert page.get_attribute("link[rel=icon]", "href") == "../_static/favicon.svg"


def test_a_notebook_downloads_from_a_book_opened_as_a_file(page, name):
    applies_if("kernelspec" in source(name))
    page.get_by_label("Download or print").hover()
    with page.expect_download() as started:
        page.get_by_role("link", name=".ipynb").click()
    saved = started.value
    assert saved.suggested_filename.endswith(f"-{name.split('/')[1]}.ipynb")
    assert saved.path().read_bytes() == (HTML / "notebooks" / saved.suggested_filename).read_bytes()
