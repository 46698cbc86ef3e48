package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

// releasedValues is the values.yaml of the latest release.
const releasedValues = "testdata/released/values.yaml"

// render reads the values as a file, as GitOps tools do. Unlike --set, that turns numbers into floats.
func render(t *testing.T, values string, args ...string) (string, error) {
	t.Helper()
	return run(values, tool(t, "helm"), append([]string{"template", "wfmend", chart, "--namespace=wfmend-system", "-f-"}, args...)...)
}

func mustRender(t *testing.T, values string, args ...string) string {
	t.Helper()
	out, err := render(t, values, args...)
	harness.Must(t, err)
	return out
}

func TestChartValues(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	for _, test := range []struct{ values, has, lacks string }{
		{"instanceID: blue", "--instance-id=blue", "--observe-only"},
		{"acceptLikely: true", "--accept-likely", "--observe-only"},
		{"acceptLikely: false", "--leader-elect", "--accept-likely"},
		{"{observeOnly: true, archive: {enabled: true}}", "suspend: true", "--instance-id"},
		{"metrics: {secure: false}", "--metrics-secure=false", "tokenreviews"},
		{"metrics: {certSecretName: tls}", "--metrics-cert-path=/etc/wfmend/metrics", "--database"},
		{"admissionPolicy: {enabled: false}", "kind: Deployment", "kind: ValidatingAdmissionPolicy"},
		{"crd: {install: false}", "kind: Deployment", "kind: CustomResourceDefinition"},
		{"namespaced: {enabled: true, mode: repair, events: false}", "--mode=repair", "events.k8s.io"},
		{"namespaced: {enabled: true, taskResults: false}", "events.k8s.io", "workflowtaskresults"},
		{"{global: {team: data}, enabled: true}", "kind: Deployment", "team: data"},
		{"{podLabels: null, commonLabels: null, extraArgs: null, nodeSelector: null}", "kind: Deployment", "nodeSelector"},

		{"image: {tag: 1234567}", `"wfmend:1234567"`, "e+06"},
		{`image: {tag: "1.10"}`, `"wfmend:1.10"`, "wfmend:dev"},
		{`image: {tag: ""}`, `"wfmend:v`, "wfmend:dev"},
		{"image: {digest: " + digest + "}", `"wfmend:dev@` + digest + `"`, `"wfmend:dev"`},
		{"{instanceID: 20260131120000, archive: {enabled: true}}", "--instance-id=20260131120000", "e+13"},
		{"instanceID: 0", "--instance-id=0", "--database"},
		{"database: {secretName: url, clusterName: 1234567}", "--database-cluster-name=1234567", "e+06"},
		{"extraArgs: [--max-rearchives, 1000000]", `- "1000000"`, "e+06"},

		{"podSecurityContext: {runAsUser: 1000680000}", "runAsNonRoot: true\n        runAsUser: 1000680000", "e+09"},
		{"securityContext: {readOnlyRootFilesystem: false}", "- ALL\n          readOnlyRootFilesystem: false", "readOnlyRootFilesystem: true"},
		{"extraEnv: [{name: TZ, value: UTC}]", "limits.memory\n        - name: TZ", "POD_NAMESPACE"},
		{"extraEnv: [{name: GOMEMLIMIT, value: 300MiB}]", "value: 300MiB", "limits.memory"},
		{"archive: {enabled: true, extraEnv: [{name: TZ, value: UTC}]}", "\n            - name: TZ", "\n        - name: TZ"},

		{"monitoring: {serviceMonitor: {enabled: true}}", "kind: ServiceMonitor", "bearerTokenFile"},
		{"monitoring: {serviceMonitor: {enabled: false}, prometheusRule: {enabled: true}}", "kind: PrometheusRule", "kind: ServiceMonitor"},
		{"monitoring: {serviceMonitor: {enabled: false}, dashboard: {enabled: true}}", "grafana_dashboard", "kind: ServiceMonitor"},
		{"monitoring: {prometheusRule: {enabled: false}, dashboard: {enabled: false}}", "kind: Deployment", "WfmendDown"},
		{"{metrics: {secure: false}, monitoring: {serviceMonitor: {enabled: true}}}", "port: http\n", "scraper"},
		{"monitoring: {serviceMonitor: {enabled: true, tokenSecretName: own}}", "name: own", "scraper"},
		{"monitoring: {serviceMonitor: {enabled: true, interval: 1m}}", "interval: 1m", "interval: 30s"},
		{"monitoring: {serviceMonitor: {enabled: true, tlsConfig: {serverName: wfmend}}}", "serverName: wfmend", "insecureSkipVerify"},
		{"{fullnameOverride: blue, monitoring: {serviceMonitor: {enabled: true}}}", "service-account.name: blue-scraper", "wfmend-scraper"},
		{"{fullnameOverride: blue, monitoring: {prometheusRule: {enabled: true}}}", `".*blue-archive"`, "wfmend-archive"},
		{"monitoring: {prometheusRule: {enabled: true, disabledAlerts: [WfmendDown]}}", "WfmendNoLeader", "WfmendDown"},
		{"monitoring: {prometheusRule: {enabled: true, alertLabels: {severity: low}}}", "severity: low", "severity: warning"},
		{
			"monitoring: {prometheusRule: {enabled: true, runbookBaseURL: 'https://wiki.example.com/wfmend/'}}",
			"runbook_url: https://wiki.example.com/wfmend/metrics.md#wfmenddown\n", "github.com",
		},
	} {
		t.Run(test.values, func(t *testing.T) {
			out := mustRender(t, test.values)
			if !strings.Contains(out, test.has) {
				t.Errorf("the manifests lack %q", test.has)
			}
			if strings.Contains(out, test.lacks) {
				t.Errorf("the manifests have %q", test.lacks)
			}
		})
	}
}

func TestChartRefusesWrongValues(t *testing.T) {
	for values, want := range map[string]string{
		"observeonly: true":                                    "observeonly",
		`observeOnly: "false"`:                                 "observeOnly",
		"archive: {enable: true}":                              "enable",
		"monitoring: {serviceMonitor: {enable: true}}":         "enable",
		"monitoring: {dashboard: true}":                        "dashboard",
		"resources: {limit: {memory: 1Gi}}":                    "limit",
		"securityContext: {runAsuser: 1}":                      "runAsuser",
		"disableRules: [blockingGroup]":                        "disableRules",
		"namespaced: {mode: Repair}":                           "mode",
		"image: {tag: 1.10}":                                   "tag",
		"image: {tag: 1234e56}":                                "tag",
		"image: {digest: abc}":                                 "digest",
		"monitoring: {prometheusRule: {runbookBaseURL: docs}}": "runbookBaseURL",

		"monitoring: {prometheusRule: {enabled: true, disabledAlerts: [Down]}}":       "no alert named Down",
		"{namespaced: {enabled: true}, archive: {enabled: true}}":                     "cluster-wide",
		"{archive: {enabled: true}, database: {secretName: wfmend-archive-database}}": "must differ",
	} {
		_, err := render(t, values)
		if err := refusal(err, want); err != nil {
			t.Errorf("%s: %v", values, err)
		}
	}
}

func TestChartKnowsEveryRule(t *testing.T) {
	for _, rule := range v1alpha1.Rules() {
		mustRender(t, "disableRules: ["+string(rule)+"]")
	}
}

func TestChartNeedsKubernetes130(t *testing.T) {
	mustRender(t, "{}", "--kube-version=1.30.2-eks-1552ad0")
	_, err := render(t, "{}", "--kube-version=1.29.9")
	harness.Must(t, refusal(err, "kubeVersion"))
}

func TestChartLabelsEveryObject(t *testing.T) {
	var metadata struct{ Version, AppVersion string }
	harness.Must(t, yaml.Unmarshal([]byte(read(t, chart+"/Chart.yaml")), &metadata))
	want := map[string]string{"helm.sh/chart": "wfmend-" + metadata.Version, "app.kubernetes.io/version": metadata.AppVersion, "team": "data"}
	const values = `{commonLabels: {team: data}, replicas: 2, archive: {enabled: true},
		monitoring: {serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}, dashboard: {enabled: true}}}`
	for _, object := range parse(t, mustRender(t, values)) {
		for key, value := range want {
			if got := object.GetLabels()[key]; got != value {
				t.Errorf("%s/%s has %s=%q, want %q", object.GetKind(), object.GetName(), key, got, value)
			}
		}
	}
}

// `helm upgrade --reuse-values` puts the old chart's defaults in place of the new ones, so new keys are absent.
func TestReleasedValuesKeepWorking(t *testing.T) {
	reused := t.TempDir()
	harness.Must(t, os.CopyFS(reused, os.DirFS(chart)))
	harness.Must(t, os.WriteFile(filepath.Join(reused, "values.yaml"), []byte(read(t, releasedValues)), 0o600))
	everything := []string{"--set", "archive.enabled=true,monitoring.serviceMonitor.enabled=true,monitoring.prometheusRule.enabled=true,monitoring.dashboard.enabled=true"}
	for _, args := range [][]string{nil, everything} {
		want := mustRender(t, "{}", args...)
		if diff := cmp.Diff(want, mustRender(t, read(t, releasedValues), args...)); diff != "" {
			t.Errorf("as a values file, with %v:\n%s", args, diff)
		}
		got := mustRun(t, tool(t, "helm"), slices.Concat([]string{"template", "wfmend", reused, "--namespace=wfmend-system"}, args)...)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("as the defaults, with %v:\n%s", args, diff)
		}
	}
}
