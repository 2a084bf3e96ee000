PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CLIENTS_VENV ?= .venv-clients
FUZZ_SECONDS ?= 60

.PHONY: demo test test-clients test-packaging faults lint fuzz bench stubs man pictures

demo: $(VENV)/.installed
	@$(BIN)/rowel demo

test: $(VENV)/.installed-test
	$(BIN)/pytest -n 3 --dist loadfile -q
	@command -v etcd >/dev/null && command -v etcdctl >/dev/null || \
		echo "The etcd tests were left out: they need etcd and etcdctl on PATH."

# The second round is left out unless it runs as root, with etcd installed.
CRASHES ?= --count 200
FAULTS ?= --count 50 --within 5
faults: $(VENV)/.installed-test
	PYTHONPATH=tests $(BIN)/python -m faults.crashes $(CRASHES)
	PYTHONPATH=tests $(BIN)/python -m faults $(FAULTS)

test-clients: $(VENV)/.installed-test $(CLIENTS_VENV)/.installed-tools
	CLIENTS_VENV=$(CLIENTS_VENV) $(BIN)/pytest -q tests/clients

# NEWEST_PYTHON=/path/to/python3 adds a run on that interpreter.
test-packaging: $(VENV)/.installed-test $(VENV)/.installed-packaging
	$(BIN)/pytest -rP --no-header -v tests/installs

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fuzz: $(VENV)/.installed-fuzz
	$(BIN)/python tests/fuzz/run.py .fuzz $(FUZZ_SECONDS) $(FUZZ_PARSERS)

bench: $(VENV)/.installed
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/responsiveness.py
	$(BIN)/python benchmarks/accounting.py

# Stubs demand at least the protobuf that made them, so they are made with the oldest allowed.
stubs:
	$(PYTHON) -m venv .venv-protoc
	.venv-protoc/bin/pip install -q grpcio-tools==1.66.2
	.venv-protoc/bin/python -m grpc_tools.protoc -Isrc --python_out=src --pyi_out=src \
		src/rowel/proto/*.proto

man: $(VENV)/.installed
	$(BIN)/python -m rowel.commands.man_pages docs/man

pictures: $(VENV)/.installed
	$(BIN)/python docs/pictures.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[$*]'
	@touch $@

# The tools use few of their modules, so compiling all would take longer than the tests.
$(CLIENTS_VENV)/.installed-tools: tests/clients/requirements.txt
	$(PYTHON) -m venv $(CLIENTS_VENV)
	$(CLIENTS_VENV)/bin/pip install -q --no-compile -r $<
	@touch $@
