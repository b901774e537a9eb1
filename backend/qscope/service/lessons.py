"""The lesson files: those that come with qscope, and a teacher's own. An edit shows at the next request."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from qscope.config.experiments.lesson import LessonFile
from qscope.config.hints import explain_unknown_key
from qscope.config.limits import MAX_YAML_BYTES
from qscope.config.reading.files import parse_config
from qscope.errors import NotFoundError, unknown
from qscope.protocol.rest.lessons import Lesson, Lessons

BUILT_IN = Path(__file__).resolve().parents[1] / "lessons"
SUFFIXES = (".yaml", ".yml")


def read_lesson(path: Path) -> Lesson:
    """Raises ValueError, naming what is wrong."""
    if not re.fullmatch(r"[\w-]{1,100}", path.stem):
        raise ValueError("its name may hold only letters, digits, _ and -, as it becomes part of an address")
    with path.open("rb") as file:
        return _parse(path.stem, file.read(MAX_YAML_BYTES + 1))


@lru_cache(maxsize=256)
def _parse(lesson_id: str, content: bytes) -> Lesson:
    try:
        written = LessonFile.model_validate(parse_config(content))
    except ValidationError as error:
        raise ValueError("; ".join(map(_explain, error.errors()[:5]))) from None
    variants = written.experiment.expand()
    env = next(iter(variants.values())).get("env", written.experiment.base.get("env", ""))
    runs = len(variants) * len(written.experiment.seed_list)
    return Lesson(**dict(written), id=lesson_id, env=str(env), variants=list(variants), runs=runs)


def _explain(error: ErrorDetails) -> str:
    location, cause = error["loc"], error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        cause = explain_unknown_key(LessonFile, location)
    return f"{'.'.join(map(str, location))}: {cause}"


def _files_in(folder: Path) -> dict[str, list[Path]]:
    """By id, which two files can share."""
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in SUFFIXES:
            files.setdefault(path.stem, []).append(path)
    return files


def _read_all(data_dir: Path) -> tuple[dict[Path, Lesson], dict[Path, str]]:
    """The lessons in the order of their names, and what is wrong with each other file."""
    files = _files_in(BUILT_IN) | _files_in(data_dir.expanduser() / "lessons")
    lessons: dict[Path, Lesson] = {}
    errors: dict[Path, str] = {}
    for _, (path, *namesakes) in sorted(files.items()):
        errors |= dict.fromkeys(namesakes, f"{path.name} has the same name; rename one of them")
        try:
            lessons[path] = read_lesson(path)
        except (ValueError, OSError) as error:
            errors[path] = str(getattr(error, "strerror", error))
    return lessons, errors


def _check_short_version(lesson: Lesson, lessons: dict[str, Lesson]) -> str | None:
    """A long version is offered on its short version's page, so a circle of them would be offered nowhere."""
    short: Lesson | None = lesson
    for _ in lessons:
        if (short := short and lessons.get(short.long_version_of or "")) is lesson:
            return "long_version_of: leads back to this lesson; name another lesson, or remove it"
    return None


async def list_lessons(data_dir: Path, find_problem: Callable[[Lesson], Awaitable[str | None]]) -> Lessons:
    """A teacher's file replaces ours of the same name, and `find_problem` checks its settings."""
    lessons, errors = await asyncio.to_thread(_read_all, data_dir)
    by_id = {lesson.id: lesson for lesson in lessons.values()}
    for path, lesson in lessons.items():
        if path.parent == BUILT_IN:
            continue
        if problem := _check_short_version(lesson, by_id) or await find_problem(lesson):
            errors[path] = problem
    items = [lesson for path, lesson in lessons.items() if path not in errors]
    problems = sorted(f"{path.name}: {problem}" for path, problem in errors.items())
    return Lessons(items=items, total=len(items), problems=problems)


def find_lesson(found: Lessons, lesson_id: str) -> Lesson:
    lessons = {lesson.id: lesson for lesson in found.items}
    if lesson_id not in lessons:
        broken = (problem for problem in found.problems if problem.startswith(f"{lesson_id}."))
        raise NotFoundError(next(broken, unknown("lesson", lesson_id, lessons)))
    return lessons[lesson_id]
