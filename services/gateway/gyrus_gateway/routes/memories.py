"""The team's notes."""

from fastapi import APIRouter

router = APIRouter(tags=["memories"])
