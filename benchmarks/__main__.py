"""Time chequefields beside its peers, and print Markdown tables.

Needs the extras serve, train and dev. docs/benchmarks.md says how to install the peers.
"""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks import headline, interfaces, load
from benchmarks.inputs import Inputs

SECTIONS = {
    "locate": headline.measure_locate,
    "read": headline.measure_read,
    "start": headline.measure_cold_start,
    "wide": interfaces.measure_interfaces,
    "service": load.measure_throughput,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; by default all"
    )
    parser.add_argument("--scan", type=Path, help="a 300 dpi JPEG of a cheque, in place of a generated one")
    parser.add_argument("--photo", type=Path, help="a photo of a cheque, in place of a generated one")
    parser.add_argument(
        "--effort",
        dest="duration_scale",
        metavar="SCALE",
        type=float,
        default=1.0,
        help="scales repeats, requests and PDF pages",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")

    libraries = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "pillow"))
    print(
        f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, {libraries}.\n"
    )
    with tempfile.TemporaryDirectory() as directory:
        inputs = Inputs(Path(directory), arguments.scan, arguments.photo)
        for name in arguments.sections or SECTIONS:
            print(SECTIONS[name](inputs, arguments.duration_scale), flush=True)


if __name__ == "__main__":
    main()
