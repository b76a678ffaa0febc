"""Prometheus metrics. No label holds text that a client chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from chequefields.results import Json


class Metrics:
    """The metrics of one application, in a registry of their own."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.request_count = Counter(
            "chequefields_requests", "Completed requests.", ["endpoint", "status"], registry=registry
        )
        self.request_duration = Histogram(
            "chequefields_request_seconds",
            "Request duration, including the upload and the time in the queue.",
            ["endpoint"],
            registry=registry,
        )
        self.in_flight_count = Gauge(
            "chequefields_requests_admitted", "Requests that are queued or running.", registry=registry
        )
        self.upload_count = Gauge(
            "chequefields_uploads_in_progress", "Request bodies that are still arriving.", registry=registry
        )
        self.upload_bytes = Gauge(
            "chequefields_upload_buffer_bytes", "Bytes received of those bodies.", registry=registry
        )
        self.verdict_count = Counter("chequefields_verdicts", "Cheques read.", ["verdict"], registry=registry)

    def count_verdicts(self, result: Json) -> None:
        """Count each cheque of `result`, a response body of `/v1/read`."""
        for page in result["pages"]:
            for cheque in page["cheques"]:
                self.verdict_count.labels(cheque["verdict"]).inc()
