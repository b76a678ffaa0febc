"""Groups of options that several commands take as one parameter. Field names are the options' names."""

import datetime
import hashlib
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import wraps
from typing import Any

from chequefields.api import ChequeFields
from chequefields.batch.jobs import ValidationParams
from chequefields.checks import ExpectedNames, IssuedCheques, Rules, get_today_in_india
from chequefields.checks.validation import DEFAULT_RULES
from chequefields.cli import options
from chequefields.cli.console import exit_with_usage_error
from chequefields.pages import Limits
from chequefields.results import Page


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The model and the input options, which every command that processes files takes."""

    model: options.Model = None
    trust_remote_code: options.TrustRemoteCode = False
    password: options.Password = None
    max_megabytes: options.MaxMegabytes = Limits.megabytes
    max_megapixels: options.MaxMegapixels = Limits.megapixels
    max_pages: options.MaxPages = Limits.pages
    timeout: options.Timeout = None

    @property
    def limits(self) -> Limits:
        return Limits(self.max_megabytes, self.max_megapixels, self.max_pages)

    def create_models(self, rules: Rules = DEFAULT_RULES) -> ChequeFields:
        """Return unloaded models with one thread, since the parallelism is across worker processes."""
        return ChequeFields(
            self.model, threads=1, limits=self.limits, rules=rules, trust_remote_code=self.trust_remote_code
        )


@dataclass(frozen=True, kw_only=True)
class ValidationOptions:
    """The options of `read` that determine the checks."""

    on: options.On = None
    purpose: options.Purpose = None
    clearing: options.Clearing = False
    payee: options.Payees = None
    holder: options.Holders = None
    expect: options.Expect = None
    column: options.Columns = None
    expect_from: options.ExpectFrom = None
    valid_months: options.ValidMonths = Rules.valid_months
    require_cts: options.RequireCts = Rules.require_cts

    @property
    def rules(self) -> Rules:
        return Rules(self.valid_months, self.require_cts)

    def load_issued_cheques(self) -> IssuedCheques | None:
        """Return the Positive Pay list of `--expect`, if any. Raises `InputError` if it is invalid."""
        if self.expect:
            return IssuedCheques(self.expect, self.column or (), self.expect_from)
        if self.column or self.expect_from is not None:
            exit_with_usage_error("--column and --expect-from need --expect")
        return None

    def create_params(self, first_page: Page | None, has_register: bool) -> ValidationParams:
        """Return the batch's parameters. When resuming, `first_page` supplies those that were omitted."""
        try:
            on = first_page and first_page.on if self.on is None else datetime.date.fromisoformat(self.on)
        except ValueError:
            exit_with_usage_error(f"--on must be a date as YYYY-MM-DD, got '{self.on}'")
        purpose = self.purpose.value if self.purpose else first_page and first_page.purpose
        payees, holders = ExpectedNames.coerce(self.payee), ExpectedNames.coerce(self.holder)
        return ValidationParams(
            on=on or get_today_in_india(),
            purpose=purpose or "payment",
            clearing=self.clearing or bool(first_page and first_page.clearing),
            options=self._format_options(payees, holders, has_register),
            payees=payees,
            holders=holders,
            keep_images=has_register,
        )

    def _format_options(
        self, payees: ExpectedNames, holders: ExpectedNames, has_register: bool
    ) -> str | None:
        """Return `Page.options`: the other settings that differ from their defaults."""
        settings = {
            name: value for name, value in asdict(self.rules).items() if value != getattr(Rules, name)
        }
        if self.expect:
            settings["expect"] = _compute_digest(self.expect.read_bytes())
        if self.column:
            settings["column"] = _compute_digest(ascii(sorted(self.column)).encode())
        if self.expect_from is not None:
            settings["expect_from"] = self.expect_from
        if payees:
            settings["payee"] = payees.digest
        if holders:
            settings["holder"] = holders.digest
        if has_register:
            settings["register"] = True
        return " ".join(f"{name}={value}" for name, value in settings.items()) or None


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Make each field of a command's `ModelOptions` or `ValidationOptions` parameter an option.

    Typer has no option groups, and reads options from the signature. So the wrapper declares the fields in
    its `__signature__`, and collects their values back into the dataclasses.
    """
    parameters = inspect.signature(command).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if parameter.annotation in (ModelOptions, ValidationOptions)
    }
    expanded_parameters = [parameter for name, parameter in parameters.items() if name not in groups]
    for group in groups.values():
        expanded_parameters += inspect.signature(group).parameters.values()

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(**{field.name: arguments.pop(field.name) for field in fields(group)})
        command(**arguments)

    vars(run_command)["__signature__"] = inspect.Signature(expanded_parameters)
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in expanded_parameters}
    return run_command
