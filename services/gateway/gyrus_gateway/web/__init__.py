"""The web app."""

from fastapi import FastAPI


def add_web_app(app: FastAPI) -> None:
    pass
