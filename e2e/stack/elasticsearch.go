package stack

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// From 8 on, the launcher always attaches Elastic's APM agent, which would
// probe the clouds' metadata addresses and report to a collector.
var (
	silentAgentSettings = []string{
		"telemetry.metrics.enabled: false",
		"telemetry.tracing.enabled: false",
		"telemetry.agent.disable_send: true",
		"telemetry.agent.cloud_provider: NONE",
	}
	silentAgentVariables = []string{"ELASTIC_APM_ENABLED=false", "ELASTIC_APM_CLOUD_PROVIDER=NONE", "ELASTIC_APM_DISABLE_SEND=true"}
)

func (n *searchNode) prepareElasticsearch(ctx context.Context) (*exec.Cmd, error) {
	home, err := installElasticsearch(ctx, n.Engine)
	if err != nil {
		return nil, err
	}
	jdk, err := Conda(ctx, jdkPackage)
	if err != nil {
		return nil, err
	}
	if home, err = n.reachable(ctx, home); err != nil {
		return nil, err
	}
	if jdk, err = n.reachable(ctx, jdk); err != nil {
		return nil, err
	}

	settings := []string{fmt.Sprint("xpack.security.enabled: ", n.Password != "")}
	if n.Engine != Elasticsearch7 {
		settings = append(append(settings, "xpack.security.autoconfiguration.enabled: false"), silentAgentSettings...)
	}
	if err := n.configure(ctx, "elasticsearch.yml", settings, nil); err != nil {
		return nil, err
	}
	variables := append([]string{
		"ES_JAVA_HOME=" + filepath.Join(jdk, "lib", "jvm"),
		"ES_PATH_CONF=" + n.path("config"),
		"ES_TMPDIR=" + n.path("tmp"),
	}, silentAgentVariables...)
	if n.Password != "" {
		keystore := n.command(variables, filepath.Join(home, "bin", "elasticsearch-keystore"), "add", "-x", "-f", "bootstrap.password")
		keystore.Stdin = strings.NewReader(n.Password + "\n")
		if output, err := keystore.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("elasticsearch-keystore: %w\n%s", err, lastLines(string(output)))
		}
	}
	return n.command(variables, filepath.Join(home, "bin", "elasticsearch")), nil
}
