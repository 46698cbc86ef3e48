package monitoring

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheusv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/test/harness"
)

const monitorFile = "config/monitoring/servicemonitor.yaml"

type serviceMonitor struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		JobLabel  string
		Selector  metav1.LabelSelector
		Endpoints []struct {
			Port, Scheme, Path string
			Authorization      struct{ Credentials corev1.SecretKeySelector }
			HonorLabels        bool
			TLSConfig          struct{ InsecureSkipVerify bool }
		}
	}
}

// scraperToken does the token controller's part: it returns what the ServiceMonitor's Secret would hold.
func scraperToken(t *testing.T, cluster *harness.Cluster) string {
	t.Helper()
	monitor := decode[serviceMonitor](t, monitorFile)
	namespace, credentials := monitor.Metadata.Namespace, monitor.Spec.Endpoints[0].Authorization.Credentials
	folder := filepath.Join(harness.Root(), "config", "monitoring")
	manifests, err := cluster.Kubectl("", "kustomize", folder)
	harness.Must(t, err)
	for manifest := range strings.SplitSeq(manifests, "\n---\n") {
		if !strings.HasPrefix(manifest, "apiVersion: monitoring.coreos.com/") { // The cluster lacks these CRDs.
			cluster.Apply(t, manifest)
		}
	}
	secret, err := cluster.Clientset.CoreV1().Secrets(namespace).Get(t.Context(), credentials.Name, metav1.GetOptions{})
	harness.Must(t, err)
	if secret.Type != corev1.SecretTypeServiceAccountToken || credentials.Key != corev1.ServiceAccountTokenKey {
		t.Fatalf("a Secret of the type %s gets no token under %q", secret.Type, credentials.Key)
	}
	return cluster.Token(t, namespace, secret.Annotations[corev1.ServiceAccountNameKey])
}

// scrapeConfig does the Prometheus Operator's part: it turns the ServiceMonitor and the bundle's Service
// into a job, with the target labels of a cluster.
func scrapeConfig(t *testing.T, service *corev1.Service, address, token string) []byte {
	t.Helper()
	monitor := decode[serviceMonitor](t, monitorFile)
	endpoint := monitor.Spec.Endpoints[0]
	if monitor.Metadata.Namespace != service.Namespace || endpoint.Port != service.Spec.Ports[0].Name ||
		!labels.SelectorFromSet(monitor.Spec.Selector.MatchLabels).Matches(labels.Set(service.Labels)) {
		t.Fatalf("the ServiceMonitor does not select the Service:\n%+v\n%+v", monitor, service)
	}
	type object = map[string]any
	config, err := yaml.Marshal(object{"scrape_configs": []object{{
		"job_name": "serviceMonitor", "scrape_interval": "1s",
		"scheme": endpoint.Scheme, "metrics_path": endpoint.Path, "honor_labels": endpoint.HonorLabels,
		"authorization": object{"credentials": token},
		"tls_config":    object{"insecure_skip_verify": endpoint.TLSConfig.InsecureSkipVerify},
		"static_configs": []object{{"targets": []string{address}, "labels": object{
			"job": service.Labels[monitor.Spec.JobLabel], "namespace": service.Namespace,
			"service": service.Name, "endpoint": endpoint.Port, "pod": "wfmend-0",
		}}},
	}}})
	harness.Must(t, err)
	return config
}

type prometheus struct{ prometheusv1.API }

func startPrometheus(t *testing.T, config []byte) prometheus {
	t.Helper()
	folder, address := t.TempDir(), harness.FreeAddress(t)
	command := exec.CommandContext(t.Context(), tool(t, "prometheus"), "--web.listen-address="+address,
		"--config.file="+write(t, folder, "prometheus.yaml", config), "--storage.tsdb.path="+folder)
	var log strings.Builder
	command.Stderr = &log
	harness.Must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Wait() // The test's context has killed it.
		if t.Failed() {
			t.Logf("Prometheus:\n%s", &log)
		}
	})
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	harness.Must(t, err)
	return prometheus{prometheusv1.NewAPI(client)}
}

func (p prometheus) query(t *testing.T, query string) (model.Vector, error) {
	value, _, _, err := p.Query(t.Context(), query, time.Time{})
	vector, _ := value.(model.Vector)
	return vector, err
}

// await returns once the query has a result.
func (p prometheus) await(t *testing.T, query string) {
	t.Helper()
	harness.Eventually(t, query, func() bool {
		vector, _ := p.query(t, query) // Prometheus may still be starting.
		return len(vector) > 0
	})
}
