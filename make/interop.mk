.PHONY: interop bench-largemsg

interop: $(STACK) ## Exchange large messages with the Java and Python libraries (a part of e2e)
	$(STACK) run -- go test -count 1 -timeout 15m $(TESTFLAGS) ./e2e/interop

bench-largemsg: $(STACK) ## Measure large messages: allocations, streaming memory, speed beside Java
	go test -run '^$$' -bench Inline ./pkg/largemsg
	$(STACK) run -- $(SHELL) -ec "\
		go test -run NoTests -bench Stream1GB -benchtime 1x -timeout 20m ./e2e/interop; \
		go test -run NoTests -bench BesideJava -benchtime 9x -timeout 20m ./e2e/interop"
