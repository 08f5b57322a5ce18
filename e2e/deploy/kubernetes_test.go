package deploy_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
)

// apiServer is a real kube-apiserver on loopback. It has no controllers and no
// nodes, so it stores and validates objects but runs none.
type apiServer struct {
	url, token, kubeconfig string
	client                 *http.Client
}

const kubeconfigFormat = `{
	"apiVersion": "v1", "kind": "Config", "current-context": "test",
	"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": %q}}],
	"users": [{"name": "test", "user": {"token": %q}}],
	"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]
}`

func startAPIServer(t *testing.T) *apiServer {
	t.Helper()
	etcd, peer := "http://"+stack.FreeAddress(t), "http://"+stack.FreeAddress(t)
	stack.Spawn(t, isolated(t, installed(t, etcdPackage, "etcd"),
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer))
	program := installed(t, kubernetesPackage, "kube-apiserver")

	dir, ca, address := t.TempDir(), stack.NewCA(t), stack.FreeAddress(t)
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	identity := ca.Issue(t, "kube-apiserver")
	s := &apiServer{url: "https://" + address, token: rand.Text()}
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: ca.ClientConfig()}}
	s.kubeconfig = writeFile(t, dir, "kubeconfig", fmt.Sprintf(kubeconfigFormat, s.url, ca.File, s.token))
	process := stack.Spawn(t, isolated(t, program,
		"--etcd-servers="+etcd, "--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--tls-cert-file="+identity.CertFile, "--tls-private-key-file="+identity.KeyFile,
		"--token-auth-file="+writeFile(t, dir, "tokens", s.token+",admin,admin,system:masters\n"),
		"--service-account-issuer="+s.url, "--service-account-key-file="+identity.CertFile,
		"--service-account-signing-key-file="+identity.KeyFile,
		"--service-cluster-ip-range=10.0.0.0/24", "--endpoint-reconciler-type=none"))
	await := func(path string) {
		eventually(t, process, func(ctx context.Context) error {
			_, err := call(ctx, s.client, http.MethodGet, s.url+path, s.token, nil)
			return err
		})
	}
	await("/readyz")

	for _, crd := range parseManifests(t, readFile(t, filepath.Join("testdata", "crds.yaml"))) {
		must(t, s.create(t, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd, false))
		version := convert[[]object](t, dig(crd, "spec.versions"))[0]["name"]
		await(fmt.Sprintf("/apis/%s/%s/%s", dig(crd, "spec.group"), version, dig(crd, "spec.names.plural")))
	}
	return s
}

// create refuses unknown fields.
func (s *apiServer) create(t *testing.T, collection string, one object, dryRun bool) error {
	t.Helper()
	body, err := json.Marshal(one)
	must(t, err)
	url := s.url + collection + "?fieldValidation=Strict"
	if dryRun {
		url += "&dryRun=All"
	}
	_, err = call(t.Context(), s.client, http.MethodPost, url, s.token, body)
	return err
}

// namespace admits only pods that meet the "restricted" Pod Security Standard.
type namespace struct {
	*apiServer

	name string
}

func (s *apiServer) namespace(t *testing.T, name string) namespace {
	t.Helper()
	metadata := object{"name": name, "labels": object{"pod-security.kubernetes.io/enforce": "restricted"}}
	must(t, s.create(t, "/api/v1/namespaces", object{"metadata": metadata}, false))
	return namespace{s, name}
}

func (n namespace) collection(group, resource string) string {
	return fmt.Sprintf("%s/namespaces/%s/%s", group, n.name, resource)
}

func (n namespace) list(t *testing.T, group, resource string) manifests {
	t.Helper()
	body, err := call(t.Context(), n.client, http.MethodGet, n.url+n.collection(group, resource), n.token, nil)
	must(t, err)
	var list struct{ Items manifests }
	must(t, json.Unmarshal(body, &list))
	return list.Items
}

// helm leaves hooks out, since nothing here would ever finish them.
func (n namespace) helm(t *testing.T, verb string, args ...string) {
	t.Helper()
	mustOutput(t, helm(t, n.kubeconfig, append([]string{verb, "--namespace", n.name, "--no-hooks"}, args...)...))
}

// admit does the part of the controllers and of Helm's hooks: it offers every
// pod and job to the server, whose checks of them go beyond those of a template.
func (n namespace) admit(t *testing.T, chart manifests) {
	t.Helper()
	for _, one := range chart {
		name := dig(one, "metadata.name")
		if one["kind"] == "Job" {
			job := object{"metadata": object{"generateName": "job-"}, "spec": one["spec"]}
			must(t, n.create(t, n.collection("/apis/batch/v1", "jobs"), job, true))
		}
		if podOf(one) == nil {
			continue
		}
		spec := convert[object](t, dig(podOf(one), "spec"))
		for _, claim := range convert[[]object](t, dig(one, "spec.volumeClaimTemplates")) {
			volume := object{"name": dig(claim, "metadata.name"), "persistentVolumeClaim": object{"claimName": "claim"}}
			spec["volumes"] = append(convert[[]object](t, spec["volumes"]), volume)
		}
		pod := object{"metadata": object{"name": name, "labels": dig(podOf(one), "metadata.labels")}, "spec": spec}
		must(t, n.create(t, n.collection("/api/v1", "pods"), pod, true))

		for _, c := range convert[[]object](t, spec["containers"]) {
			if !convert[bool](t, dig(c, "securityContext.readOnlyRootFilesystem")) || dig(c, "resources.limits.memory") == nil {
				t.Errorf("%s has a writable root or no memory limit", name)
			}
		}
		spec["hostPID"] = true
		if err := n.create(t, n.collection("/api/v1", "pods"), pod, true); err == nil || !strings.Contains(err.Error(), "PodSecurity") {
			t.Fatalf("the namespace does not enforce pod security: %v", err)
		}
	}
}

// state is what an upgrade changes and a rollback must restore.
func (n namespace) state(t *testing.T) object {
	t.Helper()
	state := object{}
	for resource, group := range map[string]string{
		"deployments": "/apis/apps/v1", "statefulsets": "/apis/apps/v1", "jobs": "/apis/batch/v1",
		"cronjobs": "/apis/batch/v1", "scaledobjects": "/apis/keda.sh/v1alpha1",
	} {
		for _, one := range n.list(t, group, resource) {
			if resource == "jobs" { // the rest holds an id, and a rollback creates the job anew
				one["spec"] = dig(one, "spec.template.spec")
			}
			state[fmt.Sprint(resource, "/", dig(one, "metadata.name"))] = one["spec"]
		}
	}
	return state
}

func TestChartOnAnAPIServer(t *testing.T) {
	t.Parallel()
	server := startAPIServer(t)
	for _, example := range []string{"minimal", "aws"} {
		n := server.namespace(t, example)
		n.helm(t, "install", chartArgs(t, example)...)
		n.admit(t, render(t, example))
	}

	n := server.namespace(t, "production")
	upgrade := func(changes ...string) {
		n.helm(t, "upgrade", append(chartArgs(t, "production", changes...), "--install")...)
		n.admit(t, render(t, "production", changes...))
	}
	upgrade()
	first := n.state(t)
	for _, name := range []string{"statefulsets/termflow-tfidf", "deployments/termflow-web", "cronjobs/termflow-verify", "scaledobjects/termflow-loader"} {
		if first[name] == nil {
			t.Errorf("%s was not installed", name)
		}
	}

	// Each of these changes the Job, which Kubernetes does not allow in place.
	for tag, forced := range map[string]string{"v0.2.0": "false", "v0.3.0": "true"} {
		upgrade("image.tag="+tag, "settings.phrases=true", "pipeline.epoch=2", "rebuild.enabled="+forced)
	}
	if jobs := n.list(t, "/apis/batch/v1", "jobs"); len(jobs) != 1 {
		t.Errorf("the upgrades left %d jobs, not one rebuild", len(jobs))
	}
	for name, spec := range n.state(t) {
		if kept := reflect.DeepEqual(spec, first[name]); kept != strings.HasPrefix(name, "scaledobjects/") { // which know no epochs
			t.Errorf("the upgrade has kept %s: %t", name, kept)
		}
	}
	upgrade("reset.enabled=true", "reset.confirm=handbook", "tfidf.persistence.enabled=false")

	n.helm(t, "rollback", release, "1")
	if restored := n.state(t); !reflect.DeepEqual(restored, first) {
		t.Errorf("the rollback gives\n%v\nbut the install gave\n%v", restored, first)
	}
	n.helm(t, "uninstall", release)
	if left := n.state(t); len(left) > 0 {
		t.Errorf("the uninstall left %v", left)
	}
}
