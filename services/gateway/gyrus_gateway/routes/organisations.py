"""Organisations on a forge, and git credentials."""

from fastapi import APIRouter

router = APIRouter(tags=["organisations"])
