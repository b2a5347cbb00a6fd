"""The commands for a class: bundle, report and table."""

from functools import partial
from pathlib import Path

import click

from wizard.advice.recommendation import Route, Wishes
from wizard.catalog.model import System
from wizard.classroom import table
from wizard.classroom.report import make_report, outlook, suggested_name
from wizard.cli import options
from wizard.cli.course_options import chosen_lesson, course_options, lesson_lines, sources_for
from wizard.cli.install import agree_to, licence_lines
from wizard.cli.terminal import can_ask, confirm, say, show_result, terminal_job
from wizard.events import CancelToken
from wizard.fetch.options import DownloadOptions
from wizard.host import files
from wizard.i18n import _
from wizard.install.choices import Choices
from wizard.install.installations import installation_or_problem, known_installations
from wizard.machine.detect import detect
from wizard.machine.model import load_machine
from wizard.problems import BadInput, ExitCode


@click.command("bundle", help=_("Download all that a course needs into a folder, for PCs without a network."))
@click.argument("folder", metavar="DIR", type=options.PATH)
@options.wish_options
@course_options
@click.option(
    "--system",
    "systems",
    type=click.Choice(["windows", "linux"]),
    multiple=True,
    help=_("The students' system. Give it twice for both."),
)
@options.licences_option
@options.yes_option
@options.download_options
@options.verbose_option
@options.output_options
def bundle_command(
    folder: Path,
    machine_file: Path | None,
    route: Route | None,
    tensorflow: str | None,
    keras: int | None,
    course_file: Path | None,
    no_course: bool,
    systems: tuple[System, ...],
    accept_licenses: bool,
    yes: bool,
    downloads: DownloadOptions,
    verbose: bool,
    as_json: bool,
) -> ExitCode:
    from wizard.classroom import packing  # with the network libraries, which take a second
    from wizard.classroom.course_packages import HERE

    lesson = chosen_lesson(course_file, no_course, installs=False)
    machines = [load_machine(machine_file)] if machine_file else []
    if systems or (not machines and (lesson or tensorflow or keras)):
        machines += [each for system in systems or (HERE,) for each in packing.every_machine(system)]
    plan = packing.plan_packing(folder, lesson, Wishes(route, tensorflow, keras), machines or [detect(CancelToken())])
    terms = [packing.terms_text()] if plan.needs_licences else []
    say("\n".join([*lesson_lines(lesson), *plan.lines(), *(licence_lines() if terms else ()), *terms, ""]))
    agree_to(None, needs_licences=plan.needs_licences, accepted=accept_licenses, yes=yes)
    with terminal_job(verbose=verbose) as job:
        manifest = packing.pack(plan, sources_for(lesson, downloads), job)
    result = {
        "dir": str(plan.folder),
        "tensorflow": manifest.course.tensorflow,
        "stacks": {
            name: {"routes": stack.routes, "packages": {file.name: file.version for file in stack.packages}}
            for name, stack in manifest.stacks.items()
        },
        "files": list(manifest.files),
        "notice": next(iter(terms), None),
    }
    show_result(as_json, result, [packing.done_text(plan.folder), *terms])
    return ExitCode.DONE


@click.command("report", help=_("Save one zip for a teacher or a bug report. Nothing is sent anywhere."))
@options.folder_option
@click.option("--output", "-o", type=options.PATH, metavar="FILE", help=_("Where to save it."))
@click.option("--name", default="", metavar="TEXT", help=_("A name or number that tells your teacher whose it is."))
@course_options
@options.yes_option
@options.output_options
def report_command(
    folder: Path | None,
    output: Path | None,
    name: str,
    course_file: Path | None,
    no_course: bool,
    yes: bool,
    as_json: bool,
) -> ExitCode:
    found = [installation_or_problem(files.absolute(folder))] if folder else known_installations()
    cancel = CancelToken()
    ahead = outlook(detect(cancel), partial(chosen_lesson, course_file, no_course), Wishes(), Choices(), cancel)
    report, path = make_report(ahead, found).signed(name), files.absolute(output or Path())
    path = path / suggested_name() if path.is_dir() else path
    if path.exists() and not yes:
        raise BadInput("file-exists", _("{file} is there already.").format(file=path), _("Add --yes to replace it."))
    say(report.text() + "\n")
    if can_ask() and not yes:
        confirm(_("Save all of this as {file}?").format(file=path))
    report.save(path)
    show_result(
        as_json, {"file": str(path), "contents": list(report.contents)}, [_("Saved as {file}").format(file=path)]
    )
    return ExitCode.DONE


@click.command("table", help=_("Turn a folder of students' reports into one table, as a page and as CSV."))
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--output", "-o", type=options.PATH, metavar="DIR", help=_("Where to save it."))
@options.output_options
def table_command(folder: Path, output: Path | None, as_json: bool) -> ExitCode:
    rows = table.read_reports(files.absolute(folder))
    page, sheet = table.save_table(rows, files.absolute(output or folder))
    result = {"page": str(page), "csv": str(sheet), "rows": [vars(row) for row in rows]}
    show_result(as_json, result, [_("Saved as {file}").format(file=path) for path in (page, sheet)])
    return ExitCode.DONE
