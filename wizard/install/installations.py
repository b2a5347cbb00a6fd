"""Remembers where this user's installations are: one small file each, so that writers never collide."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
import platformdirs

from wizard.host import files
from wizard.install.layout import RECEIPT_NAME
from wizard.install.layout import installation_id as installation_id
from wizard.install.receipt import Installation
from wizard.problems import Blocked, Problem


@dataclass(frozen=True)
class Unreadable:
    root: Path
    problem: Problem


class _Note(msgspec.Struct):
    dir: str
    created_folders: int


def data_folder() -> Path:
    return platformdirs.user_data_path("TFGPUWizard", appauthor=False)


def known_installations(also: Path | None = None) -> list[Installation | Unreadable]:
    """Those on a drive that is unplugged are left out, not forgotten."""
    found: list[Installation | Unreadable] = []
    roots = {Path(note.dir) for note in map(_read, _notes().glob("*.json")) if note}
    for root in sorted(roots | {also} if also else roots):
        if os.path.isfile(root / RECEIPT_NAME):
            found.append(installation_or_problem(root))
    return found


def installation_or_problem(root: Path) -> Installation | Unreadable:
    try:
        return Installation.at(root)
    except Blocked as problem:
        return Unreadable(root, problem)


def remember(root: Path) -> None:
    """Call it before creating the folder: the note counts the folders that don't exist yet."""
    missing = len(root.relative_to(files.nearest_existing(root)).parts)
    if missing or not _read(_note(root)):
        _notes().mkdir(parents=True, exist_ok=True)
        files.write_atomically(_note(root), msgspec.json.encode(_Note(str(root), missing)))


def is_remembered(root: Path) -> bool:
    return _note(root).exists() or files.draft_of(_note(root)).exists()


def created_folders(root: Path) -> list[Path]:
    """Those that the wizard made for this installation, from its own upwards."""
    note = _read(_note(root))
    return [root, *root.parents][: max(0, note.created_folders) if note else 1]


def forget(root: Path) -> None:
    files.remove(files.draft_of(_note(root)))
    files.remove(_note(root))
    files.remove_if_empty(_notes())
    files.remove_if_empty(data_folder())


def _read(path: Path) -> _Note | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Note)
    except (OSError, msgspec.DecodeError):
        return None


def _notes() -> Path:
    return data_folder() / "installations"


def _note(root: Path) -> Path:
    return _notes() / f"{installation_id(root)}.json"
