"""What kind of data a matrix holds, and the part of it that can be searched, on a usable scale."""

from gingham.prepare.kinds import KINDS
from gingham.prepare.prepared import Prepared
from gingham.prepare.reads import MIN_COUNT
from gingham.prepare.steps import prepare, prepare_as_recorded

__all__ = ["KINDS", "MIN_COUNT", "Prepared", "prepare", "prepare_as_recorded"]
