"""The `serve` command. The application derives CHEQUEFIELDS_* variables from its parameter names."""

from typing import Annotated

import typer

from chequefields.api import ChequeFields
from chequefields.checks import Rules
from chequefields.cli import options
from chequefields.cli.console import exit_with_usage_error, log_message, require_extra
from chequefields.pages import Limits
from chequefields.register import Register, get_default_path
from chequefields.server.settings import HTTP_LIMITS, Settings
from chequefields.system import get_cpu_count


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but a loopback address requires an API key.")
    ] = Settings.host,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The TCP port to listen on.")] = Settings.port,
    api_key: Annotated[
        str | None,
        typer.Option(
            envvar="CHEQUEFIELDS_API_KEY",
            help="The key that clients must send. Prefer the variable: other users can see arguments.",
        ),
    ] = None,
    allowed_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A name that the Host header may hold, such as a proxy's. Repeatable."
        ),
    ] = None,
    register: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Where the review page stores cheques; by default in your data directory."
            " ':memory:' keeps nothing.",
        ),
    ] = None,
    workers: options.WorkerCount = None,
    queue: Annotated[
        int, typer.Option(min=0, help="Requests that may wait for a worker; further ones get status 503.")
    ] = Settings.queue,
    timeout: Annotated[
        int,
        typer.Option(min=1, max=86400, help="Seconds allowed for an upload, and again for processing it."),
    ] = Settings.timeout,
    valid_months: options.ValidMonths = Rules.valid_months,
    require_cts: options.RequireCts = Rules.require_cts,
    model: options.Model = None,
    trust_remote_code: options.TrustRemoteCode = False,
    max_megabytes: options.MaxMegabytes = HTTP_LIMITS.megabytes,
    max_megapixels: options.MaxMegapixels = HTTP_LIMITS.megapixels,
    max_pages: options.MaxPages = HTTP_LIMITS.pages,
) -> None:
    """Run the HTTP service and the review page."""
    with require_extra("serve"):
        from chequefields.server.app import run_server

    try:
        settings = Settings(
            host=host,
            port=port,
            api_key=api_key,
            allowed_hosts=[name.lower() for name in allowed_host or ()],
            workers=workers or get_cpu_count(),
            queue=queue,
            timeout=timeout,
            limits=Limits(max_megabytes, max_megapixels, max_pages),
            rules=Rules(valid_months, require_cts),
            register=register or str(get_default_path()),
        )
        if register:  # The default file is created only when the page is first used.
            Register(register).close()
        if model:  # An invalid model is reported once here, instead of by every worker.
            with require_extra("train"):
                ChequeFields(model, trust_remote_code=trust_remote_code).get_version(reading=True)
    except ValueError as error:
        exit_with_usage_error(str(error))
    log_message(f"register of the review page: {settings.register}")
    thread_count = 1 if settings.workers > 1 else None
    run_server(ChequeFields(model, thread_count, trust_remote_code=trust_remote_code), settings)
