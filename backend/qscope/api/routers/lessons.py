"""Lessons: questions that an experiment answers."""

import asyncio

from fastapi import APIRouter

from qscope.api.dependencies import TheService
from qscope.api.routers.experiments import once_scheduled
from qscope.schema.experiments import check_run_count, choose_seeds
from qscope.schema.lessons import Lesson, Lessons, LessonStart
from qscope.schema.resources import Experiment
from qscope.service import lessons
from qscope.store import experiments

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
    asked, own = lesson.experiment, lesson.experiment.seed_list
    used = await service.database.read(experiments.seeds_used_by, lesson_id)
    seeds = choose_seeds((start and start.seeds) or (len(own) if used else own), used)
    check_run_count(len(lesson.variants), len(seeds))
    request = asked.model_copy(update={"seeds": seeds})
    return await once_scheduled(await service.launcher.create_experiment(request, lesson_id), service)
