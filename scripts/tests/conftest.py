import os
from pathlib import Path

import pytest
from hypothesis import settings

from gemmlab import plot as plot_module

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def build(root):
    """The configuration that `make test-scripts` built."""
    return root / os.environ.get("BUILD", "build/g++")


@pytest.fixture
def save(tmp_path):
    def save(text, name="results.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return save


@pytest.fixture
def plot(tmp_path):
    """Runs scripts/plot in this process, and returns the text that it wrote."""

    def plot(*arguments, output="chart.svg"):
        plot_module.main([*map(str, arguments), "-o", str(tmp_path / output)])
        return (tmp_path / output).read_text(errors="replace")

    return plot


def pytest_configure(config):
    config.addinivalue_line("markers", "timed: needs a quiet machine")
