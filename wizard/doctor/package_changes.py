"""Which packages of a student's environment must change. As few as will do."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from wizard.catalog.load import load_catalog
from wizard.catalog.lock import LockedFile
from wizard.doctor import packages
from wizard.doctor.examination import Examination, Home, is_same
from wizard.doctor.packages import TENSORFLOWS, Package
from wizard.events import Job
from wizard.fetch.options import DownloadOptions
from wizard.fetch.resolver import Unresolvable, Wanted, resolve
from wizard.i18n import _
from wizard.install.steps.mending import OldPackage
from wizard.install.wheel_records import files_of_package
from wizard.problems import Blocked


class BeyondMending(Blocked):
    def __init__(self, reason: str) -> None:
        super().__init__("beyond-mending", reason, _("Install afresh instead. That leaves this set-up as it is."))


@dataclass(frozen=True)
class Changes:
    going: tuple[OldPackage, ...] = ()
    coming: tuple[LockedFile, ...] = ()
    drops_user_site: bool = False
    warnings: tuple[str, ...] = ()


def changes_for(
    seen: Examination, home: Home, wanted: list[str], *, new_tensorflow: str | None, options: DownloadOptions, job: Job
) -> Changes:
    """`wanted` are requirements that aren't met now."""
    if not (wanted or new_tensorflow):
        return Changes()
    assert seen.interpreter
    path = [Path(entry) for entry in seen.interpreter.path]
    changes = _changes(seen, home, seen.packages, wanted, new_tensorflow, options, job)
    shadow = _in_front(changes, seen.packages, path, home)
    users = [each.site_packages for each in seen.interpreter.homes[1:]]
    if shadow and any(is_same(site, shadow.metadata.parent) for site in users):
        # Other Pythons use that folder too, so it stays as it is, and this one stops looking there.
        path = [entry for entry in path if not is_same(entry, shadow.metadata.parent)]
        present = packages.packages_on(path, seen.target)
        if seen.tensorflow and not new_tensorflow:
            limits = packages.limits_of(seen.tensorflow, present, load_catalog())
            wanted = [
                *wanted,
                *(str(limit) for name, limit in limits.items() if present.get(name) != seen.packages.get(name)),
            ]
        changes = _changes(seen, home, present, wanted, new_tensorflow, options, job)
        lost = sorted(set(seen.packages) - set(present) - {file.name for file in changes.coming})
        warning = _("This Python will no longer see the packages in {folder}: {names}.")
        warnings = [warning.format(folder=shadow.metadata.parent, names=", ".join(lost))] if lost else []
        changes = replace(changes, drops_user_site=True, warnings=(*changes.warnings, *warnings))
        shadow = _in_front(changes, present, path, home)
    if shadow:
        reason = _("{name} comes from {folder}, ahead of this Python's own packages. Take that folder off PYTHONPATH.")
        raise BeyondMending(reason.format(name=shadow.name, folder=shadow.metadata.parent))
    return changes


def _changes(
    seen: Examination,
    home: Home,
    present: Mapping[str, Package],
    wanted: list[str],
    new_tensorflow: str | None,
    options: DownloadOptions,
    job: Job,
) -> Changes:
    catalog, rivals = load_catalog(), TENSORFLOWS if new_tensorflow else ()
    installed = {name: str(each.version) for name, each in present.items() if name not in rivals}
    if new_tensorflow:
        wanted = [f"tensorflow=={new_tensorflow}", *wanted]
        pins = [*map(str, packages.known_pins(new_tensorflow, catalog))]
    else:
        assert seen.tensorflow
        limits = packages.limits_of(seen.tensorflow, present, catalog)
        tolerated = {each.needed.name for each in packages.mismatches(limits, present)}
        pins = [*(str(limit) for name, limit in limits.items() if name not in tolerated), *wanted]
    request = Wanted(
        wanted, seen.target, installed, pins, sample=max(catalog.engine.wheels, key=lambda file: file.size)
    )
    try:
        coming = resolve(request, options, job)
    except Unresolvable as problem:
        raise BeyondMending(problem.message) from problem
    # Such as an OpenCV that insists on NumPy 2: an earlier release of it comes along, if there is one.
    if upset := _upset(present, coming, rivals):
        earlier = [f"{each.name}<{each.version}" for each in upset]
        held = [*pins, *(f"{file.name}=={file.version}" for file in coming)]
        with suppress(Unresolvable):
            coming = resolve(replace(request, requirements=[*wanted, *earlier], pins=held), options, job)
    warning = _("{name} {version} asks for other versions than TensorFlow does, and may stop working.")
    warnings = [warning.format(name=each.name, version=each.version) for each in _upset(present, coming, rivals)]
    names = {*rivals, *(file.name for file in coming)}
    names |= {"keras-nightly"} if "keras" in names else set()
    return Changes(_going(names, home, seen), tuple(coming), warnings=tuple(warnings))


def _going(names: set[str], home: Home, seen: Examination) -> tuple[OldPackage, ...]:
    own = packages.packages_on([Path(home.site_packages)], seen.target)
    going = [own[name] for name in sorted(names) if name in own]
    for each in going:
        if not files_of_package(each.metadata, Path(home.prefix)):
            reason = _("{name} was installed without a list of its files, so it can't be taken out safely.")
            raise BeyondMending(reason.format(name=each.name))
    return tuple(OldPackage(each.name, str(each.version), each.metadata.name) for each in going)


def _upset(present: Mapping[str, Package], coming: list[LockedFile], rivals: tuple[str, ...]) -> list[Package]:
    """Those whose requirements are met now, and would no longer be."""
    new = {file.name: Version(file.version) for file in coming}
    return [
        package
        for package in present.values()
        if package.name not in (*new, *rivals)
        and any(
            each.name in new
            and each.name in present
            and each.specifier.contains(present[each.name].version, True)
            and not each.specifier.contains(new[each.name], True)
            for each in package.requirements
        )
    ]


def _in_front(changes: Changes, present: Mapping[str, Package], path: list[Path], home: Home) -> Package | None:
    """One that would hide its replacement."""
    position = next((index for index, entry in enumerate(path) if is_same(entry, home.site_packages)), len(path))
    replaced = (present[file.name] for file in changes.coming if file.name in present)
    return next((each for each in replaced if each.metadata.parent in path[:position]), None)
