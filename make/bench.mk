.PHONY: bench test-bench

comma := ,
BENCH_ROWS = $(if $(ONLY),^($(subst $(comma),|,$(ONLY)))$$,.)

# In the package's own folder, go test prints each row's progress as it comes.
bench: $(STACK) ## Measure termflow beside its peers (CORPUS=dir ONLY=row,row RUNS=n)
	@$(STACK) run -- go test -C bench -run NoTests -bench 'Rows/$(BENCH_ROWS)' -benchtime 1x -timeout 3h \
		-corpus '$(abspath $(CORPUS))' -runs $(or $(RUNS),3) $(BENCHFLAGS)

test-bench: ## Test the benchmarks' own code, which needs no server
	go test $(TESTFLAGS) ./bench/...
