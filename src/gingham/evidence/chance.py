"""The price of having searched: the log of the number of things that could have been chosen."""

import math

from gingham.kernels.jit import jit


@jit
def log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def choice_cost(matrix_shape: tuple[int, int], shape: tuple[int, int]) -> float:
    return log_choose(matrix_shape[0], shape[0]) + log_choose(matrix_shape[1], shape[1])
