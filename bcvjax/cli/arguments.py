"""The flags. One that is not given is left out, so each default stands only in the library."""

import argparse
from importlib.metadata import version
from typing import Any

DATASETS = ("southern-women", "senate107", "classic3", "migration")

_EXAMPLES = {
    "select": [
        "southern-women",
        "visits.xlsx --sheet 2019 --out results",
        "cosponsors.csv --method paper --json",
        "purchases.csv --source customer --target item --binary --k 2,auto --max-k 30",
    ],
    "info": ["visits.xlsx", "flows.csv --same-nodes --rows countries.csv --json"],
    "show": ["results/result.bcv", "results/result.bcv --csv > labels.csv"],
    "sweep": ["grid.toml --out runs", "grid.toml --out runs --scheduler tcp://localhost:8786"],
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "bcvjax",
        description="Choose how many groups each side of a bipartite network has, and find them.",
        **_manner([f"{name} {lines[0]}" for name, lines in _EXAMPLES.items()]),
    )
    top.add_argument("--version", action="version", version=f"bcvjax {version('bcvjax')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, argument: str, meaning: str) -> argparse.ArgumentParser:
        manner = _manner([f"{name} {line}" for line in _EXAMPLES[name]])
        usage = f"bcvjax {name} {argument.upper()} [options]"
        added = commands.add_parser(name, help=text, description=text, usage=usage, **manner)
        added.add_argument(argument, metavar=argument.upper(), help=meaning)
        return added

    network = f"a network's file, or a data set: {', '.join(DATASETS)}"
    select = command("select", "choose the numbers of groups and label the nodes", "file", network)
    _add_output(select)
    _add_selection(select)
    _add_reading(select)

    info = command("info", "say how a file is read, and how large its network is", "file", network)
    info.add_argument("--json", **_form("json"), help="print the figures as JSON")
    _add_reading(info)

    _add_output(command("show", "print or export a saved result", "file", "a saved result"))

    sweep = command("sweep", "run a grid of simulations", "spec", "the grid, as a TOML file")
    add = sweep.add_argument
    add("--out", metavar="DIR", required=True, help="stores the results; a second run resumes")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    add("--workers", type=int, metavar="N", help="runs at once on this machine")
    return top


def _manner(examples: list[str]) -> dict[str, Any]:
    return {
        "epilog": "\n  bcvjax ".join(["examples:", *examples]),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "argument_default": argparse.SUPPRESS,
        "allow_abbrev": False,
    }


def _form(name: str) -> dict[str, Any]:
    return {"action": "store_const", "dest": "form", "const": name}


def _add_output(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("output")
    form = group.add_mutually_exclusive_group().add_argument
    form("--json", **_form("json"), help="print K, the labels and the losses as JSON")
    form("--csv", **_form("csv"), help="print the labels as CSV")
    form("--all-groups", **_form("all"), help="describe every group, not only the largest")
    add = group.add_argument
    add("--out", metavar="DIR", help="also write labels, losses, the saved result and a figure")
    add("--overwrite", action="store_true", help="replace files of those names in DIR")


def _add_selection(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("selection").add_argument
    switch = argparse.BooleanOptionalAction
    add("--method", choices=("refined", "paper"), help="paper is Algorithm 1 (default: refined)")
    add("--seed", type=int, metavar="N", help="fixes the splits and the starts (default: 0)")
    add("--k", type=_k, metavar="K1,K2", help="fix both sides, as 3,4, or one, as 2,auto")
    add("--max-k", type=_k, metavar="K1,K2", help="cap the search, as 30 or 5,30")
    add("--candidates", type=_k, nargs="+", metavar="K1,K2", help="score these, with no search")
    add(
        "--folds", type=int, metavar="N", help="parts of one partition of the entries (default: 10)"
    )
    add("--splits", type=int, metavar="N", help="independent splits, in place of folds")
    add("--train-share", type=float, metavar="W", help="each split's share (default: 0.9)")
    add("--split", choices=("auto", "exact"), help="exact draws every pair's fold separately")
    add("--repeats", type=int, metavar="N", help="select on N splits, and count each K")
    add("--thorough", action="store_true", help="take no shortcut on a large network")
    add("--progress", action=switch, help="a bar on stderr (default: on a terminal)")

    add = command.add_argument_group("the refined method").add_argument
    add("--degree-correction", action=switch, help="default: learned for each side")
    add("--likelihood", choices=("poisson", "bernoulli"), help="default: the one that fits best")

    add = command.add_argument_group("the paper's method").add_argument
    add("--patience", type=int, metavar="N", help="steps without gain that end the search")
    add("--penalty-constant", type=float, metavar="C", help="C of equation 4.1 (default: 0.01)")
    add("--penalty-factor", type=float, metavar="LAMBDA", help="the factor, in place of C")
    add("--restarts", type=int, metavar="N", help="restarts of each k-means")


def _add_reading(command: argparse.ArgumentParser) -> None:
    text = "Most files need none of these. A COLUMN is a label, or a position from 1."
    add = command.add_argument_group("reading", text).add_argument
    add("--binary", action="store_true", help="drop the weights")
    add("--layout", choices=("edges", "table"), help="a pair on each line, or a row node")
    add("--sheet", metavar="NAME", help="the worksheet or matrix, by name or position from 1")
    add("--separator", metavar="CHAR", help="the character between cells, or tab or space")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="the text's encoding, if not UTF-8")
    add("--skip", type=int, metavar="N", help="lines above the header or the data")
    add("--header", action=argparse.BooleanOptionalAction, help="the first line names the columns")
    add("--source", metavar="COLUMN", help="names the rows in an edge list")
    add("--target", metavar="COLUMN", help="names the columns in an edge list")
    add("--weight", metavar="COLUMN", help="holds the weights, or none")
    add("--names", metavar="COLUMN", help="names the rows of a table, or none")
    add("--drop", action="append", metavar="LABEL", help="leave out a column or row; may repeat")
    add("--totals", choices=("drop", "keep"), help="for rows and columns that look like totals")
    add("--blank", choices=("zero", "missing"), help="what an empty cell means")
    add("--side", metavar="ATTRIBUTE", help="tells the two sides of a graph apart")
    add("--same-nodes", action="store_true", help="flows: every node on both sides, no diagonal")
    add("--rows", metavar="FILE", help="all the row names, those with no edge too")
    add("--columns", metavar="FILE", help="all the column names")
    add("--missing", metavar="FILE", help="the pairs that were not observed")


def _k(text: str) -> int | tuple[int | None, ...]:
    try:
        if "," not in text:
            return int(text)
        rows, columns = (part.strip() for part in text.strip("()").split(","))
        return tuple(None if part in ("", "auto") else int(part) for part in (rows, columns))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a number of groups. Write 3, or 3,4, or 3,auto."
        ) from None
