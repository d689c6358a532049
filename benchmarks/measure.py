"""Runs each side in a fresh process, watching its time and its memory."""

import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from statistics import median
from time import perf_counter

import psutil
from joblib import cpu_count

from workloads import Work

HERE = Path(__file__).parent
ROUNDS = 3
SECONDS_FOR_ROUNDS = 150
PEER_CAP_SECONDS = 150


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float
    scores: list[float]
    capped: bool = False


def _megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            # On Linux, pages that forked workers share count once.
            info = process.memory_full_info()
            total += getattr(info, "pss", info.rss)
    return total / 1e6


def _once(side: str, works: list[Work], rscript: str, cap: float) -> Result:
    path = Path(works[0]["csv"]).with_name("works.json")
    path.write_text(json.dumps(works))
    command = [sys.executable, str(HERE / "sides.py")]
    if side == "caret":
        command = [rscript, str(HERE / "caret.R"), str(cpu_count())]
    child = psutil.Popen([*command, str(path)], stdout=subprocess.PIPE)
    start, peak = perf_counter(), 0.0
    while child.poll() is None:
        family = [child, *child.children(recursive=True)]
        peak = max(peak, _megabytes(family))
        # The allowance is for loading libraries and data, which no side's time includes.
        if perf_counter() - start > cap + 10:
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            return Result(cap, peak, [], capped=True)
        with suppress(psutil.TimeoutExpired):
            child.wait(0.25)
    printed = json.loads(child.stdout.readlines()[-1])
    return Result(printed["seconds"], peak, printed["scores"])


def measure(*sides: tuple[str, list[Work]], rscript: str, cap_peers: bool = False) -> list[Result]:
    """Each side's medians. The sides take turns, since a machine's speed drifts."""
    caps = [PEER_CAP_SECONDS if cap_peers and side != "fitbook" else inf for side, _ in sides]
    rounds: list[list[Result]] = []
    start = perf_counter()
    while len(rounds) < ROUNDS and perf_counter() - start < SECONDS_FOR_ROUNDS:
        rounds.append([_once(*side, rscript, cap) for side, cap in zip(sides, caps, strict=True)])
    return [
        replace(
            max(runs, key=lambda run: run.seconds),
            seconds=median(run.seconds for run in runs),
            megabytes=median(run.megabytes for run in runs),
        )
        for runs in zip(*rounds, strict=True)
    ]
