package cli

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/cli/status"
	"github.com/wfmend/wfmend/internal/kube"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var noon = time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)

func namespace(name, label, policy string) status.ObservedNamespace {
	n := status.ObservedNamespace{ObjectMeta: metav1.ObjectMeta{Name: name}, Workflows: &status.Workflows{}}
	if key, value, ok := strings.Cut(label, "="); ok {
		n.Labels = map[string]string{key: value}
	}
	if policy != "" {
		n.Policy = &unstructured.Unstructured{}
		mt.Must(0, n.Policy.UnmarshalJSON([]byte(`{"kind": "RepairPolicy", `+policy+`}`)))
	}
	return n
}

func heartbeat(at string) string {
	return `"status": {"mode": "repair", "operatorVersion": "v1.2.3", "lastHeartbeatTime": "2027-01-15T` + at + `Z",
		"findings": {"repairable": 0, "held": 2, "stalled": 0}}`
}

func healthyCluster() *status.Observed {
	return &status.Observed{
		Now: noon, AllNamespaces: true,
		Operators: []kube.Operator{{
			OperatorSettings: kube.OperatorSettings{Version: "v1.2.3"},
			LeaseNamespace:   "wfmend-system", Lease: "wfmend.wfmend.io", Running: true, LastSeen: noon,
		}},
		Deployments:       []kube.Deployment{{Namespace: "wfmend-system", Name: "wfmend", Wanted: 1, Ready: 1}},
		AdmissionPolicies: []kube.AdmissionPolicy{{Name: "wfmend", Enforced: true}},
		Namespaces: []status.ObservedNamespace{
			namespace("kube-system", "", ""),
			namespace("team-a", "wfmend.io/mode=repair", heartbeat("11:58:00")),
			namespace("team-b", "wfmend.io/mode=observe", ""),
		},
	}
}

func asTenant(policy string) func(*status.Observed) {
	return func(o *status.Observed) {
		own := namespace("team-a", "", policy)
		own.LabelsHidden, own.PolicyHidden = true, policy == ""
		own.Workflows = nil
		*o = status.Observed{
			Now: noon, OperatorsHidden: true, DeploymentsHidden: true, AdmissionHidden: true, NamespacesHidden: true,
			Namespaces: []status.ObservedNamespace{own},
		}
	}
}

func TestStatusGolden(t *testing.T) {
	var got strings.Builder
	for _, c := range []struct {
		name     string
		format   Format
		problems int
		edit     func(*status.Observed)
	}{
		{"healthy", Table, 0, func(*status.Observed) {}},
		{"as JSON", JSON, 1, func(o *status.Observed) { o.AdmissionPolicies = nil }},
		{"nothing installed", Table, 3, func(o *status.Observed) { *o = status.Observed{AllNamespaces: true, NoWorkflowCRD: true} }},
		{"stopped, and not confined", Table, 2, func(o *status.Observed) { o.Operators[0].Running, o.AdmissionPolicies[0].Enforced = false, false }},
		{"observing, with a leftover Lease, on an old Kubernetes", Table, 0, func(o *status.Observed) {
			o.Operators[0].ObserveOnly, o.NoAdmissionAPI, o.AdmissionPolicies = true, true, nil
			o.Operators = append(o.Operators, kube.Operator{LeaseNamespace: "old", Lease: "wfmend.wfmend.io"})
		}},
		{"for one namespace", Table, 1, func(o *status.Observed) {
			o.Operators[0].Namespace, o.Operators[0].Mode, o.AdmissionPolicies = "team-b", v1alpha1.ModeRepair, nil
		}},
		{"mistakes", Table, 6, func(o *status.Observed) {
			annotated := namespace("annotated", "", "")
			annotated.Annotations = map[string]string{v1alpha1.ModeLabel: "repair"}
			o.Namespaces = []status.ObservedNamespace{
				annotated,
				namespace("capital", "wfmend.io/mode=Repair", ""),
				namespace("invalid", "wfmend.io/mode=repair", `"spec": {"fromALaterRelease": true}`),
				namespace("key", "wfmend/mode=repair", ""),
				namespace("only-a-policy", "", `"spec": {}`),
				namespace("suspended", "wfmend.io/mode=repair", `"spec": {"suspend": true}`),
				namespace("word", "wfmend.io/mode=true", ""),
			}
		}},
		{"stalls and unreadable Workflows, without a policy", Table, 3, func(o *status.Observed) {
			o.Namespaces[1].Workflows = &status.Workflows{Counts: v1alpha1.FindingCounts{Stalled: 1}, Stalled: []string{"etl"}}
			o.Namespaces[2].Workflows = &status.Workflows{
				Counts: v1alpha1.FindingCounts{Repairable: 3, Stalled: 5}, Stalled: strings.Fields("a b c d e"), Unreadable: []string{"torn"},
			}
		}},
		{"offloaded, and the operator has a database", Table, 0, func(o *status.Observed) { o.Namespaces[1].Workflows.Offloaded = []string{"big"} }},
		{"offloaded, and the operator has none", Table, 1, func(o *status.Observed) {
			o.Namespaces[2].Workflows.Offloaded, o.Operators[0].NoDatabase = []string{"big", "bigger"}, true
		}},
		{"installed, and never started", Table, 1, func(o *status.Observed) {
			o.Operators, o.Deployments[0].Ready, o.Deployments[0].Fault = nil, 0, "ImagePullBackOff: no such image"
		}},
		{"scaled to zero", Table, 1, func(o *status.Observed) {
			o.Operators[0].Running, o.Deployments[0].Wanted, o.Deployments[0].Ready = false, 0, 0
		}},
		{"without leader election", Table, 0, func(o *status.Observed) { o.Operators = nil }},
		{"removed, but for its Lease", Table, 1, func(o *status.Observed) { o.Operators[0].Running, o.Deployments = false, nil }},
		{"removed, with its last heartbeat still fresh", Table, 1, func(o *status.Observed) { o.Operators, o.Deployments = nil, nil }},
		{"a tenant with a stall", Table, 1, asTenant(strings.Replace(heartbeat("11:50:00"), `"stalled": 0`, `"stalled": 2`, 1))},
		{"a tenant", Table, 0, asTenant(heartbeat("11:50:00"))},
		{"a tenant whose operator has stopped", Table, 1, asTenant(heartbeat("11:49:59"))},
		{"no rights at all", Table, 0, asTenant("")},
	} {
		observed := healthyCluster()
		c.edit(observed)
		report := status.Assess(observed)
		if len(report.Problems) != c.problems {
			t.Errorf("%s: got the problems %+v, want %d", c.name, report.Problems, c.problems)
		}
		got.WriteString("=== " + c.name + "\n")
		mt.Must(0, printStatus(&Terminal{Out: &got}, c.format, report))
	}
	const path = "testdata/status.golden"
	if *update {
		mt.Must(0, os.WriteFile(path, []byte(got.String()), 0o600))
	}
	if diff := cmp.Diff(string(mt.Must(os.ReadFile(path))), got.String()); diff != "" {
		t.Errorf("if the change is meant, run with -update (-want +got):\n%s", diff)
	}
}
