"""Makes a bundle: all that a course needs, for either system, in one folder."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec

from wizard import __version__
from wizard.advice.recommendation import Recommendation, Wishes
from wizard.advice.rules import recommend
from wizard.advice.versions import short
from wizard.catalog.load import load_catalog
from wizard.catalog.lock import LockedFile
from wizard.catalog.model import System
from wizard.classroom import handouts
from wizard.classroom.bundle import COURSE_FILES, FORMAT, MANIFEST, BundledStack, Manifest, open_bundle
from wizard.classroom.course import Course
from wizard.classroom.lesson import Lesson
from wizard.events import Job, StepStarted
from wizard.fetch.downloads import Downloads
from wizard.fetch.from_bundle import PACKAGES
from wizard.fetch.options import DownloadOptions
from wizard.fetch.partial import matches
from wizard.fetch.resolver import Wanted, resolve
from wizard.fetch.target import Target
from wizard.host import files, power
from wizard.host.own_exe import own_exe
from wizard.i18n import _
from wizard.install.disk_problems import explained_disk_errors
from wizard.install.layout import UNINSTALLER_NAME, Layout
from wizard.install.pip import build_wheel
from wizard.install.steps.base import Context
from wizard.install.steps.python import InstallPython
from wizard.install.steps.wheels import InstallPackages
from wizard.machine.model import Gpu, Machine
from wizard.problems import BadInput, Blocked
from wizard.units import size_text

NOTICE = "NVIDIA-TERMS.txt"
HERE: System = "windows" if os.name == "nt" else "linux"
_USUAL_CARD = "8.6"


@dataclass(frozen=True)
class Packing:
    folder: Path
    lesson: Lesson
    choices: tuple[Recommendation, ...]  # each thing that a student may come to install

    @property
    def files(self) -> list[LockedFile]:
        return list(
            dict.fromkeys(file for each in self.choices if each.lock for file in (*each.lock.files, *each.extras))
        )

    @property
    def needs_licences(self) -> bool:
        return any(each.lock and each.lock.nvidia for each in self.choices)

    def lines(self) -> list[str]:
        """What it is for."""
        lines = (f"{_system_of(each).title()}: {each.headline()}" for each in self.choices)
        size = _("It takes {size}, and more for the course's own packages and files.")
        return [*dict.fromkeys(lines), size.format(size=size_text(sum(file.size for file in self.files)))]


def terms_text() -> str:
    return _(
        "This bundle holds NVIDIA's CUDA and cuDNN. NVIDIA's terms govern passing it on, and they don't allow every "
        "file to be redistributed. Read them, or ask your school, before you hand it out."
    )


def done_text(folder: Path) -> str:
    if (folder / UNINSTALLER_NAME).exists():
        return _("The bundle is in {folder}. Students double-click the wizard there.").format(folder=folder)
    return _("The bundle is in {folder}. Put the wizard there too, or name the folder with --bundle.").format(
        folder=folder
    )


def plan_packing(folder: Path, lesson: Lesson | None, own: Wishes, machines: Sequence[Machine]) -> Packing:
    """The first machine settles the version, unless the course has."""
    lesson, catalog = lesson or Lesson(Course()), load_catalog()
    wishes = lesson.course.wishes(own)
    if wishes.route == "docker":
        message = _("A bundle can't serve Docker, which fetches its own base image.")
        raise BadInput("bundle-no-docker", message, _("Choose another route."))
    first = recommend(machines[0], wishes, catalog)
    if not first.stack:
        raise Blocked(first.blockers[0].id, first.blockers[0].message)
    wishes = replace(wishes, tensorflow=first.stack.tensorflow)
    # The processor too, for a card that turns out not to work.
    routes = [wishes] if wishes.route else [wishes, replace(wishes, route="cpu")]
    advised = (recommend(machine, each, catalog) for machine in machines for each in routes)
    choices = {(each.stack.id, each.route): each for each in advised if each.stack and each.lock}
    course = msgspec.structs.replace(lesson.course, tensorflow=wishes.tensorflow, route=wishes.route, keras=None)
    return Packing(files.absolute(folder), replace(lesson, course=course), tuple(choices.values()))


def every_machine(system: System) -> list[Machine]:
    """One for each generation of cards, with a driver that is new enough."""
    capabilities = dict.fromkeys((_USUAL_CARD, *(each.capability for each in load_catalog().generations)))
    bare = Machine(format=1, os=system, arch="x86_64", avx=True, driver="999.99", gpus=())
    return [msgspec.structs.replace(bare, gpus=(Gpu("NVIDIA", each, 8192),)) for each in capabilities]


def pack(packing: Packing, options: DownloadOptions, job: Job) -> Manifest:
    """Run again, it continues, or adds another system. The course's packages stay as they were first locked."""
    folder, course, course_file = packing.folder, packing.lesson.course, packing.lesson.file
    earlier = _earlier_manifest(folder, course)
    hashes = handouts.hashes_of(course, course_file.parent, job.cancel, folder / COURSE_FILES) if course_file else {}
    with explained_disk_errors(folder), power.awake():
        _check_room(packing.files, folder)
        (folder / PACKAGES).mkdir(parents=True, exist_ok=True)
        # Passwords stay with the teacher, and a bundle needs no source.
        stored = msgspec.structs.replace(course, index_url=None, conda_channel=None)
        manifest = earlier or _saved(folder, Manifest(FORMAT, __version__, stored, {}, finished=False))
        job.emit(StepStarted(1, 3, _("Choose the versions of the course's packages")))
        stacks = _with_course_packages(packing, manifest, options, job)
        job.emit(StepStarted(2, 3, _("Download everything, and check it")))
        theirs = [file for each in packing.choices if each.stack for file in stacks[each.stack.id].packages]
        _download(list(dict.fromkeys([*packing.files, *theirs])), folder, options, job)
        job.emit(StepStarted(3, 3, _("Copy the course's files and the wizard")))
        for name in hashes:
            assert course_file
            _copy(course_file.parent / name, folder / COURSE_FILES / name)
        if (exe := own_exe()) and exe.parent != folder:
            _copy(exe, folder / UNINSTALLER_NAME)
        if packing.needs_licences:
            links = load_catalog().links
            (folder / NOTICE).write_text(
                f"{terms_text()}\n\n{links.cuda_licence}\n{links.cudnn_licence}\n", "utf-8-sig"
            )
        if earlier and earlier.course.route != stored.route and earlier.finished:
            stored = msgspec.structs.replace(stored, route=None)
        return _saved(folder, Manifest(FORMAT, __version__, stored, stacks, hashes))


def _earlier_manifest(folder: Path, course: Course) -> Manifest | None:
    if not (folder / MANIFEST).exists():
        # A stick may hold anything else, but these would be mixed with ours.
        taken = [folder / name for name in (PACKAGES, COURSE_FILES) if any((folder / name).glob("*"))]
        if taken or folder.is_file():
            message = _("{folder} already holds other files, and the wizard leaves those alone.")
            raise Blocked(
                "folder-not-empty",
                message.format(folder=next(iter(taken), folder)),
                _("Choose an empty or new folder."),
            )
        return None
    earlier = open_bundle(folder, even_unfinished=True).manifest
    other_version = short(earlier.course.tensorflow or "") != short(course.tensorflow or "")
    if other_version and (earlier.finished or any((folder / PACKAGES).glob("*"))):
        message = _("{folder} already holds a bundle for TensorFlow {version}.")
        raise Blocked(
            "folder-in-use",
            message.format(folder=folder, version=earlier.course.tensorflow),
            _("Choose an empty or new folder."),
        )
    return earlier


def _with_course_packages(
    packing: Packing, earlier: Manifest, options: DownloadOptions, job: Job
) -> dict[str, BundledStack]:
    catalog, wanted, folder = load_catalog(), packing.lesson.course.packages, packing.folder / PACKAGES
    stacks = dict(earlier.stacks) if earlier.course.packages == wanted else {}
    if dropped := set(earlier.stacks) - set(stacks) - {each.stack.id for each in packing.choices if each.stack}:
        message = _("The course's packages have changed, and the bundle also serves {stacks}.")
        fix = _("Name every system with --system, or choose a new folder.")
        raise Blocked("bundle-other-course", message.format(stacks=", ".join(sorted(dropped))), fix)
    with _builder(folder, options, job) as build:
        for stack in {each.stack.id: each.stack for each in packing.choices if each.stack}.values():
            lock, before = catalog.locks[stack.id], stacks.get(stack.id)
            routes = {each.route for each in packing.choices if each.stack == stack and each.route}
            is_same = before and before.lock == lock.fingerprint
            # A wheel that was built here can't be downloaded again.
            if before and is_same and all(matches(folder / f.file, f, job.cancel) for f in before.packages):
                chosen, routes = before.packages, routes | set(before.routes)
            else:
                installed = {file.name: file.version for file in (*lock.wheels, *lock.nvidia)}
                target = Target(stack.os, stack.python, catalog.lowest_glibc)
                request = Wanted(wanted, target, installed, lock.pins, build, max(lock.wheels, key=lambda f: f.size))
                chosen = tuple(resolve(request, options, job)) if wanted else ()
            stacks[stack.id] = BundledStack(lock.fingerprint, tuple(sorted(routes)), chosen)
    return stacks


@contextmanager
def _builder(into: Path, options: DownloadOptions, job: Job) -> Iterator[Callable[[str], Path | None]]:
    """For a package that has no wheel. The exe has no pip, so the first such brings a Python for the while."""

    @cache
    def python() -> Layout:
        catalog = load_catalog()
        stack = next(each for each in catalog.stacks if each.os == HERE)
        lock = catalog.locks[stack.id]
        layout = Layout(
            Path(cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))), HERE, stack.python
        )
        steps = InstallPython(lock.conda), InstallPackages(tuple(file for file in lock.wheels if file.name == "pip"))
        with Downloads([file for step in steps for file in step.files], layout.downloads, options, job) as downloads:
            for step in steps:
                step.apply(Context(layout, job, downloads, list(step.files), lambda batch: None, lambda folder: None))
        return layout

    with ExitStack() as cleanup:
        yield cache(lambda requirement: build_wheel(python(), requirement, into, options, job))


def _download(wanted: list[LockedFile], folder: Path, options: DownloadOptions, job: Job) -> None:
    packages = folder / PACKAGES
    if options.cache:
        wanted = [file for file in wanted if not matches(packages / file.file, file, job.cancel)]
    with Downloads(wanted, packages, options, job) as downloads:
        for file in wanted:
            if (path := downloads.path(file)).parent != packages:
                _copy(path, packages / file.file)


def _check_room(wanted: list[LockedFile], folder: Path) -> None:
    needed = sum(file.size for file in wanted if not (folder / PACKAGES / file.file).exists())
    if (free := files.free_bytes(folder)) < needed:
        message = _("The drive of {folder} needs {more} more free space ({needed} in all).")
        text = message.format(folder=folder, more=size_text(needed - free), needed=size_text(needed))
        raise Blocked("disk-full", text, _("Make room, or choose another drive."))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, files.draft_of(target))
    files.replace(files.draft_of(target), target)


def _saved(folder: Path, manifest: Manifest) -> Manifest:
    files.write_atomically(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1))
    return manifest


def _system_of(advice: Recommendation) -> str:
    return advice.machine.os if advice.machine else ""
