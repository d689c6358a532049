import re
from itertools import combinations
from string import ascii_uppercase

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.text import Text
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor

import fitbook as fb
from fitbook.plot import _labels
from fitbook.plot._labels import families
from tables import RESPONSES, only, outputs, quick, table


def texts(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.figure.findobj(Text) if text.get_visible()]


def all_plots(fit, data, on_given_axes=True):
    """Each plot that suits the fit."""
    comparison = fb.compare({"$x^$": fit, "_other": fit.select(rule="one_se")})
    calls = [(plot, fit) for plot in (fb.plot.tree, fb.plot.partition, fb.plot.tuning)]
    calls += [(fb.plot.importance, fit), (fb.plot.comparison, comparison)]
    calls += [(fb.plot.predictions, fit, data), (fb.plot.predictions, fit)]
    calls += [(fb.plot.partial_dependence, fit, name) for name in fit.predictors]
    calls += [(fb.plot.roc, fit, data), (fb.plot.calibration, fit)] if fit.classes else []
    for plot, *arguments in calls:
        given = plt.subplots()[1] if on_given_axes else None
        ax = plot(*arguments, ax=given)
        assert given in (None, ax)
        yield ax
        plt.close("all")


@pytest.mark.parametrize("size", [None, (6, 4)])
def test_a_large_tree_has_no_overlapping_or_clipped_text(size):
    hitters = fb.load("Hitters").dropna()
    formula = "log(Salary) ~ Years + Hits + RBI + Walks + PutOuts"
    fit = fb.train(formula, hitters, tune_grid={"cp": [0]})
    ax = fb.plot.tree(fit, ax=size and plt.subplots(figsize=size)[1])
    assert {"Years < 4.5", "Hits < 117.5", "5.93\n100%"} <= set(texts(ax))
    boxes = [(text.get_bbox_patch() or text).get_window_extent() for text in ax.texts]
    assert not any(a.padded(-1).overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    if size is None:
        assert min(text.get_size() for text in ax.texts) >= 8


def test_a_tree_speaks_in_levels():
    data = table().assign(label=lambda d: np.where((d.group == "west") & d.flag, "yes", "no"))
    shown = texts(fb.plot.tree(fb.train("label ~ group + flag", data)))
    assert {"group in {east, north}", "flag = False"} <= set(shown)


def test_of_a_huge_tree_the_top_is_drawn():
    fit = quick("y ~ .", only("y", n=2000), "rpart", tune_grid={"cp": [0]})
    with pytest.raises(ValueError, match="max_depth"):
        fb.plot.tree(fit, max_depth=7)
    assert any(f"has {fit.model.n_leaves} leaves" in text for text in texts(fb.plot.tree(fit)))
    assert texts(fb.plot.tree(fit, max_depth=2)).count("…") == 4


def test_the_regions_tile_the_plane():
    fit = fb.train("y ~ a + b", table(), tune_grid={"cp": [0.01]})
    ax = fb.plot.partition(fit)
    assert len(ax.patches) == fit.model.n_leaves
    area = sum(patch.get_width() * patch.get_height() for patch in ax.patches)
    assert area == pytest.approx(np.ptp(ax.get_xlim()) * np.ptp(ax.get_ylim()))


@pytest.mark.parametrize("response", RESPONSES)
def test_a_partition_of_one_predictor(response):
    assert fb.plot.partition(fb.train(f"{response} ~ a", table())).get_xlabel() == "a"


def test_tuning_marks_the_best_and_the_one_se_choice(boston):
    fit = fb.train("medv ~ .", boston[0], tune_length=10)
    ax = fb.plot.tuning(fit)
    marked = {line.get_marker(): line.get_xydata()[0] for line in ax.lines if line.get_ms() > 10}
    for marker, choice in [("*", fit), ("o", fit.select(rule="one_se"))]:
        assert (
            marked[marker].tolist() == fit.results.loc[choice.best_index, ["cp", "RMSE"]].tolist()
        )
    bars = np.array(ax.containers[0].lines[2][0].get_segments())[::-1]
    np.testing.assert_allclose(np.ptp(bars[:, :, 1], axis=1), 2 * fit.results.RMSESD / np.sqrt(10))


def test_four_parameters_make_small_multiples():
    grid = {"n_trees": [5, 10], "interaction_depth": [1, 2, 3], "shrinkage": [0.01, 0.1]}
    fit = quick("y ~ .", only("y"), "gbm", tune_grid=grid | {"n_minobsinnode": [5, 10]})
    panels = fb.plot.tuning(fit).child_axes
    assert len(panels) == 4
    drawn = [y for panel in panels for line in panel.lines[:3] for y in line.get_ydata()]
    assert sorted(drawn) == sorted(fit.results.RMSE)


def test_tuning_takes_parameters_that_are_not_numbers():
    grid = {"weights": ["uniform", "distance"], "n_neighbors": [9, 3]}
    fit = fb.train("y ~ a", table(), KNeighborsRegressor(), tune_grid=grid)
    assert {"uniform", "n_neighbors", "3"} <= set(texts(fb.plot.tuning(fit)))


def test_the_roc_legend_gives_the_area(mroz):
    train, test = mroz
    fit = fb.train("lfp ~ .", train, "glm")
    area = roc_auc_score(test.lfp, fit.predict_proba(test)["yes"])
    assert f"logit (area {area:.3f})" in texts(fb.plot.roc(fit, test, label="logit"))


@pytest.mark.parametrize("response", RESPONSES)
def test_users_text_stays_text(response):
    # As mathematics these would fail to parse, and drawing would raise.
    names = {"a": "$a^$ <b>", response: "$y_$ <i>"}
    data = table()[["a", "b", response]].rename(columns=names)
    data = data.replace({"yes": "$\\yes$<u>", "top": "_$\\top_$<u>"})
    fit = fb.train(f"{names[response]} ~ .", data, tune_length=4)
    shown = " ".join(text for ax in all_plots(fit, data) for text in texts(ax))
    assert r"\$a^\$ <b>" in shown
    pages = [fit, fb.compare({"<b>": fit, "<i>": fit})]
    if response != "y":
        pages.append(fb.confusion_matrix(obs=fit.observed(data), pred=fit.predict(data)))
    for page in pages:
        assert not re.search(r"<[biu]>|\$[^<]", page._repr_html_())


@pytest.mark.skipif(len(families("한")) == 1, reason="no Korean font is installed")
@pytest.mark.parametrize("response", RESPONSES)
def test_korean_is_drawn(response):
    # A missing glyph warns, and warnings are errors.
    data = table()[["a", "b", response]].rename(columns={"a": "면적과 똠방각하", response: "가격"})
    data = data.replace({"yes": "예", "top": "높음"})
    fit = fb.train("가격 ~ .", data, tune_length=4)
    assert "면적과 똠방각하" in [text for ax in all_plots(fit, data) for text in texts(ax)]


def test_a_slider_holds_a_frame_for_each_value():
    def draw(slope):
        return plt.subplots(figsize=(2, 2))[1].axline((0, 0), slope=slope).axes

    html = fb.plot.slider(draw, [1, 2, 3], label="<a>", alt='A "line".', start=1)._repr_html_()
    assert len(set(re.findall(r'src="(data:image/png[^"]+)"', html))) == 3
    assert re.findall(r'style="display:(none|block)', html) == ["none", "block", "none"]
    assert "<a>" not in html
    assert not plt.get_fignums()


def test_a_font_is_chosen_by_the_characters_that_it_has(monkeypatch):
    # Droid Sans Fallback, say, has the first syllable of Korean and hardly any other.
    coverage = {"A few": "가", "B all": "가격면적"}
    fonts = [FontEntry(fname=name, name=name, weight=400) for name in coverage]
    monkeypatch.setattr(fontManager, "ttflist", fonts)
    monkeypatch.setattr(_labels, "_characters", lambda name: frozenset(map(ord, coverage[name])))
    assert _labels._fonts_with.__wrapped__(frozenset(map(ord, "가격"))) == ("B all",)


@pytest.mark.parametrize("n_classes", [0, 2, 26])
def test_long_names_and_many_classes_stay_inside_the_figure(n_classes):
    question = (
        "How satisfied were you, on the whole, with the {} during your most recent stay? " * 2
    )
    data = table(1300)[["a", "group", "y"]]
    data["group"] = data.group.map(lambda level: question.format(level, level))
    if n_classes:
        letters = [letter + "x" * 40 for letter in ascii_uppercase[:n_classes]]
        data["y"] = pd.qcut(data.y, n_classes, labels=letters)
    data.columns = [question.format(name, name).strip() for name in data]
    fit = fb.train(f"{data.columns[-1]} ~ .", data, tune_length=4, resampling=fb.CV(2))
    for ax in all_plots(fit, data, on_given_axes=False):
        # A collapsed layout warns, and warnings are errors.
        ax.figure.canvas.draw()
        whole, drawn = ax.figure.bbox.padded(2), ax.get_tightbbox()
        assert whole.contains(*drawn.p0)
        assert whole.contains(*drawn.p1)
        assert ax.bbox.width > 2 * ax.figure.dpi
        for ticks in (ax.get_xticklabels(), ax.get_yticklabels()):
            assert len({tick.get_text() for tick in ticks}) == len(ticks)


@pytest.mark.parametrize("predictor", ["a", "b", "group", "flag"])
@pytest.mark.parametrize("response", RESPONSES)
def test_partial_dependence_is_the_mean_prediction(response, predictor):
    data = only(response).assign(a=lambda d: d.a.mask(d.index % 9 == 0), w=lambda d: d.b + 1)
    positive = "no" if response == "label" else None
    fit = quick(f"{response} ~ .", data, "gbm", weights="w", positive=positive)
    ax = fb.plot.partial_dependence(fit, predictor, individual=response != "kind")
    x, drawn = ax.lines[0].get_xydata()[-1]
    value = {"group": "west", "flag": True}.get(predictor, x)
    by_hand = outputs(fit, data.assign(**{predictor: value})).reshape(len(data), -1)[:, 0]
    assert drawn == pytest.approx(np.average(by_hand, weights=data.w))
    assert len(ax.lines) == (3 if response == "kind" else 101)
    assert all(np.isclose(line.get_ydata()[-1], by_hand).any() for line in ax.lines[3:])


def test_plots_use_the_held_out_rows_and_say_so():
    fit = quick("label ~ .", only("label"), "rf", positive="no")
    held = fit.held_out()
    assert f"class “no” (area {fit.score().ROC:.3f})" in texts(fb.plot.roc(fit))
    share, mean = calibration_curve(held.obs == "no", held.no, n_bins=5, strategy="quantile")
    np.testing.assert_allclose(fb.plot.calibration(fit, bins=5).lines[1].get_data(), [mean, share])
    counts = fit.confusion_matrix().table.to_numpy().ravel()
    assert [int(text.get_text()) for text in fb.plot.predictions(fit).texts] == counts.tolist()
    for plot in (fb.plot.roc, fb.plot.calibration, fb.plot.predictions):
        assert "Held-out rows" in texts(plot(fit))
        assert "Held-out rows" not in texts(plot(fit, only("label", seed=1)))
