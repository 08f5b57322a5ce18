# Java and Python appear only as the peers of tests and benchmarks.
RUFF := $(call tool,ruff,0.16.9)
MYPY := $(call tool,mypy,2.3.0)
sources = $(shell git ls-files --cached --others --exclude-standard '*.$(1)')

LINT_TARGETS += lint-java lint-python

.PHONY: lint-java lint-python

lint-java:
	go run ./bench/lintjava $(call sources,java)

lint-python: $(RUFF) $(MYPY)
	$(RUFF) check --no-cache --config make/pyproject.toml $(call sources,py)
	$(RUFF) format --no-cache --config make/pyproject.toml --diff $(call sources,py)
	$(MYPY) --config-file make/pyproject.toml --cache-dir $(CACHE)/mypy $(call sources,py)
