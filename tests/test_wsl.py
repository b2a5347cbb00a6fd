"""Windows' side of the WSL route, against the stand-in wsl.exe and a registry in memory."""

import sys
import tarfile
from pathlib import Path

import psutil
import pytest
from PySide6.QtWidgets import QApplication

import devenv
from tests.support.guest_pc import GuestPc
from tests.support.standin_wsl import PROXY_WARNING, THEIRS, USAGE, StandinWsl
from wizard.events import CancelToken
from wizard.fetch.options import DownloadOptions
from wizard.host import elevation, power, processes, registry, wsl
from wizard.install import administrator
from wizard.install.guests import protocol
from wizard.install.guests.wsl_setup import sources_before_restart
from wizard.install.receipt import Installation
from wizard.machine import hosts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is built with gcc")

CASES = devenv.ROOT.parent / "shared" / "cases" / "wsl"


class Windows:
    host_path = staticmethod(Path)

    def __init__(self, monkeypatch):
        self.keys, self.run_once, self.apps = {}, {}, {}
        self.permissions, self.allows, self.booted = 0, True, 1000.0
        patch = monkeypatch.setattr
        patch(registry, "machine_value", lambda key, name: self.keys.get(("HKLM", key), {}).get(name))
        patch(registry, "user_subkeys", lambda key: [each for (hive, _), each in self.keys.items() if hive == "HKCU"])
        patch(registry, "set_run_once", self.run_once.__setitem__)
        patch(registry, "set_installed_app", self.apps.__setitem__)
        patch(registry, "is_installed_app", self.apps.get)
        patch(processes, "own_command", lambda *arguments: ["TFGPUWizard.exe", *arguments])
        patch(psutil, "boot_time", lambda: self.booted)
        patch(elevation, "run_as_administrator", self._elevate)
        patch(elevation, "is_administrator", lambda: True)

    def add_key(self, hive, key, values):
        self.keys[hive, key] = values

    def delete_key(self, hive, key):
        del self.keys[hive, key]

    def _elevate(self, arguments, cancel):
        self.permissions += 1
        if self.allows:
            administrator.run_errand(Path(arguments[1]))
        return self.allows


@pytest.fixture
def pc(wizard, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(wsl, "program", lambda: tmp_path / "wsl")
    with GuestPc(wizard, "windows-h100", monkeypatch, capsys, tmp_path) as pc:
        pc.windows = Windows(monkeypatch)
        with StandinWsl(tmp_path / "wsl", pc.windows) as pc.wsl:
            yield pc


def restart(pc):
    pc.windows.booted += 600
    pc.wsl.restart()


def test_unattended_and_no_administrator_it_stops_before_any_change(pc, monkeypatch):
    monkeypatch.setattr(elevation, "is_administrator", lambda: False)
    assert pc.install(code=3)["error"]["id"] == "administrator-needed"
    assert (pc.windows.permissions, pc.root.exists()) == (0, False)


def test_the_wizard_that_carries_on_knows_the_sources(pc):
    pc.install(code=5)
    sources = sources_before_restart(Installation.at(pc.root).layout, DownloadOptions("auto"))
    assert (sources.mirror, sources.index_url) == ("none", pc.wizard.server.index)


def test_one_permission_one_restart_and_it_carries_on(pc):
    assert "administrator's permission" in pc.install("--dry-run")["steps"][1]
    for _impatient_run in range(2):
        assert pc.install(code=5)["error"]["id"] == "restart-needed"
    (command,) = pc.windows.run_once.values()
    assert command.endswith(f'--continue-in-window "{pc.root}"')
    restart(pc)
    found = pc.install()
    assert (found["status"], found["route"], pc.windows.permissions) == ("installed", "wsl", 1)
    assert list(pc.wsl.distributions) == [THEIRS, found["guest"]]
    assert not any(pc.windows.run_once.values())
    assert PROXY_WARNING in (pc.root / "logs/install.log").read_text()
    assert pc.uninstall()["kept"] == []
    assert "with every file inside it" in pc.stderr
    assert (list(pc.wsl.distributions), pc.root.exists()) == ([THEIRS], False)


def test_undoing_before_the_restart_keeps_the_wizard_from_coming_back(pc):
    pc.install(code=5)
    pc.uninstall()
    assert not any(pc.windows.run_once.values())


def test_where_wsl_is_on_nobody_is_asked(pc):
    pc.wsl.make_ready()
    assert not any("permission" in step for step in pc.install("--dry-run")["steps"])
    assert (pc.install()["status"], pc.windows.permissions) == ("installed", 0)


@pytest.mark.parametrize(("kernel", "permissions"), [("5.10.16", 1), ("5.10.102.1", 0)])
def test_the_wsl_that_comes_with_windows_is_updated_only_if_its_kernel_has_no_gpu(pc, kernel, permissions):
    pc.wsl.make_ready()
    pc.wsl.from_store, pc.wsl.kernel = False, kernel
    assert (pc.install()["status"], pc.windows.permissions) == ("installed", permissions)


def test_permission_refused_and_windows_failing(pc):
    pc.windows.allows = False
    assert pc.install(code=1)["error"]["id"] == "permission-refused"
    pc.windows.allows, pc.wsl.errors = True, {"--install": USAGE, "--update": "错误代码: Wsl/UpdatePackage/0x80072ee7"}
    assert pc.install(code=1)["error"]["id"] == "wsl-not-turned-on"
    assert "命令行选项无效" in (pc.root / "logs/install.log").read_text()


def test_restarts_that_change_nothing_do_not_go_on_for_ever(pc):
    for _restart in range(2):
        pc.install(code=5)
        pc.windows.booted += 600
    assert pc.install(code=1)["error"]["id"] == "wsl-stays-off"
    restart(pc)
    assert pc.install()["status"] == "installed"


@pytest.mark.parametrize("from_store", [True, False], ids=["UTF-8", "UTF-16"])
@pytest.mark.parametrize(
    ("said", "id", "permissions"),
    [
        ("WslRegisterDistribution failed with error: 0x80370102", "virtualization-off", 0),
        (
            "当前计算机配置不支持 WSL2。\r\n错误代码: Wsl/Service/CreateVm/HCS/HCS_E_HYPERV_NOT_INSTALLED",
            "virtualization-off",
            0,
        ),
        ("Erro: 0x8007019e O Subsistema Windows para Linux não foi habilitado.", "wsl-off", 1),
        ("错误代码: Wsl/WSL_E_WSL_OPTIONAL_COMPONENT_REQUIRED", "wsl-off", 1),
        ("Error: 0x800701bc WSL 2 需要更新其内核组件。", "wsl-outdated", 1),
        ("Fehler: 0x800704EC Dieses Programm wurde durch eine Gruppenrichtlinie geblockt.", "wsl-forbidden", 0),
        ("错误: 0xc03a001a", "wsl-folder-compressed", 0),
        ("错误代码: Wsl/Service/ERROR_DISK_FULL", "disk-full", 0),
        ("灾难性故障上面", "wsl-failed", 0),
    ],
)
def test_each_error_is_explained_and_the_next_try_carries_on(pc, said, id, permissions, from_store):
    pc.wsl.make_ready()
    pc.wsl.from_store, pc.wsl.kernel, pc.wsl.errors = from_store, "5.15.1", {"--import": said}
    error = pc.install(code=1)["error"]
    assert (error["id"], pc.windows.permissions) == (id, 0)
    assert id != "wsl-failed" or said in error["message"]
    pc.wsl.errors = {}
    if id == "wsl-off":
        pc.install(code=5)
        restart(pc)
    assert (pc.install()["status"], pc.windows.permissions) == ("installed", permissions)


def test_what_only_the_user_can_do_blocks_before_any_change(pc, monkeypatch):
    monkeypatch.setattr(hosts, "_virtualization", lambda cancel: False)
    assert "UEFI Firmware Settings" in pc.install(code=3)["blockers"][0]["message"]
    pc.windows.add_key("HKLM", wsl.POLICIES, {"AllowWSL": 0})
    assert pc.install(code=3)["blockers"][0]["id"] == "wsl-forbidden"
    assert (pc.root.exists(), pc.wizard.server.requests) == (False, [])


def test_a_distribution_of_the_same_name_elsewhere_is_neither_replaced_nor_removed(pc):
    pc.wsl.make_ready()
    name = pc.install("--dry-run")["guest"]
    pc.wsl._register(name, "D:\\theirs")
    assert pc.install(code=1)["error"]["id"] == "wsl-name-taken"
    pc.uninstall()
    assert name in pc.wsl.distributions


def test_repair_imports_again_and_keeps_a_disk_that_windows_has_forgotten(pc):
    pc.wsl.make_ready()
    name = pc.install()["guest"]
    assert pc.run("repair", "--yes", "--no-verify")["repaired"] == []
    pc.wsl.unregister(name)
    (pc.root / "wsl/ext4.vhdx").write_text("their thesis")
    assert pc.run("verify", code=1)["error"]["id"] == "wsl-distribution-missing"
    assert pc.run("repair", "--yes", "--no-verify", *pc.wizard.sources)["repaired"] == [
        "The wizard's WSL distribution has been removed."
    ]
    assert [Path(kept).read_text() for kept in pc.uninstall()["kept"]] == ["their thesis"]


def test_a_distribution_that_comes_back_during_a_repair_is_kept(pc):
    pc.wsl.make_ready()
    name = pc.install()["guest"]
    pc.wsl.unregister(name)
    pc.wsl._register(name, "D:\\moved")
    assert pc.run("repair", "--yes", *pc.wizard.sources, code=1)["error"]["id"] == "wsl-name-taken"
    pc.wsl.unregister(name)
    pc.wsl._register(name, str(pc.root / "wsl"))
    (pc.root / "wsl/ext4.vhdx").write_text("their thesis")
    assert pc.install()["status"] == "installed"
    assert (pc.root / "wsl/ext4.vhdx").read_text() == "their thesis"


def test_removal_finishes_when_wsl_has_been_turned_off(pc):
    pc.wsl.make_ready()
    pc.install()
    pc.wsl.features = "off"
    pc.windows.delete_key("HKLM", rf"{wsl.SERVICES}\vmcompute")
    assert pc.uninstall()["kept"] == [str(pc.root / "wsl/ext4.vhdx")]


def test_a_failed_install_falls_back_to_dism_and_an_update_to_the_web(pc):
    pc.wsl.errors = {"--install": USAGE, "--update": "错误代码: Wsl/UpdatePackage/0x80072ee7"}
    (dism := wsl.program().with_name("dism.exe")).write_text('#!/bin/sh\necho "$@" > "$0.asked"\n')
    dism.chmod(0o755)
    pc.install(code=5)
    assert "VirtualMachinePlatform" in Path(f"{dism}.asked").read_text()
    pc.wsl.features = "after-restart"
    restart(pc)
    assert pc.install(code=1)["error"]["id"] == "wsl-not-turned-on"
    assert pc.wsl.calls[-1] == ["--update", "--web-download"]


def test_an_engine_that_says_nothing_is_no_success(pc):
    pc.wsl.make_ready()
    pc.install()
    assert pc.run("verify", code=1)["error"]["id"] == "wsl-failed"


def test_the_downloads_and_the_engine_are_handed_in_from_windows(pc):
    pc.wsl.make_ready()
    seen, execute = {}, pc.wsl.execute

    def look(name, user, command, env, write):
        folder = Path(env[protocol.FOLDER_VARIABLE])
        with tarfile.open(folder / "engine.tar") as engine:
            seen[user] = {path.name for path in folder.iterdir()}, engine.getnames()
        return execute(name, user, command, env, write)

    pc.wsl.execute = look
    pc.install()
    assert list(seen) == ["root", "student"]
    assert seen["student"][0] >= {file.file for file in pc.wizard.mini.without_python().lock.files}
    assert {"order.json", "lib/libz.so.1", "lib/python3.12/site-packages/wizard/inside.py"} <= set(seen["root"][1])


def test_the_window_explains_restarts_and_carries_on_by_itself(pc, student, monkeypatch):
    restarts = []
    monkeypatch.setattr(power, "restart_windows", lambda cancel: restarts.append(restart(pc)) or True)
    student.press("Next", "Next")
    student.sees("through WSL")
    student.press("Next")
    student.sees("Turn on or update WSL")
    student.press("I accept", "Install")
    student.sees("Windows must restart")
    student.press("Restart now", "Restart")
    student.qtbot.waitUntil(lambda: bool(restarts))
    student.window.close()
    student.open(carry_on=pc.root)
    student.sees("WSL failed", "wsl verifying")  # nothing runs inside this stand-in
    student.press("Back to the start", "Remove")
    assert "with every file inside it" in QApplication.activeModalWidget().text()
    student.press("Remove")
    student.sees("Its changes are undone")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16"])
def test_output_is_read_in_either_encoding(encoding):
    for text in ("WSL 版本: 2.6.1.0\n内核版本: 6.6\n上一行", "WSL 版本: 2.6.1.0"):
        assert wsl.decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.skipif(not CASES.exists(), reason="an extra check against real output")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_real_output(encoding):
    replies = {path.stem: wsl.Reply(0, wsl.decode(path.read_text().encode(encoding))) for path in CASES.glob("*.txt")}
    kernels = {name: wsl.kernel_version(reply) for name, reply in replies.items()}
    assert {name: kernel for name, kernel in kernels.items() if kernel} == {
        "status-inbox-default-1": "5.10.16",
        "status-inbox-default-2": "5.10.102",
    }
    assert {name: found for name, reply in replies.items() if (found := wsl.package_version(reply))} == {
        "version": "1.1.2"
    }


def test_without_wsl_exe_it_is_absent(monkeypatch, tmp_path):
    monkeypatch.setattr(wsl, "program", lambda: tmp_path / "absent")
    assert wsl.run(["--version"], CancelToken()).code == -1
    assert hosts.query_wsl(CancelToken()).state == "absent"
