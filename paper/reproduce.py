"""Reproduce Yang, Chen and Yang's tables and figures: run what is absent, then write the report."""

import argparse
from pathlib import Path

import checks
import figures
import jax
import report
import studies

import bcvjax as bcv

STUDIES = ("tables", "penalty", "degrees", "figures", "checks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="*", choices=STUDIES, default=STUDIES)
    parser.add_argument("--methods", nargs="+", choices=studies.METHODS, default=studies.METHODS)
    parser.add_argument("--replicates", type=int, default=20, help="in each cell (default 20)")
    parser.add_argument(
        "--large-replicates",
        type=int,
        default=5,
        help=f"in cells of over {studies.LARGE_EDGES:,} edges (default 5)",
    )
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    parser.add_argument("--report-only", action="store_true", help="use only what is stored")
    arguments = parser.parse_args()
    if not jax.config.jax_compilation_cache_dir:
        jax.config.update("jax_compilation_cache_dir", str(Path(__file__).parent / ".cache"))

    if not arguments.report_only:
        for folder, spec in _sweeps(arguments).items():
            print(folder)
            bcv.sweep.run(spec, studies.RESULTS / folder, arguments.scheduler)
        if "figures" in arguments.studies:
            figures.real_networks()
        if "checks" in arguments.studies:
            checks.run(arguments.replicates)
    print(report.write())


def _sweeps(arguments: argparse.Namespace) -> dict[str, dict]:
    count, sweeps = arguments.replicates, {}
    for method in arguments.methods:
        sweeps[f"tables/{method}"] = studies.tables(method, count, arguments.large_replicates)
        sweeps[f"degrees/{method}"] = studies.degrees(method, count)
        if method == "paper":
            sweeps["penalty"] = studies.penalty(count)
    return {name: spec for name, spec in sweeps.items() if name.split("/")[0] in arguments.studies}


if __name__ == "__main__":
    main()
