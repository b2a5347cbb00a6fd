"""Puts cuDNN into the student's toolkit so that it can be taken out again exactly."""

import os
import shutil
from pathlib import Path, PurePosixPath

import msgspec

from wizard.events import CancelToken
from wizard.host import files
from wizard.host.elevation import MayNotAsk
from wizard.i18n import _
from wizard.install import administrator
from wizard.install.administrator import ChangeToolkit
from wizard.install.layout import Layout, libraries_of
from wizard.problems import Problem


class _Journal(msgspec.Struct):
    """On disk after the backups, and before the first change. Paths are from the toolkit's folder."""

    written: dict[str, str]  # with their SHA-256
    replaced: list[str]
    new_folders: list[str]
    finished: bool = False


def path_in_toolkit(layout: Layout, name: str) -> str:
    assert layout.toolkit
    if layout.os == "linux" and name.startswith("lib/"):
        return libraries_of(layout.toolkit, "linux").name + name.removeprefix("lib")
    return name


def belongs(layout: Layout, name: str) -> bool:
    """The rest, such as the licence, stays in our own folder."""
    return bool(layout.toolkit and administrator.CUDNN_FILE.fullmatch(path_in_toolkit(layout, name)))


def needs_administrator(toolkit: Path) -> bool:
    return not all(files.may_write_in(toolkit / name) for name in ("bin", "include", "lib", "lib64", "lib/x64"))


def put_in(layout: Layout, staged: Path, hashes: dict[str, str]) -> bool:
    """False if the files must go into our own folder: permission was refused, or the toolkit has had its turn."""
    assert layout.toolkit
    names = {path_in_toolkit(layout, name): name for name in hashes}
    journal = _read(layout) or _backed_up(layout, {path: hashes[name] for path, name in names.items()})
    # What has changed there since may be the student's work, of which we have no backup.
    if journal.finished or not all(
        _is_ours(layout, journal, path) or _is_as_before(layout, journal, path) for path in journal.written
    ):
        return False
    changes: dict[str, str | None] = {path: str(staged / names[path]) for path in journal.written}
    for name in hashes:
        (staged / name).chmod(0o644)  # whatever the umask, since root may come to own them
    reverse = {path: str(layout.toolkit_backup / path) if path in journal.replaced else None for path in changes}
    try:
        allowed = _carry_out(ChangeToolkit(str(layout.toolkit), changes, reverse=reverse), layout)
    except MayNotAsk:
        allowed = False
    journal.finished = True
    _save(layout, journal)
    return allowed


def put_back(layout: Layout) -> None:
    """A file that the student has replaced since stays, and so does the backup of what it once was."""
    if not ((toolkit := layout.toolkit) and toolkit.is_dir()):
        return  # its drive may come back, so the backups and their list stay, and are reported
    if not (journal := _read(layout)):
        # A backup that was still being made. One that differs from the toolkit's file isn't, and stays.
        backups = (path for path in layout.toolkit_backup.rglob("*") if not files.is_real_folder(path))
        spare = {
            path
            for path in backups
            if path.name.endswith("-draft")
            or _fingerprint(path) == _fingerprint(toolkit / path.relative_to(layout.toolkit_backup))
        }
        files.remove_listed(layout.toolkit_backup, spare)
        return
    changes: dict[str, str | None] = {}
    for path in journal.written:
        has_draft, gone = os.path.lexists(files.draft_of(toolkit / path)), not os.path.lexists(toolkit / path)
        if (
            _is_ours(layout, journal, path)
            or (gone and path in journal.replaced)
            or (has_draft and _is_as_before(layout, journal, path))
        ):
            changes[path] = str(layout.toolkit_backup / path) if path in journal.replaced else None
    # Without its backup, ours is the only cuDNN that their other programs have.
    changes = {path: source for path, source in changes.items() if source is None or os.path.lexists(source)}
    folders = tuple(name for name in journal.new_folders if (toolkit / name).is_dir())
    if not _carry_out(ChangeToolkit(str(toolkit), changes, folders), layout):
        message = _("Putting your own files back into {folder} needs an administrator's permission.")
        raise Problem("permission-refused", message.format(folder=toolkit), _("Try again, and choose Yes."))
    restored = {layout.toolkit_backup / path for path in journal.replaced if _is_as_before(layout, journal, path)}
    files.remove_listed(layout.toolkit_backup, restored)
    files.remove(layout.toolkit_journal)


def _backed_up(layout: Layout, hashes: dict[str, str]) -> _Journal:
    toolkit = layout.toolkit
    assert toolkit
    written = {path: digest for path, digest in hashes.items() if _fingerprint(toolkit / path) != digest}
    replaced = [path for path in written if os.path.lexists(toolkit / path)]
    for path in replaced:
        (backup := layout.toolkit_backup / path).parent.mkdir(parents=True, exist_ok=True)
        files.remove(draft := files.draft_of(backup))
        shutil.copy2(toolkit / path, draft, follow_symlinks=False)
        files.replace(draft, backup)
    parents = {str(parent) for path in written for parent in PurePosixPath(path).parents}
    journal = _Journal(
        written, replaced, sorted((name for name in parents if not (toolkit / name).exists()), reverse=True)
    )
    _save(layout, journal)
    return journal


def _carry_out(errand: ChangeToolkit, layout: Layout) -> bool:
    if (errand.changes or errand.folders_to_remove) and needs_administrator(Path(errand.toolkit)):
        # Not to be cancelled: it would go on copying behind our back.
        return administrator.ask_for(errand, layout, CancelToken())
    errand.carry_out()
    return True


def _is_ours(layout: Layout, journal: _Journal, path: str) -> bool:
    assert layout.toolkit
    return _fingerprint(layout.toolkit / path) == journal.written[path]


def _is_as_before(layout: Layout, journal: _Journal, path: str) -> bool:
    assert layout.toolkit
    before = _fingerprint(layout.toolkit_backup / path) if path in journal.replaced else None
    return _fingerprint(layout.toolkit / path) == before


def _fingerprint(path: Path) -> str | None:
    if path.is_symlink():
        return f"-> {os.readlink(path)}"
    return files.sha256_of(path).hex() if path.is_file() else None


def _read(layout: Layout) -> _Journal | None:
    path = layout.toolkit_journal
    return msgspec.json.decode(path.read_bytes(), type=_Journal) if path.exists() else None


def _save(layout: Layout, journal: _Journal) -> None:
    files.write_atomically(layout.toolkit_journal, msgspec.json.encode(journal))
