package deploy_test

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/e2e/stack"
)

// node does a kubelet's job for a rendered chart.
type node struct {
	*host

	chart manifests
	// secrets holds the existing Secrets by NAME/KEY.
	secrets map[string]string
}

// containers returns a component's, by name, with their volumes filled.
func (n *node) containers(t *testing.T, component string) map[string]container {
	t.Helper()
	pod := n.chart.pod(t, component)
	volumes := map[string]string{}
	for _, volume := range pod.Volumes {
		if files := n.files(t, volume); len(files) > 0 {
			volumes[volume.Name] = t.TempDir()
			for name, content := range files {
				writeFile(t, volumes[volume.Name], name, content)
			}
		}
	}
	containers := map[string]container{}
	for _, spec := range pod.Containers {
		c := container{command: slices.Concat(spec.Command, spec.Args), env: n.chart.variables(t, &spec), mounts: map[string]string{}}
		for _, mount := range spec.VolumeMounts {
			if dir, filled := volumes[mount.Name]; filled {
				c.mounts[mount.MountPath] = dir
			}
		}
		containers[spec.Name] = c
	}
	return containers
}

func (n *node) files(t *testing.T, volume podVolume) map[string]string {
	t.Helper()
	files := map[string]string{}
	if name := volume.ConfigMap.Name; name != "" {
		maps.Copy(files, n.chart.configMap(t, name))
	}
	for _, source := range volume.Projected.Sources {
		for _, item := range source.Secret.Items {
			content, found := n.secrets[source.Secret.Name+"/"+item.Key]
			if !found {
				t.Fatalf("there is no Secret %s with the key %s", source.Secret.Name, item.Key)
			}
			files[item.Path] = content
		}
	}
	return files
}

// deploy starts a pod of each component, and waits for their probes.
func (n *node) deploy(t *testing.T, pods map[string]*instance, components ...string) {
	t.Helper()
	for _, name := range components {
		pods[name] = n.start(t, n.containers(t, name)[name])
	}
	for _, name := range components {
		spec := n.chart.pod(t, name).Containers[0]
		ports := map[string]int{}
		for _, port := range spec.Ports {
			ports[port.Name] = port.ContainerPort
		}
		for _, p := range []probe{spec.LivenessProbe, spec.ReadinessProbe} {
			eventually(t, pods[name].Process, stack.AnswersOK("http://"+pods[name].ports[ports[p.HTTPGet.Port]]+p.HTTPGet.Path))
		}
	}
}

func (n *node) runJob(t *testing.T, component string) {
	t.Helper()
	for _, c := range n.containers(t, component) {
		n.complete(t, c)
	}
}

// lagURLs returns the addresses that KEDA asks, as they are on this machine.
func (n *node) lagURLs(t *testing.T, pods map[string]*instance) (urls []string) {
	t.Helper()
	for _, name := range []string{"tokenizer", "tfidf", "indexer"} {
		urls = append(urls, "http://"+pods[name].ports[9090]+n.chart.lagPath(t, name))
	}
	return urls
}

// securedNode has the servers of the production example, and a bucket with documents.
func securedNode(t *testing.T, documents map[string]string) (n *node, bucket string) {
	t.Helper()
	servers, kafka := stack.Servers(t), stack.NewSecureKafka(t)
	s3, search := stack.NewTLSProxy(t, servers.S3Endpoint, kafka.CA), stack.NewTLSProxy(t, servers.Elasticsearch, kafka.CA)
	password := rand.Text()
	search.SetFilter(stack.BasicAuth("termflow", password))
	bucket = stack.Bucket(t)
	for name, text := range documents {
		_, err := stack.S3(t).PutObject(t.Context(), bucket, "documents/"+name, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{})
		must(t, err)
	}
	return &node{
		host: newHost(t,
			"kafka.example.com:9093", kafka.SASL,
			"https://s3.example.com", s3.URL,
			"https://search.example.com:9200", search.URL,
			"example-corpus", bucket),
		secrets: map[string]string{
			"kafka/password": kafka.Password, "internal-ca/ca.crt": readFile(t, kafka.CA.File),
			"s3/access-key": servers.S3AccessKey, "s3/secret-key": servers.S3SecretKey,
			"elasticsearch/password": password, "web/token": rand.Text(), "web/write-token": rand.Text(),
		},
	}, bucket
}

// TestChartContainers follows a release from install through rebuild to reset.
func TestChartContainers(t *testing.T) {
	t.Parallel()
	n, bucket := securedNode(t, map[string]string{
		"whales.txt":    "Confidential: whales sing to other whales.",
		"large.txt":     strings.Repeat("Otters hold hands while they sleep. ", 10_000),
		"drafts/no.txt": "The example excludes this folder.",
	})
	whales, token := "s3://"+bucket+"/documents/whales.txt", n.secrets["web/token"]
	pods := map[string]*instance{}

	n.chart = render(t, "production")
	n.deploy(t, pods, "loader", "tokenizer", "tfidf", "indexer", "web")
	n.runJob(t, "rebuild") // last, so that the services have had to begin the pipeline
	n.runJob(t, "scan")
	if status := pods["indexer"].awaitDocuments(t, 2); status.Epoch != 1 || status.Offloaded != 1 || !strings.Contains(strings.Join(status.Analysis, " "), "smooth") {
		t.Errorf("the example's threshold and formula are not in force: %+v", status)
	}
	pods["web"].awaitHit(t, token, "whale", whales)
	if _, err := pods["web"].search(t.Context(), "", "whale"); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("a search without the token gives %v", err)
	}
	keywords := mustOutput(t, pods["indexer"].command(t, "termflow", "keywords", whales, "--format", "csv"))
	if !strings.Contains(keywords, "whale") || strings.Contains(keywords, "confidenti") {
		t.Errorf("the example's stop words are not in force:\n%s", keywords)
	}
	for _, job := range []string{"test", "verify", "gc"} {
		n.runJob(t, job)
	}

	// One upgrade changes the stop words, and takes out a setting, which must go back to its default.
	// It restarts no pod, as TestChangedSettingsRestartThePodsThatTakeThem shows.
	application := startTraffic(t, pods["web"], n.secrets["web/write-token"], n.lagURLs(t, pods)...)
	application.expectDoomedKeyword(t, pods["web"])
	n.chart = render(t, "production", "settings.idf=null", "pipeline.stopWords={confidential,"+doomedWord+"}")
	n.runJob(t, "rebuild")
	application.awaitMore(t, pods["web"])
	application.stop()
	fromBucket := map[string]string{whales: "whale sing whale", "s3://" + bucket + "/documents/large.txt": strings.Repeat("otter hold hand sleep ", 10_000)}
	application.checkResult(t, pods["indexer"], fromBucket, 20)

	n.runJob(t, "rebuild") // as a later upgrade of the image would
	if status := pods["indexer"].awaitDocuments(t, len(application.texts)+2); status.Epoch != 2 {
		t.Errorf("after one change of the settings: %+v", status)
	}
	n.runJob(t, "test")

	n.chart = render(t, "production", "reset.enabled=true", "reset.confirm=handbook")
	stopAll(t, pods)
	n.runJob(t, "reset")
	if _, err := output(pods["indexer"].command(t, "termflow", "status")); err == nil || !strings.Contains(err.Error(), "there is no pipeline") {
		t.Errorf("status after the reset gives %v", err)
	}
}
