"""Turns a checkup into a plan of steps, with a receipt like any installation's. Changes nothing."""

import os
import uuid
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from msgspec.structs import replace

from wizard import APP_NAME, __version__
from wizard.advice.versions import keras_of
from wizard.catalog.load import load_catalog
from wizard.catalog.model import minor
from wizard.doctor import diagnosis
from wizard.doctor.checkup import Checkup
from wizard.doctor.examination import Examination, Home, look_at_libraries
from wizard.doctor.library_changes import Supplies, compiler_folder, supplies_for
from wizard.doctor.package_changes import BeyondMending, Changes, changes_for
from wizard.events import Job, StepStarted
from wizard.fetch.options import DownloadOptions
from wizard.host import files, registry
from wizard.i18n import _, sentences
from wizard.install import folders, runner
from wizard.install.conveniences import kernel_folder
from wizard.install.layout import Environment, Layout, installation_id
from wizard.install.plan import Plan, files_to_fetch, receipt_bytes, refuse_service_account
from wizard.install.receipt import Entry, Installation, Receipt
from wizard.install.steps import AnyStep
from wizard.install.steps.cuda import UnpackCuda, UnpackCudnn
from wizard.install.steps.editors import AddKernel
from wizard.install.steps.mending import AddMendingHook, ReplacePackages
from wizard.install.steps.uninstaller import RegisterUninstaller
from wizard.install.steps.windows_variables import ClearVariable
from wizard.problems import Blocked
from wizard.units import size_text

# The checks are written for this TensorFlow and later ones.
_OLDEST = (2, 5)
_HIDING = "CUDA_VISIBLE_DEVICES"


@dataclass(frozen=True)
class Mending:
    plan: Plan
    warnings: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        text = _("The plan for {python}. All of it can be undone:")
        return text.format(python=self.plan.installation.layout.python)

    @property
    def download_text(self) -> str:
        return _("It downloads {size}.").format(size=size_text(size)) if (size := self.plan.download_bytes) else ""


def plan_mending(checkup: Checkup, options: DownloadOptions, job: Job, folder: Path | None = None) -> Mending:
    """For a checkup with problems. Raises BeyondMending where only a fresh installation helps."""
    seen, earlier = checkup.seen, checkup.earlier_fix
    refuse_service_account()
    if earlier:
        runner.refuse_half_removed(earlier)
        if earlier.receipt.status == "unfinished":
            return Mending(Plan(earlier, options, receipt_bytes(earlier.root)))
    home, ids = _home_to_mend(checkup), {finding.id for finding in checkup.problems}
    job.emit(StepStarted(1, 1, _("Look for versions that fit your TensorFlow")))

    new = _new_tensorflow(checkup, job)
    version = new or (seen.tensorflow.version.base_version if seen.tensorflow else "")
    if minor(version) < _OLDEST:
        raise BeyondMending(
            _("The wizard mends TensorFlow 2.5 and later, and this is {version}.").format(version=version)
        )
    wanted = [] if new else [str(each.needed) for each in diagnosis.vital_mismatches(seen)]
    wanted += ["ipykernel"] if "jupyter-wrong-kernel" in ids and "ipykernel" not in seen.packages else []
    changes = changes_for(seen, home, wanted, new_tensorflow=new, options=options, job=job)
    on_gpu = bool(seen.card and seen.needs and not any(diagnosis.driver_findings(seen)))
    supplies = supplies_for(seen, options, job) if on_gpu else Supplies()
    clearing = _clearing() if "cuda-visible-devices" in ids else []

    left = [
        each
        for each in checkup.problems
        if each.remedy != "install" and not (clearing and each.id == "cuda-visible-devices")
    ]
    advice = [_("{name}: {value}").format(name=each.title, value=each.fix) for each in left]
    changes_something = changes.coming or changes.drops_user_site or supplies.cuda or clearing
    if not (changes_something or ids & {"jupyter-wrong-kernel", "dll-search-path"}):
        if left:
            raise Blocked("fix-by-hand", _("The wizard can't do this for you."), advice[0])
        raise BeyondMending(
            _("The wizard knows no way to mend this: {problem}.").format(problem=checkup.problems[0].title)
        )

    receipt = _receipt(seen, home, version, changes, supplies, on_gpu)
    kernel = "jupyter-wrong-kernel" in ids
    problems = []
    for root in (
        [earlier.root] if earlier else [folders.absolute(folder)] if folder else folders.candidate_folders("fix")
    ):
        installation = Installation(root, receipt)
        steps = [*_steps(seen, installation, changes, supplies, earlier, kernel=kernel), *clearing]
        installation.receipt = _with_steps(receipt, steps, earlier)
        try:
            _check_folder(installation, is_new=not earlier)
        except Blocked as problem:
            problems.append(problem)
            continue
        warnings = [*changes.warnings, *_keras_warning(seen, version), *_sharing_warning(seen, home)]
        warnings += [_("This is left for you to do. {advice}").format(advice=each) for each in advice]
        return Mending(Plan(installation, options, receipt_bytes(root)), tuple(warnings))
    raise next((problem for problem in problems if problem.id == "disk-full"), problems[0])


def _home_to_mend(checkup: Checkup) -> Home:
    seen = checkup.seen
    if seen.python.kind == "wizard":
        message = _("The wizard made this installation itself.")
        raise Blocked("made-by-the-wizard", message, _("Repair the installation, then try again."))
    if not (seen.interpreter and seen.interpreter.is_usual_build):
        raise BeyondMending(
            _("The wizard knows no way to mend this: {problem}.").format(problem=checkup.problems[0].title)
        )
    home = seen.home
    if not home:
        assert seen.tensorflow
        reason = _("Its TensorFlow lies in {folder}, which belongs to another Python.")
        raise BeyondMending(reason.format(folder=seen.tensorflow.metadata.parent))
    managed = seen.interpreter.managed and home == seen.interpreter.homes[0]
    site = Path(home.site_packages)
    if managed or not (site.is_dir() and files.may_write_in(site) and files.may_write_in(site.parent)):
        raise BeyondMending(_("{folder} belongs to the system, or to an administrator.").format(folder=site))
    return home


def _new_tensorflow(checkup: Checkup, job: Job) -> str | None:
    """None if the one that is there can stay."""
    seen = checkup.seen
    if not (obstacle := next(diagnosis.build_findings(seen), None)):
        return None
    if not seen.card:
        raise BeyondMending(_("The wizard knows no way to mend this: {problem}.").format(problem=obstacle.title))
    if not (release := diagnosis.fitting_release(seen)):
        raise BeyondMending(sentences(_("No TensorFlow in this Python can use your card."), f"({obstacle.evidence})"))
    if release == seen.release and seen.tensorflow:
        return seen.tensorflow.version.base_version
    look_at_libraries(seen, release, job, with_tensorflow=False)
    return release.tensorflow


def _clearing() -> list[AnyStep]:
    was = registry.user_variable(_HIDING)
    return [ClearVariable(_HIDING, was)] if was and registry.system_variable(_HIDING) is None else []


def _receipt(
    seen: Examination, home: Home, version: str, changes: Changes, supplies: Supplies, on_gpu: bool
) -> Receipt:
    keras = {name: str(each.version) for name, each in seen.packages.items()} | {
        f.name: f.version for f in changes.coming
    }
    names = seen.needs.names if on_gpu and seen.needs else ()
    return Receipt(
        format=3,
        wizard=__version__,
        created=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        stack="mended",
        route="native" if on_gpu else "cpu",
        os=seen.system,
        python=seen.target.python.rpartition(".")[0],
        tensorflow=version,
        keras=keras.get("keras", version),
        cuda=supplies.cuda_version,
        cudnn=supplies.cudnn_version,
        libraries=tuple(name for name in names if seen.libraries[name].path or name in supplies.preloaded),
        mended=Environment(str(seen.python.path), *home, seen.on_path),
        entries=[],
    )


def _steps(
    seen: Examination,
    installation: Installation,
    changes: Changes,
    supplies: Supplies,
    earlier: Installation | None,
    *,
    kernel: bool,
) -> list[AnyStep]:
    layout, name = installation.layout, seen.python.prefix.name
    steps: list[AnyStep] = []
    if seen.system == "windows" and not earlier:
        size = sum(file.unpacked_size for file in (*supplies.cuda, *supplies.cudnn))
        title = _("Fix of “{name}”").format(name=name)
        steps.append(RegisterUninstaller(installation_id(layout.root), f"{title} - {APP_NAME}", size))
    # The long downloads come first, so that giving up on them leaves the environment untouched.
    steps += [kind(each) for kind, each in ((UnpackCudnn, supplies.cudnn), (UnpackCuda, supplies.cuda)) if each]
    if changes.coming:
        steps.append(ReplacePackages(f"tf-gpu-wizard-backup-{uuid.uuid4().hex[:8]}", changes.going, changes.coming))
    if supplies.preloaded or supplies.cuda or changes.drops_user_site:
        steps.append(_hook(layout, supplies, changes, earlier.step(AddMendingHook) if earlier else None))
    if kernel:
        steps.append(AddKernel(str(kernel_folder(layout)), 3, f"{installation.title} ({name})"))
    return steps


def _hook(layout: Layout, supplies: Supplies, changes: Changes, before: AddMendingHook | None) -> AddMendingHook:
    """What an earlier fix's hook loads looks sound only because of that hook."""
    kept = [path for path in before.libraries if os.path.exists(path)] if before else []
    by_name = {os.path.basename(path): path for path in (*kept, *supplies.paths(layout))}
    libraries = sorted(by_name.values(), key=lambda path: "cudnn" in os.path.basename(path))
    cuda = (before and before.cuda) or compiler_folder(layout, supplies)
    return AddMendingHook(cuda, tuple(libraries), not changes.drops_user_site and (not before or before.keep_user_site))


def _with_steps(receipt: Receipt, steps: list[AnyStep], earlier: Installation | None) -> Receipt:
    """A second fix joins the first, so that they are undone together and in the right order."""
    if not earlier:
        return replace(receipt, entries=[*map(Entry, steps)])
    before = {type(entry.step) for entry in earlier.receipt.entries}
    renewed = {type(step) for step in steps if isinstance(step, AddMendingHook | AddKernel)} & before
    # As started, since their files are there already and must go if this fix is given up.
    entries = [Entry(step, "started" if type(step) in renewed else "planned") for step in steps]
    kept = [entry for entry in earlier.receipt.entries if type(entry.step) not in renewed]
    if earlier.layout.site_packages != Installation(earlier.root, receipt).layout.site_packages:
        raise Blocked("folder-in-use", _("An earlier fix of this Python is in the way."), _("Undo it first."))
    return replace(receipt, entries=[*kept, *entries], was_finished=True)


def _check_folder(installation: Installation, *, is_new: bool) -> None:
    coming, receipt = files_to_fetch(installation.receipt), installation.receipt
    if is_new and receipt_bytes(installation.root) is not None:
        message = _("{folder} already holds other files, and the wizard leaves those alone.")
        raise Blocked("folder-not-empty", message.format(folder=installation.root), _("Choose an empty or new folder."))
    lock = replace(load_catalog().engine, longest_path=110)
    folders.check_folder(installation.root, receipt.os, lock, sum(file.size + file.unpacked_size for file in coming))


def _sharing_warning(seen: Examination, home: Home) -> list[str]:
    assert seen.interpreter
    warning = _(
        "Its TensorFlow lies in {folder}, which your other Pythons {version} use too. The fix reaches them all."
    )
    version = seen.target.python.rpartition(".")[0]
    return [warning.format(folder=home.site_packages, version=version)] if home != seen.interpreter.homes[0] else []


def _keras_warning(seen: Examination, version: str) -> list[str]:
    before = keras_of(seen.tensorflow.version.base_version) if seen.tensorflow else keras_of(version)
    warning = _("This changes Keras {old} to Keras {new}. Code and saved models don't always cross that line.")
    return [warning.format(old=before, new=keras_of(version))] if before != keras_of(version) else []
