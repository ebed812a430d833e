PYTHON ?= python3
BIN := .venv/bin

# Container images often set this, and then every process compiles all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run test check bench messages chaos guards

install: .venv/installed

# uv gets an environment of its own and a named interpreter, because it trips on pyenv's shims.
.venv/installed: pyproject.toml
	test -x .uv/bin/uv || { $(PYTHON) -m venv .uv && .uv/bin/pip install --quiet uv; }
	test -x $(BIN)/python || .uv/bin/uv venv --quiet --python .uv/bin/python .venv
	.uv/bin/uv pip install --quiet --python $(BIN)/python --editable . --group dev
	touch $@

run: install
	$(BIN)/counterhand demo $(ARGS)

# Three processes keep two cores busy, because tests also wait for timers. Files go in random order.
test: install
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/django-admin makemigrations --check --dry-run --settings tests.settings

# Needs GNU gettext. Folders whose names start with a dot are skipped.
messages: install
	$(BIN)/django-admin makemessages --all --no-location --no-wrap --no-obsolete --ignore tests --ignore docs --settings tests.settings
	sed -i.bak '/^"POT-Creation-Date/d' config/locale/*/LC_MESSAGES/django.po && rm config/locale/*/LC_MESSAGES/*.bak
	for po in config/locale/*/LC_MESSAGES/django.po; do msgfmt --check-format --statistics -o $${po%.po}.mo $$po || exit; done

bench: install
	$(BIN)/python -m tests.benchmarks.startup
	$(BIN)/python -m tests.benchmarks.load $(ARGS)
	$(BIN)/python -m tests.benchmarks.scale $(ARGS)
	$(BIN)/python -m tests.benchmarks.peers

chaos: install
	$(BIN)/python -m tests.faults.chaos $(ARGS)

guards: install
	$(BIN)/python -m tests.faults.guards $(ARGS)
