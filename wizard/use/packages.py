"""Adds packages under the pins, and takes them out again unless they and TensorFlow are then seen to work."""

import os
import re
from contextlib import suppress
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from wizard.catalog.load import load_catalog
from wizard.events import Job, StepStarted
from wizard.fetch.options import DownloadOptions
from wizard.fetch.user_settings import users_own_source
from wizard.host import files, processes
from wizard.i18n import _
from wizard.install import replacement, runner
from wizard.install.guests.protocol import Request
from wizard.install.layout import Layout
from wizard.install.receipt import Installation
from wizard.install.steps.settings_files import PinPackages
from wizard.install.wheel_placement import WheelContents, wheel_contents, write_wheel
from wizard.install.wheel_records import Distribution, distributions
from wizard.problems import Blocked, Problem
from wizard.use import refusals
from wizard.use.pip import PipFailed, fetch_wheels
from wizard.verify.run import first_fault_on_the_processor

_NOT_MEANT_FOR_IMPORT = re.compile(r"_.*|tests?|docs?|examples?|benchmarks?|scripts?|tools|build|setup")


def add_packages(root: Path, typed: str, options: DownloadOptions, job: Job) -> dict[str, str]:
    """Returns the version that each of the wanted packages now has."""
    wanted = refusals.read_requirements(typed, load_catalog())
    options.check()
    with runner.working_on(root, while_running=True) as installation:
        installation.check_own()
        layout = installation.layout
        with job.logged_to(layout.logs / "packages.log") as job:
            if guest := installation.guest:
                # The guest can't see the user's pip settings.
                index = options.index_url or (users_own_source("index") if options.mirror == "auto" else None)
                return guest.ask(
                    "add", Request(mirror=options.mirror, index_url=index, packages=typed), job, dict[str, str]
                )
            try:
                files.remove(layout.work)
                job.emit(StepStarted(1, 4, _("Find and download versions that fit your TensorFlow")))
                wheels = _fetch(installation, wanted, options, job)
                job.emit(StepStarted(2, 4, _("Install them")))
                _unpack(installation, wheels, job)
                job.emit(StepStarted(3, 4, _("Import them")))
                added = [each for each in distributions(layout.site_packages) if each.name in {r.name for r in wanted}]
                _import(layout, added, job)
                job.emit(StepStarted(4, 4, _("Check that TensorFlow still works")))
                if fault := first_fault_on_the_processor(installation, job):
                    raise _taken_out(_("TensorFlow failed its check afterwards: {reason}").format(reason=fault))
                replacement.keep(layout)
            finally:
                with suppress(PermissionError):
                    files.remove(layout.work)
                replacement.roll_back(layout)
    return {each.name: each.version for each in added}


def added_text(added: dict[str, str]) -> str:
    names = ", ".join(f"{name} {version}" for name, version in added.items())
    return _("Added {names}. TensorFlow still works.").format(names=names)


def _fetch(installation: Installation, wanted: list[Requirement], options: DownloadOptions, job: Job) -> list[Path]:
    step = installation.step(PinPackages)
    pins = step.pins if step else ()
    refusals.refuse_rivals(wanted, pins, installation.receipt)
    try:
        return fetch_wheels(installation, [str(each) for each in wanted], options, job)
    except PipFailed as failure:
        raise refusals.explain_pip_failure(failure.output, wanted, pins, installation.receipt) from None


def _unpack(installation: Installation, wheels: list[Path], job: Job) -> None:
    layout = installation.layout
    contents = {wheel: _contents(installation, wheel) for wheel in wheels}
    names = {parse_wheel_filename(wheel.name)[0] for wheel in wheels}
    older = [each for each in distributions(layout.site_packages) if each.name in names]
    going = [
        *(str(path) for each in older for path in each.files() if layout.env in path.parents),
        *(str(path) for each in older for path in each.folder.rglob("*")),
    ]
    going = [path for path in going if not files.is_real_folder(Path(path))]
    coming = [path for each in contents.values() for path in each.paths()]
    if going or any(map(os.path.lexists, coming)):
        runner.refuse_while_running(layout)  # new files alone disturb no open notebook
    replacement.begin(layout, [*going, *coming])
    for wheel, each in contents.items():
        write_wheel(wheel, each, job.cancel)
        job.log(f" + {wheel.name}")


def _contents(installation: Installation, wheel: Path) -> WheelContents:
    layout, name = installation.layout, parse_wheel_filename(wheel.name)[0]
    # No lock states its size, so the limit is the room that there is.
    contents = wheel_contents(name, files.free_bytes(layout.root), wheel, layout)
    # The pins can't name every rebuild of TensorFlow.
    guarded = tuple(str(layout.site_packages / own) + os.sep for own in ("tensorflow", "keras") if own != name)
    if any(path.startswith(guarded) for path in contents.paths()):
        raise refusals.overwrites(name, installation.receipt)
    longest = max(map(len, contents.paths()))
    if not files.allows_path_length(longest):
        message = _("{name} has files whose paths would be too long for Windows ({found} characters).")
        fix = _("Add another installation in a shorter folder, such as C:\\tf, and add the package there.")
        raise Blocked("package-path-too-long", message.format(name=name, found=longest), fix)
    return contents


def _import(layout: Layout, added: list[Distribution], job: Job) -> None:
    lines: list[str] = []

    def note(line: str) -> None:
        lines.append(line)
        job.log(line)

    # Beside TensorFlow, since that is how they will be used: their libraries can clash with its own.
    modules = [module for each in added for module in _modules(each, layout)]
    program = "".join(f"print('import {name}'); import {name}\n" for name in ("tensorflow", *modules))
    env = processes.user_environment() | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"}
    if code := processes.run([layout.python, "-c", program], note, job.cancel, env=env, cwd=layout.work):
        last = next((line for line in reversed(lines) if line.startswith("import ")), "import")
        reason = lines[-1] if code == 1 and lines else processes.exit_text(code)
        raise _taken_out(_("“{statement}” failed afterwards: {reason}").format(statement=last, reason=reason))


def _modules(distribution: Distribution, layout: Layout) -> list[str]:
    site = layout.site_packages
    code = (path for path in distribution.files() if path.suffix in (".py", ".pyd", ".so") and site in path.parents)
    names = {path.relative_to(site).parts[0].partition(".")[0] for path in code}
    if (own := distribution.name.replace("-", "_")) in names:
        return [own]
    return sorted(name for name in names if name.isidentifier() and not _NOT_MEANT_FOR_IMPORT.fullmatch(name))


def _taken_out(message: str) -> Problem:
    fix = _("It was taken out again. Try an older version of it, or repair the installation if nothing can be added.")
    return Problem("package-broken", message, fix)
