BENCH_PEERS := bench/peers

LINT_TARGETS += lint-bench-java lint-bench-python

.PHONY: bench test-bench lint-bench-java lint-bench-python

comma := ,
BENCH_ROWS = $(if $(ONLY),^($(subst $(comma),|,$(ONLY)))$$,.)

# In the package's own folder, go test prints each row's progress as it comes.
bench: $(STACK) ## Measure termflow beside its peers (CORPUS=dir ONLY=row,row RUNS=n)
	@$(STACK) run -- go test -C bench -run NoTests -bench 'Rows/$(BENCH_ROWS)' -benchtime 1x -timeout 3h \
		-corpus '$(abspath $(CORPUS))' -runs $(or $(RUNS),0) $(BENCHFLAGS)

test-bench: ## Test the benchmarks' own code, which needs no server
	go test $(TESTFLAGS) ./bench/...

lint-bench-java:
	go run ./$(BENCH_PEERS)/lintjava $(BENCH_PEERS)/StreamsPeer.java

# The tools are those of interop.mk.
lint-bench-python: $(PEER_RUFF) $(PEER_MYPY)
	$(PEER_RUFF) check --no-cache $(BENCH_PEERS)
	$(PEER_RUFF) format --no-cache --diff $(BENCH_PEERS)
	$(PEER_MYPY) --config-file $(BENCH_PEERS)/pyproject.toml --cache-dir $(CACHE)/mypy $(BENCH_PEERS)
