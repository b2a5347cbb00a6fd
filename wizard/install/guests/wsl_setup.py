"""Turns WSL on, and has the wizard come back after the restart."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import psutil

from wizard import CONTINUE_IN_WINDOW
from wizard.advice import hosts
from wizard.fetch.options import DownloadOptions, mirrors, without_passwords
from wizard.host import files, registry
from wizard.i18n import _, language
from wizard.install import administrator
from wizard.install.guests.wsl_guest import wsl_problem
from wizard.install.layout import Layout, installation_id
from wizard.install.steps.base import Context
from wizard.machine.hosts import query_wsl
from wizard.problems import Problem, RestartNeeded

Need = Literal["install", "update"]

_NEEDS: dict[str, Need] = {"absent": "install", "wsl-off": "install", "outdated": "update", "wsl-outdated": "update"}
# Windows 10 can need one restart for its features and another for WSL itself.
_MOST_RESTARTS = 2
_LONGEST_RUN_ONCE = 260
_ADDRESSES = ("index_url", "conda_channel", "ubuntu_mirror")


class _Note(msgspec.Struct):
    need: Need | None = None  # by wsl.exe's own word, whatever the registry says
    restarts: int = 0
    booted: float = 0  # when Windows had started, the last time that a restart was asked for
    mirror: str | None = None
    bundle: str | None = None
    addresses: dict[str, str] = {}  # those without a password


@contextmanager
def wsl_turned_on(context: Context) -> Iterator[None]:
    _turn_on(context)
    try:
        yield
    except Problem as problem:
        # Permission is asked for on the next try, once this problem has said why.
        if problem.id in _NEEDS:
            _save(context.layout, msgspec.structs.replace(_read(context.layout), need=_NEEDS[problem.id]))
        raise


def stay_away(layout: Layout) -> None:
    registry.set_run_once(installation_id(layout.root), None)


def sources_before_restart(layout: Layout, own: DownloadOptions) -> DownloadOptions:
    """The wizard that carries on has no course or bundle beside it."""
    note = _read(layout)
    mirror = note.mirror if note.mirror and note.mirror in ("none", *mirrors()) else own.mirror
    addresses: dict[str, Any] = {name: url for name, url in note.addresses.items() if name in _ADDRESSES}
    return replace(own, mirror=mirror, bundle=Path(note.bundle) if note.bundle else own.bundle, **addresses)


def _before_restart(restarts: int, options: DownloadOptions) -> _Note:
    addresses = {name: url for name in _ADDRESSES if (url := getattr(options, name)) and url == without_passwords(url)}
    bundle = str(options.bundle) if options.bundle else None
    return _Note(None, restarts, psutil.boot_time(), options.mirror, bundle, addresses)


def _turn_on(context: Context) -> None:
    layout, note = context.layout, _read(context.layout)
    state = query_wsl(context.job.cancel).state
    if state == "forbidden":
        raise Problem("wsl-forbidden", hosts.wsl_forbidden().message)
    if need := _NEEDS.get(state) or note.need:
        # The clock's corrections move the time of the start a little.
        if abs(psutil.boot_time() - note.booted) < 60:
            raise _restart_needed(layout)
        _prepare(need, context)
        state = query_wsl(context.job.cancel).state
        # If the registry said that all was there and wsl.exe that it wasn't, only a restart can have helped.
        disputed, note.need = note.need == "install", None
        # wsl.exe exits 0 when a restart is due, and says so only in words.
        if state != "ready" or disputed:
            if note.restarts >= _MOST_RESTARTS:
                _save(layout, _Note())  # the next try starts afresh
                message = _("WSL still isn't ready after {count} restarts.").format(count=note.restarts)
                fix = _("Run Windows Update. If a tuning tool disabled the service vmcompute or HNS, enable it again.")
                raise Problem("wsl-stays-off", message, fix, hosts.WINDOWS_UPDATE)
            _save(layout, _before_restart(note.restarts + 1, context.downloads.options))
            raise _restart_needed(layout)
        _save(layout, note)
    stay_away(layout)


def _prepare(need: Need, context: Context) -> None:
    context.job.log(_("Waiting for an administrator's permission, and then for Windows. This can take ten minutes."))
    try:
        allowed = administrator.ask_for(administrator.PrepareWsl(need), context.layout, context.job.cancel)
    except OSError as error:
        context.job.log(output := error.strerror or str(error))
        if (known := wsl_problem(-1, output)).id not in ("wsl-failed", *_NEEDS):
            raise known from error
        fix = _("Check the internet connection, run Windows Update, then try again. The log has Windows' own words.")
        raise Problem("wsl-not-turned-on", _("Windows couldn't turn on WSL."), fix, hosts.WINDOWS_UPDATE) from error
    if not allowed:
        message = _("Turning on WSL needs an administrator's permission.")
        raise Problem("permission-refused", message, _("Try again, and choose Yes."))


def _restart_needed(layout: Layout) -> RestartNeeded:
    wizard = [*layout.wizard_command(), "--lang", language()]
    # Without the folder it opens on the first page, where Continue is.
    choices = map(subprocess.list2cmdline, ([*wizard, CONTINUE_IN_WINDOW, str(layout.root)], wizard))
    if command := next((each for each in choices if len(each) <= _LONGEST_RUN_ONCE), None):
        registry.set_run_once(installation_id(layout.root), command)
        fix = _("Save your work and restart. The wizard carries on by itself when you sign in.")
    else:
        fix = _("Save your work, restart, and start the wizard again.")
    return RestartNeeded("restart-needed", _("Windows must restart to finish turning on WSL."), fix)


def _note_path(layout: Layout) -> Path:
    return layout.work / "turning-on-wsl.json"


def _read(layout: Layout) -> _Note:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_note_path(layout).read_bytes(), type=_Note)
    return _Note()


def _save(layout: Layout, note: _Note) -> None:
    layout.work.mkdir(exist_ok=True)
    files.write_atomically(_note_path(layout), msgspec.json.encode(note))
