"""The lesson files: those that come with qscope, and a teacher's own. An edit shows at the next request."""

import re
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from qscope.schema.files import parse_config
from qscope.schema.lessons import Lesson, LessonFile, Lessons
from qscope.schema.limits import MAX_YAML_BYTES
from qscope.schema.problems import unknown
from qscope.store.errors import NotFoundError

BUILT_IN = Path(__file__).resolve().parents[1] / "lessons"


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
        problems = (
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()[:5]
        )
        raise ValueError("; ".join(problems)) from None
    variants = written.experiment.expand()
    env = next(iter(variants.values())).get("env", written.experiment.base.get("env", ""))
    runs = len(variants) * len(written.experiment.seed_list)
    return Lesson(**dict(written), id=lesson_id, env=str(env), variants=list(variants), runs=runs)


def list_lessons(data_dir: Path) -> Lessons:
    """In the order of their names. A teacher's file replaces ours of the same name."""
    folders = (BUILT_IN, data_dir.expanduser() / "lessons")
    paths = {path.stem: path for folder in folders for path in folder.glob("[!.]*.yaml")}
    lessons, problems = [], []
    for _, path in sorted(paths.items()):
        try:
            lessons.append(read_lesson(path))
        except (ValueError, OSError) as error:
            problems.append(f"{path.name}: {getattr(error, 'strerror', error)}")
    return Lessons(items=lessons, total=len(lessons), problems=problems)


def find_lesson(data_dir: Path, lesson_id: str) -> Lesson:
    found = list_lessons(data_dir)
    lessons = {lesson.id: lesson for lesson in found.items}
    if lesson_id not in lessons:
        broken = (problem for problem in found.problems if problem.startswith(f"{lesson_id}.yaml: "))
        raise NotFoundError(next(broken, unknown("lesson", lesson_id, lessons)))
    return lessons[lesson_id]
