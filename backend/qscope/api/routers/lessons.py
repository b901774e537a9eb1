"""Routes for lessons."""

from fastapi import APIRouter

router = APIRouter(tags=["lessons"])
