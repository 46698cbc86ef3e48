package mend

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/rules"
)

// Failures are the nodes that Argo lists in `workflow.failures`, less the daemons that it provably stopped.
type Failures struct {
	Workflow *argo.Workflow
	Graph    *argo.Graph
	Nodes    []*argo.Node
	// Unjudged says why no daemon was left out, if they could not be judged.
	Unjudged error
}

// Failures works on a running Workflow too, and writes nothing. It fails only if the nodes cannot be read.
func (m *Mender) Failures(ctx context.Context, raw []byte, policy Policy) (*Failures, error) {
	workflow, err := argo.DecodeWorkflow(raw)
	if err != nil {
		return nil, UnreadableError{err}
	}
	r := &Result{Workflow: workflow, Policy: policy}
	if err := m.loadNodes(ctx, r); err != nil {
		return nil, err
	}
	failures := &Failures{Workflow: workflow, Graph: r.Graph}
	var daemons []*argo.Node
	for _, node := range r.Graph.Nodes {
		if !node.Phase.Bad() {
			continue
		}
		failures.Nodes = append(failures.Nodes, node)
		if node.WasDaemon() {
			daemons = append(daemons, node)
		}
	}
	if len(daemons) == 0 {
		return failures, nil
	}
	var stopped map[*argo.Node]bool
	stopped, failures.Unjudged = m.stoppedDaemons(ctx, r, daemons)
	failures.Nodes = slices.DeleteFunc(failures.Nodes, func(node *argo.Node) bool { return stopped[node] })
	return failures, nil
}

// stoppedDaemons needs all the evidence that a repair does: any part may show that a daemon crashed.
func (m *Mender) stoppedDaemons(ctx context.Context, r *Result, daemons []*argo.Node) (map[*argo.Node]bool, error) {
	if why := r.Policy.excludes(r.Workflow.Labels); why != "" {
		return nil, errors.New(why)
	}
	if r.Policy.Modes[v1alpha1.RuleDaemonTeardown] == "" {
		return nil, fmt.Errorf("the rule %s is off", v1alpha1.RuleDaemonTeardown)
	}
	stored, err := r.StoredLedger()
	if err != nil {
		return nil, err
	}
	r.ledger = stored.For(r.Workflow.Run())
	snapshot := r.snapshot(&Memory{})
	if snapshot.Pods, snapshot.GonePods, err = m.Source.Pods(ctx, r.Workflow, daemons); err != nil {
		return nil, fmt.Errorf("reading its pods: %w", err)
	}
	nodes, err := rules.StoppedDaemons(snapshot, r.Policy.ruleOptions())
	if err != nil {
		return nil, err
	}
	stopped := map[*argo.Node]bool{}
	for _, node := range nodes {
		stopped[node] = true
	}
	// Whoever undid a repair takes the failure for real.
	for _, entry := range r.ledger.Repairs {
		if entry.Undone() {
			delete(stopped, r.Graph.ByID[entry.Node])
		}
	}
	return stopped, nil
}
