import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import fitbook as fb
from fitbook.reference import ANALYSES

mpl.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    # The longest start first, so that no core is left to finish one alone.
    items.sort(key=lambda item: item.path.name != "test_install.py")
    for item in items:
        if item.get_closest_marker("slow") or item.get_closest_marker("book"):
            item.add_marker(pytest.mark.timeout(900))


@pytest.fixture(autouse=True)
def _isolated(doctest_namespace):
    doctest_namespace["fb"] = fb
    with mpl.rc_context(), np.printoptions(), pd.option_context("display.precision", 6):
        yield
    plt.close("all")


@pytest.fixture
def boston():
    return ANALYSES["boston_rpart"].rows()


@pytest.fixture
def mroz():
    return ANALYSES["mroz_rpart"].rows()
