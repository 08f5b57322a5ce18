.PHONY: bench-analysis phrase-model

bench-analysis: ## Measure the analyzer's options, and its speed beside a plain Go loop
	go test -run '^$$' -bench 'Options|Detect' -benchtime 5x -timeout 20m ./bench/analysis
	go test -run '^$$' -bench BesidePlainLoop -benchtime 1x ./bench/analysis

phrase-model: ## Fit the model of key phrases to judged sets (DATA=dir)
	$(if $(DATA),,$(error give DATA=folder of judged sets; docs/quality.md describes them))
	go run ./bench/phrases/fit '$(abspath $(DATA))' pkg/nlp/phrasemodel/weights.txt
