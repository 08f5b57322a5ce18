PEERS := e2e/interop/peers
PEER_RUFF := $(call tool,ruff,0.16.9)
PEER_MYPY := $(call tool,mypy,2.3.0)

LINT_TARGETS += lint-peer-java lint-peer-python

.PHONY: interop bench-largemsg lint-peer-java lint-peer-python

interop: $(STACK) ## Exchange large messages with the Java and Python libraries (a part of e2e)
	$(STACK) run -- go test -count 1 -timeout 15m $(TESTFLAGS) ./e2e/interop

bench-largemsg: $(STACK) ## Measure large messages: allocations, streaming memory, speed beside Java
	go test -run '^$$' -bench Inline ./pkg/largemsg
	$(STACK) run -- $(SHELL) -ec "\
		go test -run NoTests -bench Stream1GB -benchtime 1x -timeout 20m ./e2e/interop; \
		go test -run NoTests -bench BesideJava -benchtime 9x -timeout 20m ./e2e/interop"

lint-peer-java:
	go run ./e2e/interop/lintjava $(wildcard $(PEERS)/*.java)

lint-peer-python: $(PEER_RUFF) $(PEER_MYPY)
	$(PEER_RUFF) check --no-cache $(PEERS)
	$(PEER_RUFF) format --no-cache --diff $(PEERS)
	$(PEER_MYPY) --config-file $(PEERS)/pyproject.toml --cache-dir $(CACHE)/mypy $(PEERS)
