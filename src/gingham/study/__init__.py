"""The comparative study: every method on every matrix, under every filter."""

from gingham.study.runner import run_study
from gingham.study.suite import Dataset, generate_suite, read_suite

__all__ = ["Dataset", "generate_suite", "read_suite", "run_study"]
