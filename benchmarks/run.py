"""Measures fitbook beside other libraries, and prints the tables of docs/benchmarks.md."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import calls
import defaults
import workloads
from measure import Result, measure

Row = list[str]
Measure = Callable[..., list[Result]]
FAMILIES = ("rpart", "treebag", "rf", "gbm")
SIDE_BY_SIDE = ["Work", "Peer", "fitbook (s)", "Peer (s)", "Speed-up", "Peak MB", "CV scores"]


def side_by_side(name: str, peer: str, ours: Result, theirs: Result) -> Row:
    over = "> " if theirs.capped else ""
    scores = (", ".join(f"{s:#.3g}" for s in r.scores) or "–" for r in (ours, theirs))
    return [
        name,
        peer,
        f"{ours.seconds:.2f}",
        f"{over}{theirs.seconds:.2f}",
        f"{over}{theirs.seconds / ours.seconds:.2f}×",
        f"{ours.megabytes:,.0f} / {theirs.megabytes:,.0f}",
        " / ".join(scores) if ours.scores else "",
    ]


def together(results: dict[str, Result]) -> Result:
    parts = results.values()
    return Result(sum(r.seconds for r in parts), max(r.megabytes for r in parts), [])


def caret(folder: Path, run: Measure) -> Iterator[Row]:
    """The 14 analyses of the book's R source."""
    yield SIDE_BY_SIDE
    ours, theirs, selecting = {}, {}, []
    for family in FAMILIES:
        works = workloads.text_analyses(folder, family)
        sides = [("fitbook", works), ("caret", works)]
        if family == "rf":
            # caret must grow the Mroz forests again to choose by F. A user of fitbook need not.
            sides.append(("fitbook", [works[0], works[1] | {"positive": "no", "then_select": "F"}]))
        ours[family], theirs[family], *more = run(*sides)
        selecting += more
        yield side_by_side(f"{len(works)} × {family}", "caret", ours[family], theirs[family])
    yield side_by_side("**all 14**", "caret", together(ours), together(theirs))
    (ours["rf"],) = selecting
    yield side_by_side("3 × rf, the third by `select`", "caret", ours["rf"], theirs["rf"])
    yield side_by_side("**all 14**, with `select`", "caret", together(ours), together(theirs))


def catboost(folder: Path, run: Measure) -> Iterator[Row]:
    """A plain call of "gbm", against one fit with CatBoost's defaults."""
    return defaults.against_catboost()


def scores(folder: Path, run: Measure) -> Iterator[Row]:
    """Test losses of the candidate that a proper score chooses ÷ those of Accuracy's choice."""
    return defaults.choice_of_score()


def intervals(folder: Path, run: Measure) -> Iterator[Row]:
    """90% prediction intervals of a plain "gbm"."""
    return defaults.intervals()


def ranger(folder: Path, run: Measure) -> Iterator[Row]:
    """The source's two forest tunings, against caret with ranger."""
    yield SIDE_BY_SIDE
    works = workloads.text_analyses(folder, "rf")
    works = [work | {"importance": False} for work in works if "metric" not in work]
    ours, theirs = run(("fitbook", works), ("caret", [w | {"method": "ranger"} for w in works]))
    yield side_by_side(f"{len(works)} × rf", "caret with ranger", ours, theirs)


def unseen(folder: Path, run: Measure) -> Iterator[Row]:
    """Each method on tables that the library was not tuned on."""
    yield SIDE_BY_SIDE
    for table in workloads.UNSEEN:
        for family in (*FAMILIES, "linear"):
            works = [workloads.unseen(folder, table, family)]
            ours, theirs = run(("fitbook", works), ("caret", works), cap_peers=True)
            yield side_by_side(f"{table}: {works[0]['method']}", "caret", ours, theirs)


def single_calls(folder: Path, run: Measure) -> Iterator[Row]:
    """Single calls, beside those of the library underneath."""
    yield ["Call", "fitbook (ms)", "Library (ms)", "Ratio"]
    for name, *both in calls.pairs():
        ours, theirs = map(calls.milliseconds, both)
        yield [name, f"{ours:,.1f}", f"{theirs:,.1f}", f"{ours / theirs:.2f}"]


def out_of_bag(folder: Path, run: Measure) -> Iterator[Row]:
    """Choosing by out-of-bag rows, beside choosing by ten folds."""
    yield ["Work", "OOB (s)", "10 folds (s)", "Speed-up"]
    for rows in (500, 3_000):
        for method, grid in (("rf", {"mtry": [2, 5, 8]}), ("treebag", {})):
            work = workloads.of_size(folder, rows, method, grid) | {"folds": 10}
            quick, slow = run(*(("fitbook", [work | {"oob": oob}]) for oob in (True, False)))
            times = f"{quick.seconds:.2f}", f"{slow.seconds:.2f}"
            yield [f"{rows:,} × 8: {method}", *times, f"{slow.seconds / quick.seconds:.1f}×"]


SECTIONS = {
    section.__name__: section
    for section in (
        catboost,
        scores,
        intervals,
        caret,
        ranger,
        unseen,
        out_of_bag,
        single_calls,
    )
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that has caret")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        for name in arguments.only:
            print(f"\n{SECTIONS[name].__doc__}\n")
            rows = SECTIONS[name](Path(folder), partial(measure, rscript=arguments.rscript))
            for number, row in enumerate(rows):
                print(f"| {' | '.join(row)} |", flush=True)
                if not number:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
