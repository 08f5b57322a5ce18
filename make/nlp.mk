NLP_PYTHON := bench/analysis/peers e2e/nlp
NLP_PYTHON_CONFIG := bench/analysis/peers/pyproject.toml

LINT_TARGETS += lint-nlp-java lint-nlp-python

.PHONY: bench-analysis lint-nlp-java lint-nlp-python

bench-analysis: ## Measure text analysis beside Lucene, scikit-learn and a plain Go loop
	go test -run '^$$' -bench 'BesidePeers|Options|Detect' -benchtime 5x -timeout 20m ./bench/analysis
	go test -run '^$$' -bench BesidePlainLoop -benchtime 1x ./bench/analysis

lint-nlp-java:
	go run ./bench/analysis/lintjava bench/analysis/peers/LucenePeer.java

# The tools are those of interop.mk.
lint-nlp-python: $(PEER_RUFF) $(PEER_MYPY)
	$(PEER_RUFF) check --no-cache --config $(NLP_PYTHON_CONFIG) $(NLP_PYTHON)
	$(PEER_RUFF) format --no-cache --config $(NLP_PYTHON_CONFIG) --diff $(NLP_PYTHON)
	$(PEER_MYPY) --config-file $(NLP_PYTHON_CONFIG) --cache-dir $(CACHE)/mypy $(NLP_PYTHON)
