import os
import re
import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import joblib
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor

import fitbook as fb
from fitbook._support import jobs, progress
from fitbook.models._bag import Bag
from tables import METHODS, only, quick

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")


@pytest.mark.parametrize("method", METHODS)
def test_any_number_of_workers_gives_the_same_result(method):
    data = only("kind")
    one, three = (quick("kind ~ .", data, method, n_jobs=n) for n in (1, 3))
    assert one.results.equals(three.results)
    assert one.predict_proba(data).equals(three.predict_proba(data))
    assert one.importance("permutation").equals(three.importance("permutation"))


def test_many_rows_are_predicted_as_few_are():
    new = only("kind", n=60_000, seed=1)
    for method in ("rf", "gbm"):
        fit = quick("kind ~ .", only("kind"), method)
        assert fit.predict_proba(new)[-100:].equals(fit.predict_proba(new[-100:]))


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_candidates_that_share_a_resample_score_as_they_do_alone(n_jobs):
    data, grid = (
        only("y", n=400),
        {"interaction_depth": [1, 4], "n_minobsinnode": [2, 40], "n_trees": [50]},
    )
    together = quick("y ~ .", data, "gbm", tune_grid=grid, n_jobs=n_jobs).results
    alone = [
        quick("y ~ .", data, "gbm", tune_grid=together.loc[[at], list(grid)]) for at in range(4)
    ]
    assert together.RMSE.is_unique
    assert together.RMSE.tolist() == [fit.results.RMSE.item() for fit in alone]


def test_the_seed_changes_an_ensemble():
    data = only("y")
    first, second = (quick("y ~ .", data, "rf", seed=seed).predict(data) for seed in (1, 2))
    assert not first.equals(second)


def test_memory_does_not_grow_with_the_number_of_fits():
    data = only("y", n=5_000)

    def peak(repeats):
        tracemalloc.start()
        quick("y ~ .", data, "rpart", resampling=fb.CV(5, repeats), n_jobs=1)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    # Ten times the fits; only the lists of held-out rows should add to it.
    assert peak(10) < 1.5 * peak(1)


@posix_only
@pytest.mark.parametrize(("method", "size"), [("rf", "ntree"), ("gbm", "n_trees")])
@pytest.mark.parametrize("resampling", [fb.CV(10), None], ids=["search", "final fit"])
def test_ctrl_c_stops_the_work_and_its_threads(request, method, size, resampling):
    # A shell that starts the tests in the background tells them to ignore SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    data, grid = only("y", n=20_000), {size: [100_000]}
    grid |= {"interaction_depth": [1]} if method == "gbm" else {}
    before = set(threading.enumerate())
    threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        fb.train("y ~ .", data, method, tune_grid=grid, resampling=resampling, n_jobs=2)
    # Left to finish, each thread would go on for minutes.
    deadline = time.monotonic() + 20
    while set(threading.enumerate()) - before and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not set(threading.enumerate()) - before


@posix_only
def test_a_terminal_gets_a_progress_bar_and_a_pipe_none():
    import pty
    import termios

    slow_search = (
        "import time, fitbook as fb\n"
        "def slow(obs, pred): time.sleep(0.3); return 0\n"
        "fb.train('medv ~ rm', fb.load('Boston'), metric=slow, maximize=True,"
        " tune_grid={'cp': [0.1]}, n_jobs=1)"
    )
    command = [sys.executable, "-c", slow_search]
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen(command, stderr=terminal):
        piped = subprocess.run(command, capture_output=True, check=True)
    os.close(terminal)
    assert b"/10" in os.read(screen, 10_000)
    os.close(screen)
    assert piped.stderr == piped.stdout == b""


@pytest.mark.slow
def test_a_dask_cluster_gives_the_local_result():
    from distributed import Client, LocalCluster

    def worker(obs, pred):
        return os.getpid()

    def searches():
        data, options = only("y", n=400), {"metric": worker, "maximize": True}
        trees = fb.train("y ~ .", data, ExtraTreesRegressor(5), resampling=fb.CV(3), **options)
        return [trees, *(quick("y ~ . + scale(a)", data, m, **options) for m in METHODS)]

    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(host="127.0.0.1", **settings) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        workers, remote = set(client.run(os.getpid).values()), searches()
    for there, here in zip(remote, searches(), strict=True):
        assert set(there.resample_scores.worker) <= workers
        assert there.results.RMSE.equals(here.results.RMSE)


def test_progress_shows_before_any_fit_has_ended(monkeypatch, capsys):
    class Slow(DummyRegressor):
        def fit(self, X, y):
            seen, deadline = "", time.monotonic() + 20
            while not re.search("0/2|1/2|all the rows", seen) and time.monotonic() < deadline:
                time.sleep(0.05)
                seen += capsys.readouterr().out
            shown.append(seen)
            return super().fit(X, y)

    shown = []
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", 0.1)
    fb.train("y ~ a", only("y"), Slow(), resampling=fb.CV(2), n_jobs=1)
    assert "0/2" in shown[0]
    assert "Fitting to all the rows" in shown[-1]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_predict_keeps_to_n_jobs(monkeypatch, n_jobs):
    fit, threads, read = quick("y ~ .", only("y"), "rf", n_jobs=n_jobs), [], Bag._average
    monkeypatch.setattr(
        Bag, "_average", lambda *a: threads.append(threading.get_ident()) or read(*a)
    )
    fit.predict(only("y", n=60_000))
    assert len(threads) == n_jobs
    assert (threads == [threading.get_ident()]) == (n_jobs == 1)


@pytest.mark.parametrize(("patience", "hands_over"), [(1e9, False), (0, True)])
def test_an_estimator_moves_to_processes_only_if_slow(monkeypatch, patience, hands_over):
    def search(**options):
        worker = {"metric": lambda obs, pred: os.getpid(), "maximize": True}
        return fb.train("y ~ .", only("y"), ExtraTreesRegressor(3), **worker, **options)

    monkeypatch.setattr(jobs, "_SECONDS_WORTH_PROCESSES", patience)
    scores = search().resample_scores
    is_here = (scores.custom == os.getpid()).tolist()
    assert is_here == [True] + [not hands_over or joblib.cpu_count() == 1] * 9
    assert scores.RMSE.equals(search(n_jobs=1).resample_scores.RMSE)
