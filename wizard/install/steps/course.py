"""What a course adds: its packages, and its notebooks and data."""

import dataclasses
import hashlib
import os
import shutil
from functools import partial
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wizard.catalog.load import load_catalog
from wizard.catalog.lock import LockedFile
from wizard.events import CancelToken
from wizard.fetch import from_bundle
from wizard.fetch.downloads import Downloads
from wizard.host import files
from wizard.i18n import _
from wizard.install.choices import CourseFiles, CoursePackages
from wizard.install.layout import Layout
from wizard.install.steps.base import Context, Fault, Step, StepDropped
from wizard.install.steps.wheels import InstallPackages
from wizard.install.wheel_records import distributions
from wizard.problems import Problem


class AddCoursePackages(Step, frozen=True, tag="add-course-packages"):
    optional = True

    course: CoursePackages
    pins: tuple[str, ...]

    @property
    def key(self) -> str:
        return f"course-packages-{_digest(self.course)}"

    def packages(self) -> tuple[LockedFile, ...]:
        return self.course.locked or ()

    def describe(self, layout: Layout) -> str:
        return _("Add your course's packages: {names}").format(names=", ".join(self.course.wanted))

    def apply(self, context: Context) -> None:
        if self.course.locked is not None:
            self._install(context)
            return
        chosen = self._chosen(context)
        with Downloads(chosen, context.layout.downloads, context.downloads.options, context.job) as downloads:
            whole = dataclasses.replace(context, downloads=downloads, pending=chosen, mark_unpacked=lambda batch: None)
            self._install(whole)

    def undo(self, layout: Layout) -> None:
        """They are removed with the Python that holds them."""

    def faults(self, layout: Layout, cancel: CancelToken) -> list[Fault]:
        if self.course.locked is not None:
            return InstallPackages(self.course.locked, self.pins).faults(layout, cancel)
        present = {each.name for each in distributions(layout.site_packages)}
        names = (canonicalize_name(Requirement(each).name) for each in self.course.wanted)
        return [Fault(_("{name} is missing").format(name=name)) for name in names if name not in present]

    def _install(self, context: Context) -> None:
        """Only once all have arrived, so that a failed download leaves nothing half unpacked."""
        for file in context.pending:
            context.downloads.path(file)
        InstallPackages(tuple(context.pending), self.pins).apply(context)

    def _chosen(self, context: Context) -> list[LockedFile]:
        """Written down, because after an interruption a half unpacked package would look installed."""
        from wizard.fetch.resolver import Unresolvable, Wanted, resolve
        from wizard.fetch.target import Target
        from wizard.install.pip import build_wheel

        layout, options, job = context.layout, context.downloads.options, context.job
        if (note := layout.work / f"{self.key}.json").exists():
            return msgspec.json.decode(note.read_bytes(), type=list[LockedFile])
        present = distributions(layout.site_packages)
        wanted = Wanted(
            self.course.wanted,
            Target(layout.os, layout.python_version, load_catalog().lowest_glibc),
            {each.name: each.version for each in present},
            self.pins,
            partial(build_wheel, layout, folder=options.cache or layout.downloads, options=options, job=job),
            installed_needs={each.name: each.requirements() for each in present},
        )
        try:
            chosen = resolve(wanted, options, job)
        except Unresolvable as problem:
            fix = _("TensorFlow is installed without the course's packages. Tell your teacher.")
            raise StepDropped(problem.id, problem.message, fix) from problem
        layout.work.mkdir(exist_ok=True)
        files.write_atomically(note, msgspec.json.encode(chosen))
        return chosen


class CopyCourseFiles(Step, frozen=True, tag="copy-course-files"):
    optional = True

    files: CourseFiles
    folder: str

    @property
    def key(self) -> str:
        return f"course-files-{_digest([self.folder, self.files.hashes])}"

    def describe(self, layout: Layout) -> str:
        text = _("Copy your course's files to {folder}. Files that are already there stay as they are.")
        return text.format(folder=self.folder)

    def apply(self, context: Context) -> None:
        if not (notebooks := Path(self.folder).parent).exists():
            files.make_private_folder(notebooks)
        origin, damaged, bundle = Path(self.files.source), [], context.downloads.options.bundle
        if bundle and not origin.exists():  # the stick has another letter today
            origin = bundle / from_bundle.COURSE_FILES
        for name, sha256 in self.files.hashes.items():
            context.job.cancel.check()
            source, target = origin / name, Path(self.folder, name)
            if os.path.lexists(target):
                context.job.log(f" = {target}")
                continue
            if not source.is_file():
                message = _("{file} is missing").format(file=source)
                raise Problem(
                    "course-file-gone", message, _("Plug in the stick or connect to the share, then try again.")
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                shutil.copyfile(source, files.draft_of(target))
                if files.sha256_of(files.draft_of(target), context.job.cancel.check).hex() != sha256:
                    damaged.append(from_bundle.damaged(source).message)
                    continue
                files.replace(files.draft_of(target), target)
            finally:
                files.remove(files.draft_of(target))
            context.job.log(f" + {target}")
        if damaged:
            raise StepDropped("course-file-damaged", damaged[0], _("TensorFlow is installed. Tell your teacher."))

    def undo(self, layout: Layout) -> None:
        """They stay, like every notebook."""
        for name in self.files.hashes:
            files.remove(files.draft_of(Path(self.folder, name)))

    def faults(self, layout: Layout, cancel: CancelToken) -> list[Fault]:
        """They are the student's to change."""
        return []


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]
