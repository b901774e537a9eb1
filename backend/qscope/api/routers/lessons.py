"""Lessons: questions that an experiment answers."""

from fastapi import APIRouter

from qscope.api.dependencies import TheService
from qscope.protocol.rest.lessons import Lesson, Lessons, LessonStart
from qscope.protocol.rest.resources import Experiment
from qscope.service import lessons

router = APIRouter(prefix="/lessons", tags=["lessons"])


@router.get("")
async def list_lessons(service: TheService) -> Lessons:
    return await lessons.list_lessons(service.settings.data_dir, service.launcher.find_problem)


@router.get("/{lesson_id}")
async def get_lesson(lesson_id: str, service: TheService) -> Lesson:
    return lessons.find_lesson(await list_lessons(service), lesson_id)


@router.post("/{lesson_id}/experiments", status_code=201)
async def start_lesson(lesson_id: str, service: TheService, start: LessonStart | None = None) -> Experiment:
    """A seed always gives the same run, so each further start takes fresh ones."""
    lesson = await get_lesson(lesson_id, service)
    started = await service.launcher.start_lesson(lesson, start.seeds if start else None)
    return await service.get_experiment_once_scheduled(started)
