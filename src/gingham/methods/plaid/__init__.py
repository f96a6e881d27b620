"""Plaid: additive layers, fitted one at a time."""

from gingham.methods.plaid.estimator import Plaid

__all__ = ["Plaid"]
