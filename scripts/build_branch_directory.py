"""Build fields/branches.npz and fields/banks.csv from Razorpay's public-domain IFSC data.

    npm pack ifsc
    python scripts/build_branch_directory.py IFSC.csv ifsc-2.0.50.tgz --date 2026-03-21

IFSC.csv is an asset of each release at https://github.com/razorpay/ifsc/releases. The npm package adds the
sponsored banks' IFSC ranges, and the merged banks, which IFSC.csv no longer lists.
"""

import argparse
import csv
import datetime
import json
import re
import tarfile
from pathlib import Path

import numpy as np

from chequefields.fields.banks import BANKS_PATH, PREFIX_LENGTH
from chequefields.fields.branches import DIRECTORY_PATH, encode_ifsc

PACKAGE_TABLES = ("banknames", "banks", "sublet", "custom-sublets")

Branch = dict[str, str]
"""One row of IFSC.csv."""


def get_sort_code(branch: Branch) -> str | None:
    """Return the branch's nine-digit sort code, or None if its MICR column holds anything else."""
    return branch["MICR"] if re.fullmatch(r"\d{9}", branch["MICR"]) else None


def write_directory(branches: list[Branch], release_date: datetime.date) -> None:
    """Write the sorted IFSCs and their sort codes as differences, which compress far better."""
    rows = sorted((encode_ifsc(branch["IFSC"]), int(get_sort_code(branch) or 0)) for branch in branches)
    ifsc_keys, sort_codes = np.array(rows, np.int64).T
    np.savez_compressed(
        DIRECTORY_PATH,
        ifsc_deltas=np.diff(ifsc_keys, prepend=0),
        sort_codes=sort_codes.astype(np.int32),
        release_date=release_date.isoformat(),
    )


def build_bank_rows(branches: list[Branch], package_path: Path) -> list[tuple[str, str, str]]:
    """Return the start of the IFSC, the MICR bank code and the name of each bank."""
    with tarfile.open(package_path) as archive:
        names, details, sublets, custom_sublets = (
            json.load(archive.extractfile(f"package/src/{table}.json")) for table in PACKAGE_TABLES
        )
    for branch in branches:
        names.setdefault(branch["IFSC"][:PREFIX_LENGTH], branch["BANK"])
    # A code that ends in X identifies a bank that has no IFSC prefix of its own.
    prefixes = {code for code in names if not code.endswith("X")}
    prefixes |= {branch["IFSC"][:PREFIX_LENGTH] for branch in branches}
    rows = []
    for ifsc_start, owner in sorted(({code: code for code in prefixes} | custom_sublets | sublets).items()):
        # `owner` is a four-letter code or, for a bank without one, its name.
        name = names.get(owner, "" if len(owner) == PREFIX_LENGTH else owner)
        bank_code = (details.get(owner, {}).get("micr") or "")[3:6]
        rows.append((ifsc_start, bank_code, " ".join(name.split())))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ifsc_csv", type=Path)
    parser.add_argument("npm_package", type=Path)
    parser.add_argument("--date", type=datetime.date.fromisoformat, required=True, help="of IFSC.csv")
    arguments = parser.parse_args()
    with arguments.ifsc_csv.open(encoding="utf-8", newline="") as file:
        branches = list(csv.DictReader(file))
    write_directory(branches, arguments.date)
    with BANKS_PATH.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("ifsc_start", "micr_bank_code", "name"))
        writer.writerows(build_bank_rows(branches, arguments.npm_package))


if __name__ == "__main__":
    main()
