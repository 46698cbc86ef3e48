//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// workflow is the name of a submitted Workflow.
type workflow string

// state is decoded here and not by package argo, so that a fault there cannot hide itself.
type state struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Phase string          `json:"phase"`
		Nodes map[string]node `json:"nodes"`
	} `json:"status"`
}

type node struct {
	Name    string `json:"name"`
	Phase   string `json:"phase"`
	Message string `json:"message"`
}

func submit(t *testing.T, scenario string) workflow {
	t.Helper()
	name := argoCLI(t, "submit", "testdata/"+scenario+".yaml", "--labels", ownLabel, "--serviceaccount", account, "--output=name")
	t.Cleanup(func() {
		t.Log("\n" + argoCLI(t, "get", name, "--no-color"))
		kubectl(t, "delete", "workflows.argoproj.io", name)
	})
	return workflow(name)
}

func (w workflow) state(t *testing.T) state {
	t.Helper()
	return get[state](t, "workflows.argoproj.io", string(w))
}

// node finds a node by its name below the Workflow's.
func (w workflow) node(t *testing.T, name string) node {
	t.Helper()
	for _, n := range w.state(t).Status.Nodes {
		if n.Name == string(w)+"."+name {
			return n
		}
	}
	t.Fatalf("%s has no node %s", w, name)
	return node{}
}

func (w workflow) awaitCompletion(t *testing.T, phase string) {
	t.Helper()
	eventually(t, string(w)+" completes", func() bool { return w.state(t).Labels[argo.CompletedLabel] == "true" })
	if got := w.state(t).Status.Phase; got != phase {
		t.Fatalf("%s is %s, want %s", w, got, phase)
	}
}

// failThenRetry lets the first run fail at its gate, and retries it with the gate open.
func (w workflow) failThenRetry(t *testing.T) {
	t.Helper()
	w.awaitCompletion(t, "Failed")
	argoCLI(t, "retry", string(w), "--parameter", "code=0")
}

// notes returns the notes of wfmend's Events with this reason.
func (w workflow) notes(t *testing.T, reason string) []string {
	t.Helper()
	var notes []string
	for _, event := range get[eventsv1.EventList](t, "events.events.k8s.io", "--field-selector=regarding.name="+string(w)).Items {
		if event.Reason == reason && strings.HasPrefix(event.ReportingController, "wfmend.io/") {
			notes = append(notes, event.Note)
		}
	}
	return notes
}

func (w workflow) ledger(t *testing.T) v1alpha1.Ledger {
	t.Helper()
	ledger, err := v1alpha1.ParseLedger(w.state(t).Annotations[v1alpha1.LedgerAnnotation])
	if err != nil {
		t.Fatal(err)
	}
	return ledger
}

// expectRepair checks the node, the ledger and the Event.
func (w workflow) expectRepair(t *testing.T, name, phase string, rule v1alpha1.Rule) {
	t.Helper()
	eventually(t, string(w)+" has a Repaired Event", func() bool { return len(w.notes(t, "Repaired")) > 0 })
	if n := w.node(t, name); n.Phase != phase || !strings.HasPrefix(n.Message, v1alpha1.MessagePrefix) {
		t.Errorf("%s is %s with the message %q, want %s with one of wfmend's", n.Name, n.Phase, n.Message, phase)
	}
	nodes, repairs := w.state(t).Status.Nodes, w.ledger(t).Repairs
	if !slices.ContainsFunc(repairs, func(r v1alpha1.Repair) bool { return r.Rule == rule && nodes[r.Node].Name == string(w)+"."+name }) {
		t.Errorf("the ledger has no %s repair of %s: %+v", rule, name, repairs)
	}
	if notes := w.notes(t, "Repaired"); len(notes) != 1 || !strings.Contains(notes[0], string(rule)) {
		t.Errorf("the Events say %q, want one that names %s", notes, rule)
	}
}

func (w workflow) expectUntouched(t *testing.T, name, phase string) {
	t.Helper()
	if n := w.node(t, name); n.Phase != phase {
		t.Errorf("%s is %s, want %s", n.Name, n.Phase, phase)
	}
	if repairs, notes := w.ledger(t).Repairs, w.notes(t, "Repaired"); len(repairs)+len(notes) > 0 {
		t.Errorf("%s was repaired: ledger %+v, Events %q", w, repairs, notes)
	}
}
