"""Signed cues from a forge. They carry no API key."""

from fastapi import APIRouter

router = APIRouter(tags=["webhooks"])
