"""The interpretation of a result, as tables and one self-contained page."""

from gingham.report.files import write_report

__all__ = ["write_report"]
