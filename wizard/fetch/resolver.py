"""Chooses the wheels that no lock lists: a course's own packages, and those that mend a student's environment."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import resolvelib
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from wizard.catalog.lock import LockedFile
from wizard.events import Job
from wizard.fetch.options import DownloadOptions
from wizard.fetch.remote_wheel import WheelFacts, facts_of_wheel
from wizard.fetch.target import Target
from wizard.fetch.web import new_session
from wizard.fetch.wheel_index import Offer, WheelIndex
from wizard.host import files
from wizard.i18n import _
from wizard.problems import Blocked


@dataclass(frozen=True)
class Wanted:
    requirements: Sequence[str]
    target: Target
    # By canonical name. What is installed stays, where it will do.
    installed: Mapping[str, str] = field(default_factory=dict)
    pins: Sequence[str] = ()
    # Makes a wheel of "name==version" from its source code, or fails with None.
    build: Callable[[str], Path | None] | None = None
    # A file to measure the mirrors with.
    sample: LockedFile | None = None
    # What the installed packages ask for. One whose needs would no longer be met is replaced too.
    installed_needs: Mapping[str, Sequence[Requirement]] = field(default_factory=dict)

    def met_needs(self, name: str) -> list[Requirement]:
        """Those of an installed package that hold now."""
        needs = (each for each in self.installed_needs.get(name, ()) if self.target.needs(each))
        return [Requirement(f"{each.name}{each.specifier}") for each in needs if _is_met(each, self.installed)]

    def upset_by(self, changes: Mapping[str, str]) -> list[str]:
        after = {**self.installed, **changes}
        staying = (name for name in self.installed if name not in changes)
        return [name for name in staying if not all(_is_met(each, after) for each in self.met_needs(name))]


class Unresolvable(Blocked):
    pass


def resolve(wanted: Wanted, options: DownloadOptions, job: Job) -> list[LockedFile]:
    """The wheels to add to what is installed, or to put in its place."""
    with new_session() as session:
        index = WheelIndex(wanted.target, options, session, job)
        if wanted.sample:
            index.use_fastest_source(wanted.sample)
        provider, roots = _Provider(wanted, index), list(wanted.requirements)
        while True:
            chosen = _solve(provider, roots)
            if not (upset := wanted.upset_by({each.name: str(each.version) for each in chosen})):
                return sorted(map(provider.locked, chosen), key=lambda file: file.name)
            roots += upset


def _solve(provider: "_Provider", roots: list[str]) -> list["_Candidate"]:
    resolver = resolvelib.Resolver(provider, resolvelib.BaseReporter())
    try:
        solved = resolver.resolve(map(Requirement, roots), max_rounds=5000)
    except resolvelib.ResolutionImpossible as error:
        raise provider.refusal([cause.requirement for cause in error.causes]) from None
    except resolvelib.ResolutionTooDeep:
        raise provider.refusal([]) from None
    return [each for each in solved.mapping.values() if not each.extras and not provider.is_installed(each)]


def _is_met(requirement: Requirement, versions: Mapping[str, str]) -> bool:
    with suppress(ValueError, KeyError):
        return requirement.specifier.contains(Version(versions[canonicalize_name(requirement.name)]), prereleases=True)
    return False


@dataclass(frozen=True)
class _Candidate:
    name: str
    version: Version
    extras: frozenset[str]


class _Provider(resolvelib.AbstractProvider[Requirement, _Candidate, str]):
    def __init__(self, wanted: Wanted, index: WheelIndex) -> None:
        self._wanted, self._index = wanted, index
        self._pins: dict[str, SpecifierSet] = {}
        for pin in map(Requirement, wanted.pins):
            name = canonicalize_name(pin.name)
            self._pins[name] = pin.specifier & self._pins.get(name, "")
        self._installed: dict[str, Version] = {}
        for project, version in wanted.installed.items():
            with suppress(ValueError):
                self._installed[project] = Version(version)
        self._built: dict[Offer, Path | None] = {}

    def identify(self, requirement_or_candidate: Requirement | _Candidate) -> str:
        """With extras, a package is a thing of its own that needs the plain one."""
        name, extras = canonicalize_name(requirement_or_candidate.name), sorted(requirement_or_candidate.extras)
        return f"{name}[{','.join(extras)}]" if extras else name

    def get_preference(self, identifier: str, *others: Any, **named: Any) -> Any:
        """What is installed comes last, so that it isn't settled on before its users have spoken."""
        return identifier in self._installed, identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Requirement]],
        incompatibilities: Mapping[str, Iterator[_Candidate]],
    ) -> Callable[[], Iterator[_Candidate]]:
        asked, name = list(requirements[identifier]), identifier.partition("[")[0]
        allowed = self._pins.get(name, SpecifierSet())
        for requirement in asked:
            allowed &= requirement.specifier
        extras = frozenset(asked[0].extras if asked else ())
        barred = {candidate.version for candidate in incompatibilities[identifier]}
        return lambda: (_Candidate(name, version, extras) for version in self._versions(name, allowed, barred))

    def is_satisfied_by(self, requirement: Requirement, candidate: _Candidate) -> bool:
        return requirement.specifier.contains(candidate.version, prereleases=True)

    def get_dependencies(self, candidate: _Candidate) -> list[Requirement]:
        if self.is_installed(candidate) and not candidate.extras:
            return self._wanted.met_needs(candidate.name)
        offer, needs = self._offer(candidate), self._wanted.target.needs
        declared = facts.requirements if offer and (facts := self._facts(offer)) else ()
        if not candidate.extras:
            return [each for each in declared if needs(each)]
        extra = (each for each in declared if not needs(each) and any(needs(each, name) for name in candidate.extras))
        return [Requirement(f"{candidate.name}=={candidate.version}"), *extra]

    def is_installed(self, candidate: _Candidate) -> bool:
        return self._installed.get(candidate.name) == candidate.version

    def locked(self, candidate: _Candidate) -> LockedFile:
        offer = self._offer(candidate)
        assert offer
        if not (path := self._built.get(offer)):
            return self._index.locked(offer)
        facts, sha256 = self._facts(offer), files.sha256_of(path).hex()
        assert facts
        return LockedFile(offer.name, str(offer.version), path.name, facts.size, facts.unpacked_size, sha256)

    def refusal(self, unmet: list[Requirement]) -> Unresolvable:
        target = self._wanted.target
        for requirement in unmet:
            name = canonicalize_name(requirement.name)
            if not any(self._versions(name, requirement.specifier, set())):
                message = _("There is no {name} for Python {python} on {system}.").format(
                    name=f"{name}{requirement.specifier}", python=target.python, system=target.os.title()
                )
                return Unresolvable("package-not-found", message, _("Check the spelling and the version number."))
        clashing = sorted({f"{each.name}{each.specifier}" for each in unmet})[:3] or self._wanted.requirements
        message = _("{names} can't be installed beside this TensorFlow.").format(names=", ".join(clashing))
        fix = _("Leave out the version number, so that the wizard picks one that fits, or try an older one.")
        return Unresolvable("package-breaks-pins", message, fix)

    def _versions(self, name: str, allowed: SpecifierSet, barred: set[Version]) -> Iterator[Version]:
        """Lazily, since each costs requests."""
        installed = self._installed.get(name)
        if installed and installed not in barred and allowed.contains(installed, prereleases=True):
            yield installed
        offers = {offer.version: offer for offer in self._index.offers(name)}
        exact = any(each.operator == "==" for each in allowed)
        fitting = [offers[version] for version in allowed.filter(offers) if exact or not offers[version].withdrawn]
        for offer in [offer for offer in fitting if offer.url] or fitting[:1]:
            facts = offer.version not in (installed, *barred) and self._facts(offer)
            if facts and facts.pythons.contains(self._wanted.target.full_python):
                yield offer.version

    def _offer(self, candidate: _Candidate) -> Offer | None:
        return next((each for each in self._index.offers(candidate.name) if each.version == candidate.version), None)

    def _facts(self, offer: Offer) -> WheelFacts | None:
        if offer.url:
            return self._index.facts(offer)
        if offer not in self._built:
            made = self._wanted.build and self._wanted.build(f"{offer.name}=={offer.version}")
            self._built[offer] = made if made and self._wanted.target.rank(made.name) is not None else None
        if not (path := self._built[offer]):
            return None
        with path.open("rb") as file:
            return facts_of_wheel(file)
