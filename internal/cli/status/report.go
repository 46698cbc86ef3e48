package status

import (
	"fmt"
	"slices"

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
