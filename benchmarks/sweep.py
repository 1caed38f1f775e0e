"""A sweep of 100 small replicates, compilation included, against a loop over the SciPy baseline."""

import argparse
import time

import jax
from networks import cell
from rivals import scipy_algorithm1

from bcvjax import sweep

CELL = {"setting": "table1-3x3", "proportions": "balanced", "r": 0.1, "n": 100}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--batch", type=int, help="also time vmapped batches of this size")
    arguments = parser.parse_args()
    jax.config.update("jax_enable_compilation_cache", False)
    count, select = arguments.replicates, scipy_algorithm1()

    start = time.perf_counter()
    draws = (cell(seed, **CELL) for seed in range(count))
    hits = [select(network.to_scipy())[0] == k for network, k in draws]
    baseline = time.perf_counter() - start
    print(f"{count} replicates of {CELL}")
    print(f"{'':28}{'seconds':>9}{'ratio':>7}{'both K right':>14}")
    print(f"{'loop over SciPy':28}{baseline:9.1f}{1:7.1f}{sum(hits) / count:14.2f}")

    spec = {"methods": ["paper"], "replicates": count, "grid": CELL}
    for batch in dict.fromkeys([None, arguments.batch]):
        for state in ("cold", "compiled"):
            start = time.perf_counter()
            rate = sweep.run(spec, batch=batch, progress=False).recovery().both_rate[0]
            seconds = time.perf_counter() - start
            name = f"sweep, {state}" + (f", batch {batch}" if batch else "")
            print(f"{name:28}{seconds:9.1f}{baseline / seconds:7.1f}{rate:14.2f}")


if __name__ == "__main__":
    main()
