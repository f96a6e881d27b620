"""The search in single cells: identities, nested from lineages to rare types, and programs."""

from gingham.methods.auto.cells.search import find_in_cells

__all__ = ["find_in_cells"]
