"""Finds the course and the bundle that a command is meant to use."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
from click.core import ParameterSource

from wizard.classroom import lesson as lessons
from wizard.classroom.lesson import Lesson
from wizard.cli.options import PATH, F, together
from wizard.cli.terminal import fit_streams
from wizard.fetch.options import DownloadOptions
from wizard.i18n import _, suggest_language


def course_options(command: F) -> F:
    return together(
        click.option("--course", "course_file", type=PATH, metavar="FILE", help=_("Follow this course file.")),
        click.option("--no-course", is_flag=True, help=_("Ignore a course file or bundle beside the wizard.")),
    )(command)


def bundle_options(command: F) -> F:
    decorate: Callable[[F], F] = together(
        click.option("--bundle", type=PATH, metavar="DIR", help=_("Take every file from this bundle.")),
        click.option("--no-bundle", is_flag=True, help=_("Download, even if a bundle is beside the wizard.")),
    )
    return decorate(command)


def chosen_lesson(
    course_file: Path | None,
    no_course: bool,
    bundle: Path | None = None,
    no_bundle: bool = False,
    *,
    installs: bool = True,
) -> Lesson | None:
    """What is named comes before what lies beside the exe."""
    if not (no_course or bundle):
        course_file = course_file or lessons.course_beside_the_exe()
        if installs and not (no_bundle and course_file):
            bundle = lessons.bundle_beside_the_exe()
    if (lesson := lessons.open_lesson(course_file, bundle)) and lesson.course.language:
        suggest_language(lesson.course.language)
        fit_streams()
    return lesson and replace(lesson, downloads_instead=no_bundle)


def sources_for(lesson: Lesson | None, own: DownloadOptions) -> DownloadOptions:
    chosen = click.get_current_context().get_parameter_source("mirror") is ParameterSource.COMMANDLINE
    return lesson.course.sources(own, mirror_is_chosen=chosen) if lesson else own


def lesson_lines(lesson: Lesson | None) -> list[str]:
    rows = (_("{name}: {value}").format(name=name, value=value) for name, value in (lesson.rows() if lesson else ()))
    return [lesson.heading, *(f"  {row}" for row in rows), ""] if lesson else []
