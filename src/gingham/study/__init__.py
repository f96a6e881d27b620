"""The comparative study: every method on every matrix, under every filter."""

from gingham.study.dataset import Dataset
from gingham.study.folder import read_suite
from gingham.study.runner import run_study
from gingham.study.suite import generate_suite

__all__ = ["Dataset", "generate_suite", "read_suite", "run_study"]
