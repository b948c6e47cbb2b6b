"""Hashes a string column of a Parquet dataset under Dask, with a worker for each GPU. Only one GPU has ever run this.

Each row group becomes one file of hashes, named so that the files sort in the dataset's order.
"""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import warpmem as wm
from distributed import Client, Nanny, Scheduler, SpecCluster

# A step is text and NumPy scalars, so it pickles. Each worker compiles it once, or finds it in the cache on disk.
FNV = functools.partial(wm.fold, init=np.uint32(2166136261), step="return (state ^ value) * 16777619u;")


def hash_group(group: Any, target: Path, column: str, hash_rows: Callable[[Any], Any]) -> int:
    hashes = hash_rows(group.to_table(columns=[column])[column])
    pyarrow.parquet.write_table(pa.table({"hash": hashes}), target)
    return len(hashes)


def local_cluster(gpus: list[str]) -> Any:
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    workers = {
        number: {"cls": Nanny, "options": {"nthreads": 1, "env": {"CUDA_VISIBLE_DEVICES": gpu}, **local}}
        for number, gpu in enumerate(gpus)
    }
    return SpecCluster(workers, {"cls": Scheduler, "options": local})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("column")
    parser.add_argument("output", type=Path, help="a new folder")
    parser.add_argument("--gpus", nargs="+", default=["0"], help="this machine's GPUs to use (default: 0)")
    parser.add_argument("--scheduler", help="the address of a running cluster, to use in their place")
    given = parser.parse_args()
    try:
        dataset = pyarrow.dataset.dataset(given.dataset.absolute())
        if given.column not in dataset.schema.names:
            parser.error(f"there is no column {given.column}. The dataset has: {', '.join(dataset.schema.names)}")
        given.output.mkdir(parents=True)
    except (OSError, pa.ArrowInvalid) as error:
        parser.error(f"{type(error).__name__}: {error}")

    groups = [group for file in dataset.get_fragments() for group in file.split_by_row_group()]
    targets = [given.output.absolute() / f"{number:08}.parquet" for number in range(len(groups))]
    with Client(given.scheduler or local_cluster(given.gpus)) as client:
        counts = client.gather(client.map(hash_group, groups, targets, column=given.column, hash_rows=FNV))
        print(f"hashed {sum(counts):,} rows in {len(groups):,} row groups")
        if client.cluster:
            client.cluster.close()


if __name__ == "__main__":
    main()
