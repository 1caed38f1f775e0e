"""Each data set, built from the files that its authors published."""

from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

from bcvjax.datasets.sources import files
from bcvjax.errors import require
from bcvjax.network import Network

_TOPICS = {
    "1": "Economy",
    "2": "Legal",
    "3": "Social programs",
    "4": "Security",
    "5": "Government operations",
    "6": "Other",
}
_SENATOR_COLUMNS = {
    "party": "party",
    "state": "state",
    "seniority": "seniority",
    "ideol1": "ideology1",
    "ideol2": "ideology2",
    "ids": "icpsr",
}
_BILL_COLUMNS = {
    "topic": "topic",
    "Major": "major_topic_code",
    "billtype": "type",
    "sponsor": "sponsor",
    "billsponsor_party": "sponsor_party",
}


class Dataset(Network):
    """A network with what is known of its nodes, and whom to credit for it."""

    def __init__(
        self,
        matrix: Any,
        row_metadata: pd.DataFrame,
        column_metadata: pd.DataFrame,
        *,
        description: str,
        credit: str,
        licence: str,
    ) -> None:
        notes = [description, f"Credit: {credit}", f"Licence: {licence}"]
        super().__init__(matrix, row_metadata.index, column_metadata.index, notes=notes)
        self.row_metadata = row_metadata.rename_axis("name")
        self.column_metadata = column_metadata.rename_axis("name")
        self.description = description
        self.credit = credit
        self.licence = licence


def southern_women() -> Dataset:
    """18 women by the 14 social events that they attended (Davis, Gardner and Gardner, 1941)."""
    with (resources.files("bcvjax.datasets") / "southern_women.csv").open("rb") as file:
        table = pd.read_csv(file, index_col=0)
    return Dataset(
        table,
        pd.DataFrame(index=table.index),
        pd.DataFrame(index=table.columns),
        description="Southern Women: women by the social events that they attended in the 1930s.",
        credit="A. Davis, B. B. Gardner and M. R. Gardner, Deep South, University of Chicago "
        "Press, 1941.",
        licence="this copy is from NetworkX (BSD 3-clause); none is stated for the data.",
    )


def senate107() -> Dataset:
    """99 senators, with their party, by the 2,631 bills that they cosponsored, with topics."""
    rdata = require("rdata", "datasets")
    # The dates are not used, and rdata warns of a class that it has no constructor for.
    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": lambda days, _: days}
    senators, bills, dyads = (
        rdata.read_rds(path, constructor_dict=classes) for path in files("senate107")
    )
    edges = dyads[dyads["Y"] == 1]
    rows, row_ids = pd.factorize(edges["node1"].astype(int), sort=True)
    columns, column_ids = pd.factorize(edges["node2"].astype(int), sort=True)
    bills["topic"] = bills["Major2"].astype(str).map(_TOPICS)
    bills["sponsor"] = bills["billsponsor"].map(senators.set_index("ids")["labels"])
    senators["state"] = senators["labels"].str.extract(r"\[(\w\w)\]", expand=False)
    senators = senators.set_index("node1").loc[row_ids]
    bills = bills.set_index("node2").loc[column_ids]
    return Dataset(
        sp.coo_array((np.ones(len(edges)), (rows, columns))),
        _metadata(senators, "labels", _SENATOR_COLUMNS),
        _metadata(bills, "billnum", _BILL_COLUMNS),
        description="senate107: senators by the bills that they cosponsored, 2001 to 2003.",
        credit="J. H. Fowler, Political Analysis 14(4), 2006; topics from the Congressional Bills "
        "Project (Adler and Wilkerson); prepared by A. Lo, S. Olivella and K. Imai.",
        licence="GPL (>= 2), as the NetMix package; none is stated for the data.",
    )


def _metadata(table: pd.DataFrame, name: str, columns: dict[str, str]) -> pd.DataFrame:
    return table.set_index(name)[list(columns)].rename(columns=columns)


def classic3() -> Dataset:
    """3,891 abstracts, with the collection that each is from, by the counts of 4,303 terms."""
    content = scipy.io.loadmat(files("classic3")[0], squeeze_me=True)
    classes = np.array(["MEDLINE", "CISI", "CRANFIELD"])[content["labels"]]
    return Dataset(
        content["A"],
        pd.DataFrame({"class": classes}, index=[f"doc{i:04}" for i in range(len(classes))]),
        pd.DataFrame(index=list(content["ms"])),
        description="classic3: abstracts by the number of times that each term occurs in them.",
        credit="the SMART project, Cornell University; I. S. Dhillon, KDD 2001; this copy from "
        "F. Role, S. Morbieu and M. Nadif, Journal of Statistical Software 88(7), 2019.",
        licence="BSD 3-clause, as the CoClust package.",
    )


def migration() -> Dataset:
    """People who moved between 196 countries from 2005 to 2010. The diagonal is unobserved."""
    flows = pd.read_csv(files("migration")[0], keep_default_na=False)
    countries = flows.drop_duplicates("country_orig_id").set_index("country_orig_id")
    countries = countries[["country_orig", "region_orig"]].set_axis(["country", "region"], axis=1)
    table = flows.pivot(
        index="country_orig_id", columns="country_dest_id", values="countryflow_2005"
    ).loc[countries.index, countries.index]
    return Dataset(
        table.mask(np.eye(len(table), dtype=bool)),
        countries,
        countries,
        description="migration: estimated flows of people from origin (rows) to destination "
        "(columns), mid-2005 to mid-2010. The diagonal is unobserved.",
        credit="G. J. Abel and N. Sander, Science 343(6178), 1520-1522, 2014.",
        licence="CC BY-NC 3.0 (null2 GmbH, Berlin); none is stated separately for the data.",
    )
