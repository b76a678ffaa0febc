"""Distributes the pages of a batch over worker processes, and yields their results in input order."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from chequefields.batch.inputs import Input, compute_fingerprint
from chequefields.batch.jobs import Job
from chequefields.errors import InputError
from chequefields.pages import Document, PageImage, open_document
from chequefields.results import Page
from chequefields.workers import Worker, WorkerError, create_timeout_error, wait_for_workers

DEFAULT_TIMEOUT = 900.0
"""Seconds of work for a file, and for any one of its pages."""
DEFAULT_TIMEOUT_PER_PAGE = 5.0
"""Raises the default for a long file, so that every permitted file can finish."""
_MAX_BUFFERED_RESULTS = 32
"""For each worker: how many results may wait behind a slow page."""
_CONTENT_ERROR_CODES = ("empty_file", "unsupported_format", "damaged_file")
"""Errors that will recur for as long as the file is unchanged. For others, `--resume` tries it again."""


@dataclass(frozen=True)
class _TaskOutput[Result]:
    """The result of a page or, after opening a file of several pages, only their count."""

    result: Result | None
    page_count: int = 1
    fingerprint: str | None = None
    duration: float = 0.0


@dataclass(eq=False)
class _FileProgress[Result]:
    """Task 0 opens the file, and processes it if it has one page. Otherwise, task n processes page n."""

    item: Input
    page_count: int | None = None
    fingerprint: str | None = None
    next_task: int = 0
    duration: float = 0.0
    results: dict[int, Result] = field(default_factory=dict)

    @property
    def has_pending_task(self) -> bool:
        return self.next_task <= (self.page_count or 0)


class _TaskRunner[Result]:
    """The state of a worker: the job, and the file that it opened last."""

    def __init__(self, job: Job[Result]) -> None:
        self._job = job
        self._name = ""
        self._fingerprint = ""
        self._document: Document | None = None

    def load_models(self) -> None:
        self._job.load_models()

    def run_task(
        self, item: Input | None, task: int, expected_fingerprint: str | None
    ) -> _TaskOutput[Result]:
        """Run a task of `_FileProgress`. Without `item`, it belongs to the same file as the last one."""
        start_time = time.monotonic()
        try:
            document = self._open_file(item) if item else self._document
        except InputError as error:
            if task:
                raise
            return _TaskOutput(self._create_error_result(error))
        if document is None or expected_fingerprint not in (None, self._fingerprint):
            raise InputError("the file changed while it was being read", "unreadable_file")
        page_count = 1 if self._job.merges_pages else len(document)
        result = self._process_page(document, task) if task or page_count == 1 else None
        return _TaskOutput(result, page_count, self._fingerprint, time.monotonic() - start_time)

    def _open_file(self, item: Input) -> Document:
        self._name, self._document = item.name, None
        content = item.read_content(self._job.models.limits)
        self._fingerprint = compute_fingerprint(content)
        self._document = open_document(content, self._job.models.limits, password=self._job.password)
        return self._document

    def _process_page(self, document: Document, task: int) -> Result:
        page_image = None
        try:
            if not self._job.merges_pages:
                page_image = document.open_page(task or 1)
            return self._job.run(page_image or document, self._name, self._fingerprint)
        except InputError as error:
            return self._create_error_result(error, task or None, page_image)

    def _create_error_result(
        self, error: InputError, number: int | None = None, page_image: PageImage | None = None
    ) -> Result:
        page = Page(self._name, number, None, None, "error", str(error))
        if number or error.code in _CONTENT_ERROR_CODES:
            page = replace(page, fingerprint=self._fingerprint)
        if number and page_image:
            page = replace(page, width=page_image.width, height=page_image.height, member=page_image.member)
        return self._job.create_error_result(page)


class PageScheduler[Result]:
    """Runs a job in worker processes, which start when first needed. A crash costs one page.

    Args:
        job: What to do with each page.
        worker_count: The maximum number of processes.
        timeout: Seconds of work for each file, summed over its pages; None for the defaults above.
    """

    def __init__(self, job: Job[Result], worker_count: int, timeout: float | None = None) -> None:
        self._job = job
        self._worker_count = worker_count
        self._timeout = timeout
        self._inputs: Iterator[Input] = iter(())
        self._files: deque[_FileProgress[Result]] = deque()
        self._idle_workers: list[Worker[_TaskRunner[Result]]] = []
        self._running_tasks: dict[Worker[_TaskRunner[Result]], tuple[_FileProgress[Result], int]] = {}
        self._open_files: dict[Worker[_TaskRunner[Result]], _FileProgress[Result]] = {}

    def map(self, inputs: Iterable[Input]) -> Iterator[Iterator[Result]]:
        """Yield, for each input, an iterator over its pages' results. It is valid until the next one."""
        self._inputs = iter(inputs)
        self._submit_tasks()
        while self._files:
            results = self._iter_results(self._files[0])
            yield results
            deque(results, maxlen=0)  # The caller may have stopped early.
            self._files.popleft()
            self._submit_tasks()

    def close(self) -> None:
        """Stop the workers."""
        for worker in (*self._idle_workers, *self._running_tasks):
            worker.close()
        self._idle_workers, self._running_tasks, self._open_files = [], {}, {}

    def _iter_results(self, file: _FileProgress[Result]) -> Iterator[Result]:
        number = 1
        while number <= (file.page_count or 1):
            while number not in file.results:
                self._submit_tasks()
                if number not in file.results:
                    for worker in wait_for_workers(self._running_tasks):
                        self._collect_result(worker)
            self._submit_tasks()  # So that the workers are busy while the caller writes.
            yield file.results.pop(number)
            number += 1

    def _submit_tasks(self) -> None:
        while len(self._running_tasks) < self._worker_count and (file := self._find_next_file()):
            task = file.next_task
            file.next_task += 1
            timeout = min(self._get_timeout(file) - file.duration, self._timeout or DEFAULT_TIMEOUT)
            if timeout <= 0:
                self._record_error(file, task, create_timeout_error(self._get_timeout(file)))
                continue
            if self._idle_workers:
                worker = self._idle_workers.pop()
            else:
                worker = Worker(_TaskRunner(self._job), _TaskRunner.load_models, allow_fork=True)
            is_open = self._open_files.get(worker) is file and worker.is_alive
            self._running_tasks[worker] = file, task
            self._open_files[worker] = file
            item = None if is_open else file.item
            run_task = partial(
                _TaskRunner.run_task, item=item, task=task, expected_fingerprint=file.fingerprint
            )
            worker.submit(run_task, timeout)

    def _find_next_file(self) -> _FileProgress[Result] | None:
        """Return the earliest file with a pending task. The first is never held up by those after it."""
        max_buffered_count = _MAX_BUFFERED_RESULTS * self._worker_count
        if self._files and self._files[0].has_pending_task:
            return self._files[0] if len(self._files[0].results) < max_buffered_count else None
        if sum(len(file.results) for file in self._files) >= max_buffered_count:
            return None
        if file := next((file for file in self._files if file.has_pending_task), None):
            return file
        if item := next(self._inputs, None):
            self._files.append(_FileProgress(item))
            return self._files[-1]
        return None

    def _collect_result(self, worker: Worker[_TaskRunner[Result]]) -> None:
        file, task = self._running_tasks.pop(worker)
        self._idle_workers.append(worker)
        try:
            output: _TaskOutput[Result] = worker.receive()
        except (InputError, WorkerError) as error:
            file.duration += worker.elapsed_time
            is_expired = error.code == "timeout" and file.duration >= self._get_timeout(file)
            self._record_error(
                file, task, create_timeout_error(self._get_timeout(file)) if is_expired else error
            )
            return
        file.duration += output.duration
        if output.result is None:
            file.page_count, file.fingerprint = output.page_count, output.fingerprint
        else:
            self._record_result(file, task, output.result)

    def _record_error(self, file: _FileProgress[Result], task: int, error: Exception) -> None:
        page = Page(
            file.item.name, task or None, None, None, "error", str(error), fingerprint=file.fingerprint
        )
        self._record_result(file, task, self._job.create_error_result(page))

    def _record_result(self, file: _FileProgress[Result], task: int, result: Result) -> None:
        file.results[task or 1] = result
        if task == 0:
            file.item = replace(file.item, content=None)  # Frees it while the result waits.

    def _get_timeout(self, file: _FileProgress[Result]) -> float:
        return self._timeout or max(DEFAULT_TIMEOUT, DEFAULT_TIMEOUT_PER_PAGE * (file.page_count or 1))
