"""The notebooks and data files that a course names."""

import glob
import re
import zlib
from pathlib import Path

from wizard.classroom.course import Course
from wizard.events import CancelToken
from wizard.host import files
from wizard.i18n import _
from wizard.problems import BadInput

# What Windows can't hold in a name.
_UNPORTABLE = re.compile(
    r'[<>:"\\|?*\x00-\x1f\udc80-\udcff]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^$', re.IGNORECASE
)
_LITTER = (".ipynb_checkpoints", "__pycache__", ".git", ".DS_Store", "Thumbs.db")


def hashes_of(course: Course, folder: Path, cancel: CancelToken, leave_out: Path | None = None) -> dict[str, str]:
    """By path under the course file's folder."""
    found: dict[str, Path] = {}
    for name in course.files:
        named = (
            [folder / name]
            if (folder / name).exists()
            else [folder / each for each in glob.glob(name, root_dir=folder)]
        )
        if not named:
            message = _("The course names {file}, which isn't there.").format(file=folder / name)
            raise BadInput("course-file-missing", message, _("Keep the course file together with its notebooks."))
        for path in (each for top in named for each in (top, *sorted(top.rglob("*"))) if each.is_file()):
            inner = path.relative_to(folder)
            if not set(inner.parts) & set(_LITTER) and leave_out not in path.parents:
                found[inner.as_posix()] = path
    for name, path in found.items():
        if folder not in files.absolute(path).parents:
            message = _("{file} isn't inside the course file's folder.").format(file=files.absolute(path))
            raise BadInput("course-bad-file", message, _("Put it there, and name it from there."))
        if not is_portable(name):
            message = _("Windows can't hold a file called {file}.").format(file=name)
            raise BadInput("course-bad-file", message, _("Rename it."))
    try:
        return {name: files.sha256_of(path, cancel.check).hex() for name, path in found.items()}
    except OSError as error:
        message = _("{file} can't be read: {reason}.").format(file=error.filename, reason=error.strerror)
        raise BadInput("file-unreadable", message) from error


def is_portable(name: str) -> bool:
    """Such a name also can't lead out of its folder."""
    return not any(map(_UNPORTABLE.search, name.split("/")))


def folder_name(course: Course) -> str:
    """ASCII, since TensorFlow for Windows can't save a model under any other path."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", course.name or "").strip("-")[:40]
    name = name if is_portable(name) else "course"
    # Or two courses with Chinese names would share a folder.
    return name if (course.name or "").isascii() else f"{name}-{zlib.crc32(ascii(course.name).encode()) % 10_000:04}"
