"""Routes for inspection."""

from fastapi import APIRouter

router = APIRouter(tags=["inspection"])
