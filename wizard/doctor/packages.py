"""The packages that a Python would import, and which of them its TensorFlow can't live with."""

import importlib.metadata
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wizard.catalog.model import Catalog, minor
from wizard.fetch.target import Target

# Each of these unpacks into the folder `tensorflow`.
TENSORFLOWS = ("tensorflow", "tensorflow-gpu", "tensorflow-intel", "tensorflow-cpu", "tf-nightly", "tf-nightly-cpu")


@dataclass(frozen=True)
class Package:
    name: str
    version: Version
    metadata: Path
    requirements: tuple[Requirement, ...]


@dataclass(frozen=True)
class Mismatch:
    needed: Requirement
    found: Package | None

    @property
    def is_too_new(self) -> bool:
        limits = (each for each in self.needed.specifier if each.operator in ("<", "<=", "==", "~="))
        return any(
            self.found and self.found.version not in each and self.found.version >= Version(each.version.rstrip(".*"))
            for each in limits
        )


def packages_on(path: Iterable[Path], target: Target) -> dict[str, Package]:
    """The first of each name, as with importing."""
    found: dict[str, Package] = {}
    for folder in path:
        for package in packages_in(folder, target):
            found.setdefault(package.name, package)
    return found


def packages_in(folder: Path, target: Target) -> list[Package]:
    """The latest installed first: where conda and pip have both been at work, an older record may be left."""
    found = []
    for metadata in (*folder.glob("*.dist-info"), *folder.glob("*.egg-info")):
        with suppress(OSError, ValueError, TypeError, KeyError):
            if not metadata.name.startswith("~"):  # what an interrupted pip leaves
                found.append((metadata.stat().st_mtime, _read(metadata, target)))
    return [package for _time, package in sorted(found, key=lambda each: (each[0], each[1].version), reverse=True)]


def tensorflow_among(packages: Mapping[str, Package]) -> Package | None:
    return next((packages[name] for name in TENSORFLOWS if name in packages), None)


def lacks_cuda(packages: Mapping[str, Package], site: Path) -> bool:
    """By the files, since one of these packages overwrites another without a word."""
    with suppress(OSError):
        text = (site / "tensorflow/python/platform/build_info.py").read_text(errors="replace")
        if found := re.search(r"is_cuda_build\W+(True|False)", text):
            return found[1] == "False"
    return any(name.endswith(("-cpu", "-intel")) for name in TENSORFLOWS if name in packages)


def limits_of(tensorflow: Package, packages: Mapping[str, Package], catalog: Catalog) -> dict[str, Requirement]:
    """What it asks for, and what later releases of those packages turned out to break."""
    real = packages.get("tensorflow-intel", tensorflow)
    limits = {each.name: each for each in real.requirements if each.name not in TENSORFLOWS}
    for pin in known_pins(tensorflow.version.base_version, catalog):
        if pin.name in limits:
            limits[pin.name] = Requirement(f"{pin.name}{limits[pin.name].specifier & pin.specifier}")
    return limits


def known_pins(version: str, catalog: Catalog) -> list[Requirement]:
    stack = next((each for each in catalog.stacks if minor(each.tensorflow) == minor(version)), None)
    known = stack or catalog.release("linux", version)
    return [*map(Requirement, known.pins)] if known else []


def mismatches(limits: Mapping[str, Requirement], packages: Mapping[str, Package]) -> list[Mismatch]:
    pairs = (Mismatch(limit, packages.get(name)) for name, limit in limits.items())
    return [each for each in pairs if not (each.found and each.needed.specifier.contains(each.found.version, True))]


def _read(metadata: Path, target: Target) -> Package:
    distribution, requirements = importlib.metadata.PathDistribution(metadata), []
    for text in distribution.requires or ():
        with suppress(ValueError):
            if target.needs(requirement := Requirement(text)):
                requirements.append(Requirement(f"{canonicalize_name(requirement.name)}{requirement.specifier}"))
    fields = distribution.metadata
    if not ("Name" in fields and "Version" in fields):
        raise ValueError(metadata)
    return Package(canonicalize_name(fields["Name"]), Version(fields["Version"]), metadata, tuple(requirements))
