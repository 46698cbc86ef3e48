package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
)

// Namespace is what wfmend does in one namespace.
type Namespace struct {
	Name string `json:"name"`
	// Mode is the most that the operator does there: repair, observe, off or unknown.
	Mode v1alpha1.Mode `json:"mode"`
	// Policy is the state of its RepairPolicy: none, valid, suspended, invalid or unknown.
	Policy string `json:"policy"`
	// Findings are those in its Workflows now. Where those cannot all be judged, they are the operator's
	// count in the policy's status, if there is one.
	Findings *v1alpha1.FindingCounts `json:"findings,omitempty"`
	// Unreadable counts the Workflows that the operator cannot judge.
	Unreadable int `json:"unreadable,omitempty"`
	// Note says why the mode is not what the label says.
	Note string `json:"note,omitempty"`
}

const (
	modeOff     v1alpha1.Mode = "off"
	modeUnknown v1alpha1.Mode = "unknown"
)

func (r *Report) assessNamespaces(observed *Observed) {
	if observed.NamespacesHidden {
		r.NotChecked = append(r.NotChecked, "other namespaces: you may not list them")
	}
	for i := range observed.Namespaces {
		seen := &observed.Namespaces[i]
		problems := len(r.Problems)
		namespace := Namespace{Name: seen.Name, Policy: "none"}
		r.assessMode(&namespace, seen, observed)
		r.assessPolicy(&namespace, seen)
		r.assessWorkflows(&namespace, seen, observed)
		if namespace.Mode == modeOff && len(r.Problems) == problems {
			if observed.AllNamespaces && seen.Policy == nil {
				continue // It has nothing to do with wfmend.
			}
			r.problem(seen.Name, "The namespace has not opted in, so the operator leaves it alone.", optInAdvice, optIn(seen.Name, v1alpha1.ModeObserve))
		}
		r.Namespaces = append(r.Namespaces, namespace)
	}
	if len(r.Namespaces) == 0 {
		r.problem("", "No namespace has opted in, so the operator has nothing to do.", optInAdvice, optIn("NAME", v1alpha1.ModeObserve))
	}
}

const optInAdvice = "Label the namespace observe, to count what is wrong, or repair, to correct it."

// optIn needs no quotes: the API server allows only letters, digits and dashes in a namespace's name.
func optIn(namespace string, mode v1alpha1.Mode) string {
	return fmt.Sprintf("kubectl label namespace %s %s=%s --overwrite", namespace, v1alpha1.ModeLabel, mode)
}

func (r *Report) assessMode(namespace *Namespace, seen *ObservedNamespace, observed *Observed) {
	own := slices.IndexFunc(r.Operators, func(operator kube.Operator) bool { return operator.Running && operator.Namespace == seen.Name })
	label := v1alpha1.Mode(seen.Labels[v1alpha1.ModeLabel])
	switch {
	case own >= 0:
		namespace.Mode, namespace.Note = r.Operators[own].Mode, "set by the flags of its own operator"
	case seen.LabelsHidden:
		namespace.Mode = modeUnknown
		if status := kube.PolicyStatus(seen.Policy); isFresh(status, observed.Now) && status.Mode.Valid() {
			namespace.Mode, namespace.Note = status.Mode, "as its RepairPolicy's status says"
		} else if isFresh(status, observed.Now) {
			namespace.Mode = modeOff
		}
		r.NotChecked = append(r.NotChecked, "the labels of the namespace "+seen.Name+": you may not get it")
	case label.Valid():
		namespace.Mode = label
	default:
		namespace.Mode = modeOff
		r.findTypos(seen)
	}
	if !namespace.Mode.Valid() {
		return
	}
	running := slices.DeleteFunc(slices.Clone(r.Operators), func(operator kube.Operator) bool { return !operator.Running })
	watching := slices.DeleteFunc(slices.Clone(running), func(operator kube.Operator) bool {
		return operator.Namespace != "" && operator.Namespace != seen.Name
	})
	writes := slices.ContainsFunc(watching, func(operator kube.Operator) bool { return !operator.ObserveOnly })
	switch {
	case len(running) > 0 && len(watching) == 0 && !observed.OperatorsHidden:
		namespace.Mode = modeOff
		r.problem(seen.Name, "The namespace has opted in, but every operator watches only one other namespace.",
			"Install an operator in this namespace, or one for the whole cluster.", "")
	case len(watching) > 0 && !writes && namespace.Mode == v1alpha1.ModeRepair:
		namespace.Mode, namespace.Note = v1alpha1.ModeObserve, "the operator runs with --observe-only"
	}
}

// findTypos looks for an attempt to opt in that the operator does not see.
func (r *Report) findTypos(seen *ObservedNamespace) {
	typo := func(problem, value string) {
		// Only a value that clearly says so is taken for repair, which writes.
		mode := v1alpha1.ModeObserve
		if strings.EqualFold(value, string(v1alpha1.ModeRepair)) {
			mode = v1alpha1.ModeRepair
		}
		r.problem(seen.Name, problem+", so the operator leaves the namespace alone.",
			"Set the label "+v1alpha1.ModeLabel+" to repair or observe, in lower case, or remove what is there.", optIn(seen.Name, mode))
	}
	for _, key := range mentions(seen.Labels) {
		value := seen.Labels[key]
		if key == v1alpha1.ModeLabel {
			typo(fmt.Sprintf("The label %s=%s is neither repair nor observe", key, value), value)
		} else {
			typo(fmt.Sprintf("The label %s=%s is not %s", key, value, v1alpha1.ModeLabel), value)
		}
	}
	if value, ok := seen.Annotations[v1alpha1.ModeLabel]; ok {
		typo(v1alpha1.ModeLabel+" is an annotation, where it must be a label", value)
	}
}

// mentions returns the keys that seem meant for wfmend.
func mentions(labels map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(labels)), func(key string) bool {
		return !strings.HasPrefix(strings.ToLower(key), "wfmend")
	})
}

func (r *Report) assessPolicy(namespace *Namespace, seen *ObservedNamespace) {
	if seen.PolicyHidden {
		namespace.Policy = "unknown"
		r.NotChecked = append(r.NotChecked, "the RepairPolicy of "+seen.Name+": you may not get it")
	}
	if seen.Policy == nil {
		return
	}
	tuned, err := kube.Tune(mend.DefaultPolicy(), seen.Policy)
	suspended, _, _ := unstructured.NestedBool(seen.Policy.Object, "spec", "suspend")
	switch {
	case err != nil:
		namespace.Policy = "invalid"
		r.problem(seen.Name, fmt.Sprintf("The RepairPolicy cannot be used, so nothing is written in the namespace: %v.", err),
			"Correct it.", "kubectl edit repairpolicy "+v1alpha1.PolicyName+" -n "+seen.Name)
	case suspended:
		namespace.Policy = "suspended"
	default:
		namespace.Policy = "valid"
	}
	if namespace.Mode == v1alpha1.ModeRepair && tuned.Mode() != v1alpha1.ModeRepair {
		namespace.Mode, namespace.Note = v1alpha1.ModeObserve, "its RepairPolicy lets no rule write"
	}
}
