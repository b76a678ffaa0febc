"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

_MAX_NUMBER = 1e6
_MODEL_PANEL, _CHECKS_PANEL, _INPUT_PANEL = "Model", "Checks", "Input"


def _check_positive(number: float | None) -> float | None:
    if number is not None and not 0 < number < _MAX_NUMBER:
        raise typer.BadParameter(f"must be above 0 and below {_MAX_NUMBER:.0f}, got {number:g}")
    return number


class PurposeChoice(StrEnum):
    PAYMENT = "payment"
    KYC = "kyc"


Paths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...", help="Images, PDFs, ZIPs, directories (searched recursively), or - for stdin."
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing output.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Continue an earlier run's output, with that run's settings.")
]
WorkerCount = Annotated[
    int | None, typer.Option("--workers", min=1, help="Worker processes; by default one per core.")
]

Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        help="A model directory from `train`, a baseline's directory or hub name, or a prior file.",
        rich_help_panel=_MODEL_PANEL,
    ),
]
TrustRemoteCode = Annotated[
    bool,
    typer.Option(
        "--trust-remote-code",
        help="Allow downloading a baseline model and running its code.",
        rich_help_panel=_MODEL_PANEL,
    ),
]

On = Annotated[
    str | None,
    typer.Option(
        "--on",
        metavar="YYYY-MM-DD",
        help="The presentation date; by default today in India.",
        rich_help_panel=_CHECKS_PANEL,
    ),
]
Purpose = Annotated[
    PurposeChoice | None,
    typer.Option("--purpose", help="Which checks apply; by default payment.", rich_help_panel=_CHECKS_PANEL),
]
Clearing = Annotated[
    bool,
    typer.Option(
        "--clearing",
        help="Treat each file as one cheque's clearing images (fronts and back), and merge their results.",
        rich_help_panel=_CHECKS_PANEL,
    ),
]
Register = Annotated[
    Path | None,
    typer.Option(
        "--register",
        dir_okay=False,
        help="A SQLite file that records each cheque and finds duplicates across runs. Created if missing.",
        rich_help_panel=_CHECKS_PANEL,
    ),
]
Expect = Annotated[
    Path | None,
    typer.Option(
        "--expect",
        exists=True,
        dir_okay=False,
        help="A Positive Pay list of issued cheques to match against, XLSX or CSV.",
        rich_help_panel=_CHECKS_PANEL,
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=HEADING",
        help="Map a heading of the --expect list to account, serial, amount, date, payee, micr, "
        "transaction_code, status or ignore. Repeatable.",
        rich_help_panel=_CHECKS_PANEL,
    ),
]
ExpectFrom = Annotated[
    str | None,
    typer.Option(
        "--expect-from",
        metavar="AMOUNT",
        help="Cheques below AMOUNT rupees need not be on the --expect list.",
        rich_help_panel=_CHECKS_PANEL,
    ),
]
Payees = Annotated[
    list[str] | None,
    typer.Option(
        "--payee",
        metavar="NAME",
        help="The expected payee; adds the check payee_matches. Repeat it to accept any of several.",
        rich_help_panel=_CHECKS_PANEL,
    ),
]
Holders = Annotated[
    list[str] | None,
    typer.Option(
        "--holder",
        metavar="NAME",
        help="The expected account holder; adds the check holder_matches. Repeatable.",
        rich_help_panel=_CHECKS_PANEL,
    ),
]
ValidMonths = Annotated[
    int,
    typer.Option(min=1, max=120, help="Months until a cheque is stale.", rich_help_panel=_CHECKS_PANEL),
]
RequireCts = Annotated[
    bool, typer.Option(help="Fail cheques without the CTS-2010 layout.", rich_help_panel=_CHECKS_PANEL)
]

Password = Annotated[
    str | None,
    typer.Option(
        "--password",
        envvar="CHEQUEFIELDS_PASSWORD",
        help="Opens encrypted PDFs and ZIPs. Prefer the variable: other users can see arguments.",
        rich_help_panel=_INPUT_PANEL,
    ),
]
MaxMegabytes = Annotated[
    float,
    typer.Option(
        callback=_check_positive, help="Maximum size of a file or unpacked ZIP.", rich_help_panel=_INPUT_PANEL
    ),
]
MaxMegapixels = Annotated[
    float,
    typer.Option(callback=_check_positive, help="Maximum size of a page.", rich_help_panel=_INPUT_PANEL),
]
MaxPages = Annotated[int, typer.Option(min=1, help="Maximum pages in a file.", rich_help_panel=_INPUT_PANEL)]
Timeout = Annotated[
    float | None,
    typer.Option(
        callback=_check_positive,
        help="Maximum seconds of work on a file; by default 900, or 5 a page if that is more.",
        rich_help_panel=_INPUT_PANEL,
    ),
]
