"""The measures and the start-up: python benchmarks/basics.py [measures|start]"""

import numpy as np
from harness import command, main, report, seconds, yardstick

from gingham.measures import MEASURES


def measures():
    blocks = np.random.default_rng(0).normal(5, 1, (1000, 200, 30))
    taken = seconds(lambda: [measure(b) for b in blocks for measure in MEASURES.values()], 3)
    report("all measures for 1,000 biclusters of 200 × 30, Y", taken / yardstick(), most=4)


def start():
    report("gingham --help, Y", command("--help")[0], most=1.5)


if __name__ == "__main__":
    main(measures, start)
