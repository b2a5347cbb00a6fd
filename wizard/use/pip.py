"""Has the installation's own pip resolve and fetch wheels. It installs nothing."""

import json
from pathlib import Path

from packaging.utils import canonicalize_name

from wizard.events import Job
from wizard.fetch.options import DownloadOptions
from wizard.fetch.ranking import Ranking
from wizard.fetch.sources import Source
from wizard.i18n import _
from wizard.install.pip import PipFailed as PipFailed
from wizard.install.pip import run_pip
from wizard.install.receipt import Installation
from wizard.install.steps.wheels import InstallPackages
from wizard.problems import Problem


def fetch_wheels(installation: Installation, wanted: list[str], options: DownloadOptions, job: Job) -> list[Path]:
    """Those that must be installed to have `wanted` under the pins. They lie in the work folder."""
    work = installation.layout.work
    report, wheels = work / "report.json", work / "wheels"
    wheels.mkdir(parents=True)
    for source in _sources(installation, options, job):
        try:
            run_pip(installation.layout, source, job, "install", "--dry-run", "--report", str(report), *wanted)
            found = (each["metadata"] for each in json.loads(report.read_bytes())["install"])
            if exact := [f"{canonicalize_name(each['name'])}=={each['version']}" for each in found]:
                run_pip(installation.layout, source, job, "wheel", "--no-deps", "--wheel-dir", str(wheels), *exact)
            return sorted(wheels.glob("*.whl"))
        except PipFailed as failure:
            if not failure.is_the_networks:
                raise
    message = _("The package index can't be reached.")
    raise Problem("download-failed", message, _("Check the internet connection or change the source, then try again."))


def _sources(installation: Installation, options: DownloadOptions, job: Job) -> list[Source]:
    ranking = Ranking.for_options("index", options)
    if ranking.measure_at_once and (packages := installation.step(InstallPackages)):
        ranking.call_in_reserve(max(packages.files, key=lambda file: file.size), job)
    return [*ranking.sources, *ranking.reserve]
