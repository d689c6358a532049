"""Times fitbook beside caret and GridSearchCV, and prints the tables of docs/benchmarks.md."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import calls
import workloads
from measure import Result, measure

Row = list[str]
Measure = Callable[..., list[Result]]
FAMILIES = ("rpart", "treebag", "rf", "gbm")
PEERS = ("caret", "GridSearchCV")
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


def grids(folder: Path, run: Measure) -> Iterator[Row]:
    """Its boosting grids and forest tunings, against GridSearchCV."""
    yield SIDE_BY_SIDE
    for family in ("gbm", "rf"):
        works = workloads.text_analyses(folder, family)
        works = [work | {"importance": False} for work in works if "metric" not in work]
        ours, theirs = run(("fitbook", works), ("GridSearchCV", works))
        yield side_by_side(f"{len(works)} × {family}", "GridSearchCV", ours, theirs)


def plain(folder: Path, run: Measure) -> Iterator[Row]:
    """A call with no grid on the real tables, against caret with a wide one."""
    yield [*SIDE_BY_SIDE[:5], "Error ÷ R's, mean", "Worst"]
    for family in FAMILIES:
        works, wide = workloads.real(folder, family)
        ours, theirs = run(("fitbook", works), ("caret", wide))
        ratios = [
            (1 - mine) / (1 - best) if work["classes"] else mine / best
            for work, mine, best in zip(works, ours.scores, theirs.scores, strict=True)
        ]
        row = side_by_side(f"{len(works)} × {family}", "caret", ours, theirs)
        yield [*row[:5], f"{sum(ratios) / len(ratios):.3f}", f"{max(ratios):.3f}"]


def workers(folder: Path, run: Measure) -> Iterator[Row]:
    """The default choice of workers, beside each fixed choice. In seconds."""
    choices = ["default", "sequential", "threading", "loky"]
    yield ["Work", "Default", "One core", "Threads", "Processes"]
    for rows, method, grid in workloads.FOR_WORKERS:
        work = workloads.of_size(folder, rows, method, grid) | {"folds": 10}
        results = run(*(("fitbook", [work | {"backend": one}]) for one in choices))
        values = ", ".join(f"{name}: {values}" for name, values in grid.items())
        yield [f"{rows:,} × 8: {method}, {values}", *(f"{r.seconds:.2f}" for r in results)]


def unseen(folder: Path, run: Measure) -> Iterator[Row]:
    """Each method on tables that the library was not tuned on."""
    yield SIDE_BY_SIDE
    for table in workloads.UNSEEN:
        for family in (*FAMILIES, "linear"):
            works = [workloads.unseen(folder, table, family)]
            ours, *others = run(*((side, works) for side in ("fitbook", *PEERS)), cap_peers=True)
            for peer, theirs in zip(PEERS, others, strict=True):
                yield side_by_side(f"{table}: {works[0]['method']}", peer, ours, theirs)


def growth(folder: Path, run: Measure) -> Iterator[Row]:
    """Time and memory from 10,000 to 100,000 rows, beside the underlying learner's."""
    yield ["Method", "Side", "Seconds", "Added seconds", "Peak MB", "Added MB"]
    for family in (*FAMILIES, "lm"):
        single: Any = {"rf": {"ntree": [50]}, "rpart": {"cp": [0]}, "gbm": {"n_trees": [50]}}
        grid = single.get(family, {})
        sizes = [workloads.of_size(folder, rows, family, grid) for rows in (10_000, 100_000)]
        sides = ("fitbook", "GridSearchCV")
        results = run(*((side, [work]) for side in sides for work in sizes))
        for side, small, large in zip(sides, results[::2], results[1::2], strict=True):
            yield [
                family,
                side,
                f"{small.seconds:.2f} → {large.seconds:.2f}",
                f"{large.seconds - small.seconds:.2f}",
                f"{small.megabytes:,.0f} → {large.megabytes:,.0f}",
                f"{large.megabytes - small.megabytes:,.0f}",
            ]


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


def many_classes(folder: Path, run: Measure) -> Iterator[Row]:
    """A forest with 100 classes."""
    yield ["Measure", "fitbook", "scikit-learn", "Ratio"]
    for name, ours, theirs in calls.many_classes():
        yield [name, f"{ours:,.2f}", f"{theirs:,.2f}", f"{ours / theirs:.2f}"]


SECTIONS = {
    section.__name__: section
    for section in (
        caret,
        grids,
        unseen,
        plain,
        growth,
        out_of_bag,
        workers,
        many_classes,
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
