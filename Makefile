# Needs Python 3.11 or later, git and make.

PYTHON ?= $(firstword $(shell for name in python3 python3.11 python3.12 python3.13 python3.14; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done))
BIN := .venv/bin
INSTALLED := .venv/installed
INSTALLED_DEV := .venv/installed-dev
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable
# Each process has a stack of its own, and tests spend much of their time waiting for it.
PYTEST := $(BIN)/pytest --numprocesses=2 --dist=loadfile

# Q and REPO are text: make must not expand them, and the shell sees them only as variables.
override Q := $(if $(value Q),$(value Q),Where does the program start, and what does it do first?)
override REPO := $(if $(value REPO),$(value REPO),.)
export Q REPO
MAKEOVERRIDES :=

.PHONY: help run down test test-full check lock secrets

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-10s %s\n", $$1, $$2 }'

run: $(INSTALLED) ## start Gyrus, start indexing REPO=path (or this checkout) and answer Q="..."
	@$(BIN)/gyrus up >/dev/null
	@indexed=$$($(BIN)/gyrus index --detach --json -- "$$REPO") && \
	name=$$(printf %s "$$indexed" | $(BIN)/python -P -c 'import json, sys; print(json.load(sys.stdin)["name"])') && \
	printf '\n%s\n\n' "$$Q" && $(BIN)/gyrus ask --repo="$$name" -- "$$Q"
	@echo && $(BIN)/gyrus up && echo "Ask more with $(BIN)/gyrus ask; stop it with make down"

down: $(INSTALLED) ## stop Gyrus
	@$(BIN)/gyrus down

test: check ## the checks, then the tests
	$(PYTEST)

test-full: check ## also the slow tests, which need the programs that .ci/run installs
	$(PYTEST) -m 'full or not full'

check: $(INSTALLED_DEV) ## style, types and import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: | $(BIN)/pip ## after a change of dependencies: pin them for every platform, keeping the pins that still fit
	@test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate --system-certs \
	  --custom-compile-command "make lock" --output-file requirements.lock pyproject.toml

secrets: ## write the secrets that docker-compose.yml needs into .env, keeping those that are there
	@$(or $(PYTHON),python3) deploy/make_secrets.py .env
	@chmod -R a+rX deploy/grafana deploy/prometheus.yml deploy/alerts.yml  # read by other users, in containers

$(INSTALLED): pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing Gyrus into .venv" >&2
	@$(PIP_INSTALL) .
	@touch $@

$(INSTALLED_DEV): pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing Gyrus and its development tools into .venv" >&2
	@$(PIP_INSTALL) '.[dev]'
	@touch $@ $(INSTALLED)

$(BIN)/pip:
	$(or $(PYTHON),$(error Gyrus needs Python 3.11 or later; name one with PYTHON=/path/to/python)) -m venv .venv
