"""Uploaded files, which are stored temporarily for preview and then ingested on a background thread."""

import logging
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Literal

from flask import abort, current_app
from werkzeug.datastructures import FileStorage

from ... import errors, notices, progress
from ...cells import to_single_line
from ...errors import SenticGraphError
from ...opinions.ingest.files import IngestedFile
from ...opinions.ingest.segments import READING_STEP

State = Literal["waiting", "running", "done", "cancelled"]


_MAX_IDLE_UPLOADS = 8
_MAX_FILE_NAME_BYTES = 200
_FIELD_ADVICE: dict[type, str] = {
    errors.DateOrderError: "Say which under “03/04/05 means”",
    errors.AmbiguousHeaderError: "Say which under “The first row is”",
    errors.StaffValuesError: "Name those that mean staff under “Staff values”",
    errors.IdCollisionError: "Change “Name of the source” to keep both, or tick “Replace” to take their place",
    errors.WorkerKilledError: "Add the file again to continue",
    notices.UnreadColumnsNotice: "To read one, tick it under “Text”",
    notices.StaffRowsNotice: "To read them too, choose None under “Speaker”",
    notices.PossibleSpeakerNotice: "To leave out the staff’s rows, choose it under “Speaker”",
    notices.PlaceholderNotice: "If people wrote it, tick “Keep placeholders”",
    notices.DamagedTextNotice: "If the file has another encoding, name it under “Encoding”",
    notices.JoinedSourceNotice: "To keep a file apart, fill in “Name of the source”",
    notices.SeparateSourceNotice: "To add a file to a source, fill in “Name of the source”",
}
"""Advice that names a form field, replacing the command-line option in each error or notice type."""


class _CancelledError(Exception):
    pass


class Upload(progress.Listener):
    def __init__(self, file: FileStorage) -> None:
        self.id = secrets.token_urlsafe(12)
        self.name = file.filename or "upload"
        self._directory = tempfile.TemporaryDirectory(prefix="senticgraph-")
        self.path = Path(self._directory.name, _get_safe_file_name(self.name))
        file.save(self.path)
        self.state: State = "waiting"
        self.error: Exception | None = None
        self.result: IngestedFile | None = None
        self.status_text, self.completed_count = "", 0
        self.total: int | None = None
        self.stored_count = 0
        """The number of analysed documents. They are stored even if the ingest is cancelled or fails."""
        self.is_cancelling = False
        self._has_started = False
        self._thread: threading.Thread | None = None
        self._state_lock = threading.Lock()

    def start(self, ingest: Callable[[], IngestedFile]) -> None:
        with self._state_lock:
            if self.state == "waiting":
                self.state, self.error, self.status_text, self.total = (
                    "running",
                    None,
                    "Checking the file",
                    None,
                )
                self._thread = threading.Thread(
                    target=self._run_ingest, args=[ingest, current_app.logger], daemon=True
                )
                self._thread.start()

    def cancel(self) -> None:
        """Request cancellation. A running ingest stops after its current batch; a pending one stores nothing."""
        with self._state_lock:
            self.is_cancelling = True
            if self.state == "waiting":
                self._finish_upload("cancelled")

    def wait_for_ingest(self) -> None:
        """Block until the ingest thread ends, unless it is waiting for the store lock and has nothing to commit."""
        if self._thread and self._has_started:
            self._thread.join()

    @contextmanager
    def step(self, description: str, total: int | None, unit: str) -> Iterator[progress.Advance]:
        def advance_progress(count: int) -> None:
            self.completed_count += count
            self.stored_count += count if description == READING_STEP else 0
            self._raise_if_cancelled()

        self._has_started = True
        if self.stored_count:  # The analysed documents are being written, which must not be interrupted.
            yield lambda count: None
            return
        self._raise_if_cancelled()
        self.status_text, self.completed_count, self.total = description, 0, total
        yield advance_progress

    def note(self, message: str) -> None:
        if not self._has_started:
            self._raise_if_cancelled()
        self.status_text = format_for_page(message)

    def _raise_if_cancelled(self) -> None:
        if self.is_cancelling:
            raise _CancelledError

    def _run_ingest(self, ingest: Callable[[], IngestedFile], logger: logging.Logger) -> None:
        try:
            with progress.listening(self):
                self.result = ingest()
            self._finish_upload("done")
        except _CancelledError:
            self._finish_upload("cancelled")
        except Exception as error:
            if not isinstance(error, SenticGraphError):
                logger.exception("The ingest failed")
            # Keep the file, so that the user can retry with other columns.
            self.is_cancelling = self._has_started = False
            # The traceback's frames would keep a snapshot on disk.
            self.error, self.state = error.with_traceback(None), "waiting"

    def _finish_upload(self, state: State) -> None:
        self._directory.cleanup()
        self.state = state


class Uploads:
    """The uploads of one server, keyed by id."""

    def __init__(self) -> None:
        self._uploads_by_id: dict[str, Upload] = {}

    def add(self, file: FileStorage) -> Upload:
        idle_uploads = [upload for upload in list(self._uploads_by_id.values()) if upload.state != "running"]
        for old_upload in idle_uploads[: 1 - _MAX_IDLE_UPLOADS]:
            self._uploads_by_id.pop(old_upload.id, old_upload).cancel()
        new_upload = Upload(file)
        self._uploads_by_id[new_upload.id] = new_upload
        return new_upload

    def get(self, upload_id: str) -> Upload:
        return self._uploads_by_id.get(upload_id) or abort(404, "That upload is gone: choose the file again.")

    def list_running(self) -> list[Upload]:
        return [upload for upload in list(self._uploads_by_id.values()) if upload.state == "running"]

    def cancel_all(self) -> None:
        """Cancel all uploads before the server exits, and wait until their analysed documents are stored."""
        uploads = list(self._uploads_by_id.values())
        for upload in uploads:
            upload.cancel()
        for upload in uploads:
            upload.wait_for_ingest()


def format_for_page(message: str | Exception) -> str:
    if isinstance(message, errors.OptionAdviceMixin | notices.Notice):
        text = f"{message.problem}. {_FIELD_ADVICE[type(message)]}"
    else:
        text = str(message)
    return text[:1].upper() + text[1:]


def _get_safe_file_name(name: str) -> str:
    """Sanitise `name`, keeping the stem, which names the source, and the suffixes, which select the reader."""
    base_name = to_single_line(PureWindowsPath(name).name).lstrip(".")
    return base_name.encode()[-_MAX_FILE_NAME_BYTES:].decode(errors="ignore") or "upload"
