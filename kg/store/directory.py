"""The on-disk store: its settings, its snapshots and the exclusive writer lock."""

import contextlib
import fcntl
import json
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from .. import progress
from ..cache import get_or_build_entry
from ..errors import InputError, StoreError
from ..vocab import Iri, Minter, compute_digest, to_term
from . import snapshots
from .database import clone_database
from .inputs import Inputs
from .snapshots import Lease, Snapshot
from .unfinished import Unfinished
from .writer import Writer

FORMAT = 3
_SETTINGS, _SNAPSHOTS, _WORK, _LOCK = "store.json", "snapshots", "work", "writer.lock"

Seed = Callable[[Path | None], Path]
"""Returns the closed database that a new store copies, given a SenticNet release or None for the default."""
Migrate = Callable[[Writer, Minter], None]
"""Migrates a database of any format to `FORMAT` and commits. It is idempotent."""


class Store:
    def __init__(self, path: Path, seed: Seed | None = None, migrate: Migrate | None = None) -> None:
        """Configure the store at `path`. Creating it requires `seed`; opening an old format requires `migrate`."""
        self.path = path
        self._seed, self._migrate = seed, migrate
        self.inputs = Inputs(path)
        self.unfinished = Unfinished(path)
        self._snapshot: Snapshot | None = None

    def exists(self) -> bool:
        return (self.path / _SETTINGS).exists()

    @property
    def minter(self) -> Minter:
        """The IRI minter for this store's base IRI. Access migrates an old store first."""
        version, minter = self._read_settings()
        if version < FORMAT:
            self._upgrade_format()
        return minter

    def acquire_lease(self) -> Lease:
        """Return a lease on the latest snapshot without opening it."""
        _ = self.minter
        while True:
            # A writer may replace it between the listing and the lock.
            with contextlib.suppress(FileNotFoundError):
                return Lease(snapshots.find_latest_snapshot(self.path / _SNAPSHOTS))

    def get_snapshot(self) -> Snapshot:
        """Return the latest snapshot, which stays open between calls until a writer commits."""
        lease = self.acquire_lease()
        snapshot = self._snapshot
        if snapshot is None or snapshot.path != lease.path:
            snapshot = self._snapshot = Snapshot(lease.path)
        return snapshot

    def get_revision(self) -> str:
        """Return the name of the newest snapshot, and release the open one if it is older."""
        path = self.acquire_lease().path
        snapshot = self._snapshot
        if snapshot is not None and snapshot.path != path:
            self._snapshot = None
        return path.name

    def close(self) -> None:
        self._snapshot = None

    def create(self, *, senticnet: Path | None = None, base_iri: str | None = None) -> None:
        if self._seed is None:
            raise StoreError(f"There is no store in {self.path}")
        base = _validate_base_iri(base_iri) if base_iri else None
        self._check_path_available()
        seed_database = self._seed(senticnet)

        def copy_database(directory: Path) -> str | None:
            clone_database(seed_database, directory)
            return base

        self.create_from(copy_database)

    def create_from(
        self, build: Callable[[Path], str | None], secret: str | None = None, *, may_be_old: bool = False
    ) -> None:
        """Create the store from the closed database that `build` writes into a directory.

        `build` returns the base IRI of the database, or None to generate one.
        """
        self._check_path_available()
        with self._acquire_writer_lock() as work_directory:
            self._check_path_available()
            base = build(work_directory / "database") or f"urn:senticgraph:{secrets.token_hex(6)}:"
            for path in (work_directory / "database", *(work_directory / "database").iterdir()):
                snapshots.sync_path(path)
            (self.path / _SNAPSHOTS).mkdir(exist_ok=True)
            snapshots.publish_snapshot(work_directory / "database", self.path / _SNAPSHOTS)
            minter = Minter(base, secret or compute_digest(_get_user_secret(), base))
            self._write_settings(work_directory, 1 if may_be_old else FORMAT, minter)
            snapshots.sync_path(self.path.parent)

    @contextlib.contextmanager
    def open_writer(self) -> Iterator[Writer]:
        """Acquire the writer lock and yield a writer, creating the store if needed.

        Uncommitted changes are discarded.
        """
        if not self.exists():
            try:
                self.create()
            except StoreError:
                if not self.exists():
                    raise
        _ = self.minter
        with self._acquire_writer_lock() as work_directory:
            writer = Writer(self.path / _SNAPSHOTS, work_directory)
            try:
                yield writer
            finally:
                writer.close()
                self.close()

    def copy_to(self, target: Path) -> None:
        lease, minter = self.acquire_lease(), self.minter

        def copy_database(directory: Path) -> str:
            clone_database(lease.path, directory)
            return minter.base

        Store(target).create_from(copy_database, minter.secret)
        self.inputs.copy_to(target)
        self.unfinished.copy_to(target)

    def _read_settings(self) -> tuple[int, Minter]:
        if not self.exists():
            raise StoreError(
                f"There is no store in {self.path}: run `senticgraph ingest FILE`, or pass --store"
            )
        try:
            settings = json.loads((self.path / _SETTINGS).read_bytes())
            version, minter = int(settings["format"]), Minter(settings["base_iri"], settings["secret"])
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(f"{self.path / _SETTINGS} is damaged; restore it from a backup") from error
        if version > FORMAT:
            raise StoreError(
                f"The store in {self.path} has format {version}, newer than this version's ({FORMAT}): "
                "upgrade senticgraph"
            )
        return version, minter

    def _write_settings(self, work_directory: Path, version: int, minter: Minter) -> None:
        settings = {"format": version, "base_iri": minter.base, "secret": minter.secret}
        (work_directory / _SETTINGS).touch(0o600)
        (work_directory / _SETTINGS).write_text(json.dumps(settings, indent=2), encoding="utf-8")
        snapshots.sync_path(work_directory / _SETTINGS)
        # The settings hold the secret for author IRIs, and the snapshots hold author names.
        self.path.chmod(0o700)
        (work_directory / _SETTINGS).rename(self.path / _SETTINGS)
        snapshots.sync_path(self.path)

    def _upgrade_format(self) -> None:
        """Migrate the store to `FORMAT` in one commit. If writing the settings then fails, a retry only writes them."""
        if self._migrate is None:
            raise StoreError(f"The store in {self.path} has an old format: open it with OpinionGraph first")
        with self._acquire_writer_lock() as work_directory:
            version, minter = self._read_settings()
            if version < FORMAT:
                with contextlib.closing(Writer(self.path / _SNAPSHOTS, work_directory)) as writer:
                    self.inputs.record_names(row["name"] for row in writer.select_rows("store/sources"))
                    self._migrate(writer, minter)
                self._write_settings(work_directory, FORMAT, minter)

    def _check_path_available(self) -> None:
        if self.exists():
            raise StoreError(f"There is already a store in {self.path}")
        # A lock file identifies the leftovers of an interrupted creation.
        if self.path.is_file() or (any(self.path.glob("*")) and not (self.path / _LOCK).exists()):
            raise StoreError(f"{self.path} holds other files: name a new or empty folder for the store")

    @contextlib.contextmanager
    def _acquire_writer_lock(self) -> Iterator[Path]:
        """Hold the writer lock, and yield an empty work directory."""
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        with (self.path / _LOCK).open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                progress.note(f"Waiting for another process to finish writing to {self.path}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            work_directory = self.path / _WORK
            shutil.rmtree(work_directory, ignore_errors=True)
            work_directory.mkdir(exist_ok=True)
            try:
                yield work_directory
            finally:
                shutil.rmtree(work_directory, ignore_errors=True)


def _validate_base_iri(iri: str) -> str:
    try:
        to_term(Iri(iri))
    except ValueError as error:
        raise InputError(f"{iri!r} is not a valid base IRI: {error}") from error
    return iri if re.search(r"[/#:]$", iri) else iri + "/"


def _get_user_secret() -> str:
    """Return the secret for author IRIs. It is per user, so stores with one base IRI mint the same author IRIs."""

    def write_key(directory: Path) -> None:
        directory.chmod(0o700)
        (directory / "key").write_text(secrets.token_hex())

    return (get_or_build_entry("secret", write_key) / "key").read_text()
