# e2e/deploy pins the same versions.
HELM := $(CACHE)/tools/kubernetes-helm@4.2.0/bin/helm
COMPOSE := $(call tool,docker-compose,5.5.1)
# Debian's, because conda-forge's has no promtool. Installing it would start a server, so it is unpacked.
PROMETHEUS := $(CACHE)/prometheus
PROMTOOL := $(PROMETHEUS)/usr/bin/promtool

CHART := deploy/helm/termflow

LINT_TARGETS += lint-chart lint-compose lint-alerts

.PHONY: settings prometheus lint-chart lint-compose lint-alerts

settings: ## Regenerate docs/settings.md and the chart's list of flags
	go run ./tools/reference

# helm lint passes over a template that calls fail, so the chart is rendered too.
lint-chart: export KUBECONFIG := /dev/null
lint-chart: $(HELM)
	for values in $(CHART)/ci/*-values.yaml; do \
		$(HELM) lint --strict --quiet $(CHART) --values "$$values"; \
		$(HELM) template $(CHART) --values "$$values" >/dev/null; \
	done

lint-compose: $(COMPOSE)
	$(COMPOSE) --file deploy/compose/compose.yaml --profile '*' config --quiet

lint-alerts: $(PROMTOOL)
	$(PROMTOOL) check rules $(CHART)/monitoring/alerts.yml
	$(PROMTOOL) test rules $(CHART)/monitoring/alerts_test.yml

prometheus: $(PROMTOOL) ## Download Prometheus and print the folder of its programs
	@echo $(<D)

$(PROMTOOL):
	@mkdir -p $(PROMETHEUS)
	@cd $(PROMETHEUS) && apt-get download -qq prometheus >&2 && dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb
