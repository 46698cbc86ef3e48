package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/kube"
)

// Report is the state of wfmend in a cluster.
type Report struct {
	Operators  []kube.Operator `json:"operators"`
	Admission  Admission       `json:"admissionPolicy"`
	Namespaces []Namespace     `json:"namespaces"`
	Problems   []Problem       `json:"problems"`
	// NotChecked says what the caller's rights kept out of the report.
	NotChecked []string `json:"notChecked,omitempty"`
}

// Admission is the state of the admission policy that confines the operator's writes.
type Admission string

// The states of the admission policy.
const (
	AdmissionEnforced    Admission = "enforced"
	AdmissionNotEnforced Admission = "not enforced"
	AdmissionMissing     Admission = "missing"
	AdmissionUnsupported Admission = "unsupported"
	AdmissionUnknown     Admission = "unknown"
)

// Problem is something that keeps wfmend from doing what it seems meant to.
type Problem struct {
	Namespace string          `json:"namespace,omitempty"`
	Problem   string          `json:"problem"`
	Advice    v1alpha1.Advice `json:"advice"`
}

// Assess makes the report. It reads nothing.
func Assess(observed *Observed) *Report {
	r := &Report{Operators: []kube.Operator{}, Namespaces: []Namespace{}, Problems: []Problem{}}
	if observed.NoWorkflowCRD {
		r.problem("", "This cluster has no Workflow CRD.", "Install Argo Workflows, or pick another cluster with --context.", "")
	}
	r.assessOperators(observed)
	r.assessAdmission(observed)
	r.assessNamespaces(observed)
	return r
}

func (r *Report) problem(namespace, problem, advice, command string) {
	r.Problems = append(r.Problems, Problem{namespace, problem, v1alpha1.Advice{Text: advice, Command: command}})
}

func (r *Report) assessOperators(observed *Observed) {
	r.Operators = append(r.Operators, observed.Operators...)
	if len(r.Operators) == 0 {
		r.Operators = append(r.Operators, fromHeartbeats(observed)...)
	}
	switch {
	case len(r.Operators) > 0:
	case observed.OperatorsHidden:
		r.NotChecked = append(r.NotChecked,
			"whether an operator runs: you may not list Leases, and no RepairPolicy that you may read has a heartbeat")
	default:
		r.problem("", "No operator was found.", "Install it. If it is installed, check that its pod has started, and runs with --leader-elect.",
			"kubectl get pods -A -l app.kubernetes.io/name=wfmend")
	}
	for _, operator := range r.Operators {
		if operator.Running || r.replaced(operator) {
			continue
		}
		problem := "The operator has stopped. It was last at work at " + operator.LastSeen.Format(time.RFC3339) + "."
		if operator.Lease == "" {
			r.problem("", problem, "Ask whoever runs the cluster to check its pods.", "")
			continue
		}
		r.problem(operator.LeaseNamespace, problem,
			fmt.Sprintf("Check its pods and their logs. If it was removed on purpose, delete its Lease, %s.", operator.Lease),
			"kubectl describe pods -n "+operator.LeaseNamespace+" -l app.kubernetes.io/name=wfmend")
	}
}

// replaced reports whether a running operator does a stopped one's work, whose Lease is then a leftover.
func (r *Report) replaced(stopped kube.Operator) bool {
	return slices.ContainsFunc(r.Operators, func(other kube.Operator) bool {
		return other.Running && other.InstanceID == stopped.InstanceID && (other.Namespace == "" || other.Namespace == stopped.Namespace)
	})
}

// fromHeartbeats finds the operator by the newest status that it wrote, for a user who cannot see its Lease.
func fromHeartbeats(observed *Observed) (operators []kube.Operator) {
	var newest time.Time
	for _, namespace := range observed.Namespaces {
		status := kube.PolicyStatus(namespace.Policy)
		if status.LastHeartbeatTime == nil || !status.LastHeartbeatTime.After(newest) {
			continue
		}
		newest = status.LastHeartbeatTime.UTC()
		operators = []kube.Operator{{
			OperatorSettings: kube.OperatorSettings{Version: status.OperatorVersion},
			Running:          isFresh(status, observed.Now), LastSeen: newest,
		}}
	}
	return operators
}

func isFresh(status v1alpha1.RepairPolicyStatus, now time.Time) bool {
	return status.LastHeartbeatTime != nil && now.Sub(status.LastHeartbeatTime.Time) <= 2*v1alpha1.HeartbeatPeriod
}

func (r *Report) assessAdmission(observed *Observed) {
	policies := observed.AdmissionPolicies
	unbound := slices.IndexFunc(policies, func(policy kube.AdmissionPolicy) bool { return !policy.Enforced })
	// The policy goes by namespace labels, so an operator for one namespace is installed without it.
	needed := slices.ContainsFunc(r.Operators, func(operator kube.Operator) bool { return operator.Namespace == "" })
	const risk = "so the operator's right to patch covers whole Workflows, and not only their status."
	switch {
	case observed.AdmissionHidden:
		r.Admission = AdmissionUnknown
		r.NotChecked = append(r.NotChecked, "the admission policy: you may not list ValidatingAdmissionPolicies and their bindings")
	case observed.NoAdmissionAPI:
		r.Admission = AdmissionUnsupported
	case len(policies) == 0:
		r.Admission = AdmissionMissing
		if needed {
			r.problem("", "The admission policy is missing, "+risk, "Apply the install bundle again, or upgrade the chart with the policy turned on.", "")
		}
	case unbound >= 0:
		r.Admission = AdmissionNotEnforced
		r.problem("", fmt.Sprintf("The admission policy %s has no binding with the action Deny, %s", policies[unbound].Name, risk),
			"Apply the install bundle again, or upgrade the chart.", "")
	default:
		r.Admission = AdmissionEnforced
	}
}
