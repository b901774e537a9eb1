"""Lessons: questions that an experiment answers."""

import asyncio

from fastapi import APIRouter

from qscope.api.dependencies import TheService
from qscope.schema.lessons import Lesson, Lessons, LessonStart
from qscope.schema.resources import Experiment
from qscope.service import lessons

router = APIRouter(prefix="/lessons", tags=["lessons"])


@router.get("")
async def list_lessons(service: TheService) -> Lessons:
    return await asyncio.to_thread(lessons.list_lessons, service.settings.data_dir)


@router.get("/{lesson_id}")
async def get_lesson(lesson_id: str, service: TheService) -> Lesson:
    return await asyncio.to_thread(lessons.find_lesson, service.settings.data_dir, lesson_id)


@router.post("/{lesson_id}/experiments", status_code=201)
async def start_lesson(lesson_id: str, service: TheService, start: LessonStart | None = None) -> Experiment:
    """A seed always gives the same run, so each further start takes fresh ones."""
    lesson = await get_lesson(lesson_id, service)
    started = await service.launcher.start_lesson(lesson, start.seeds if start else None)
    return await service.get_experiment_once_scheduled(started)
