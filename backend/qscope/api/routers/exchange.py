"""Routes for exchange."""

from fastapi import APIRouter

router = APIRouter(tags=["exchange"])
