"""Look-ups."""

from fastapi import APIRouter

router = APIRouter(tags=["look-ups"])
