"""What installed wheels say about themselves in their .dist-info folders."""

import base64
import csv
import hashlib
import importlib.metadata
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wizard.events import CancelToken
from wizard.host import files


@dataclass(frozen=True)
class Distribution:
    name: str
    version: str
    folder: Path

    def files(self) -> dict[Path, str]:
        """Each with its recorded hash, which may be empty. No files if the record is missing or unreadable."""
        try:
            with (self.folder / "RECORD").open(encoding="utf-8", newline="") as record:
                rows = filter(None, csv.reader(record))
                return {
                    Path(os.path.normpath(self.folder.parent / name)): digest.rstrip("=")
                    for name, digest, _size in rows
                }
        except (OSError, ValueError, csv.Error):
            return {}

    def first_damaged_file(self, right: set[tuple[Path, str]], cancel: CancelToken) -> Path | None:
        """`right` holds each file with every hash that it may have."""
        recorded = self.files()
        if self.folder / "RECORD" not in recorded:
            return self.folder / "RECORD"
        for path, digest in recorded.items():
            cancel.check()
            if digest.startswith("sha256=") and path.suffix != ".pyc" and (path, _digest_of(path)) not in right:
                return path
        return None

    def remove(self, env: Path) -> None:
        """Only inside the environment, whatever the record says. Empty folders go too, or they would import."""
        recorded = [path for path in self.files() if env in path.parents and self.folder not in path.parents]
        for path in recorded:
            if not files.is_real_folder(path):
                files.remove(path)
        for folder in sorted(
            {parent for path in recorded for parent in path.parents if env in parent.parents}, reverse=True
        ):
            files.remove(folder / "__pycache__")
            files.remove_if_empty(folder)
        files.remove(self.folder)

    def requirements(self) -> list[Requirement]:
        found = []
        for text in importlib.metadata.PathDistribution(self.folder).requires or ():
            with suppress(ValueError):  # from before there were rules for them
                found.append(Requirement(text))
        return found

    def breaks(self, pins: tuple[str, ...]) -> bool:
        own = (pin for pin in map(Requirement, pins) if pin.name == self.name)
        return any(not pin.specifier.contains(self.version, prereleases=True) for pin in own)


def distributions(site_packages: Path) -> list[Distribution]:
    parts = ((folder, *folder.stem.rpartition("-")) for folder in sorted(site_packages.glob("*.dist-info")))
    return [Distribution(canonicalize_name(name), version, folder) for folder, name, _dash, version in parts]


def files_of_package(metadata: Path, prefix: Path) -> list[Path]:
    """By pip's record and conda's, within the prefix. Empty if neither lists it."""
    listed = set(Distribution("", "", metadata).files())
    if not listed:
        inside = metadata.relative_to(prefix).as_posix().lower()
        for record in (prefix / "conda-meta").glob("*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):
                names = [name.replace("\\", "/") for name in json.loads(record.read_bytes())["files"]]
                if any(f"{name.lower()}/".startswith(f"{inside}/") for name in names):
                    listed = {prefix / name for name in names}
    return sorted(path for path in listed if prefix in path.parents and not files.is_real_folder(path))


def record_digest(data: bytes) -> str:
    return _spelled(hashlib.sha256(data).digest())


def _spelled(sha256: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(sha256).decode().rstrip("=")


def _digest_of(path: Path) -> str | None:
    try:
        return _spelled(files.sha256_of(path))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
