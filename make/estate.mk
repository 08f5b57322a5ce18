LINT_TARGETS += lint-estate-java

.PHONY: estate lint-estate-java

estate: $(STACK) ## Test among Java producers, consumers and pre-created topics (a part of e2e)
	$(STACK) run -- go test -count 1 -timeout 15m $(TESTFLAGS) ./e2e/estate

lint-estate-java:
	go run ./e2e/interop/lintjava $(wildcard e2e/estate/peers/*.java)
