// Package retry plans how to cut a Workflow's graph back to one that an undamaged run could have left, so
// that Argo creates the missing work as it does in a first run. It has no client and no clock.
package retry

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// Input is a Workflow, and what its user asks for.
type Input struct {
	Workflow *argo.Workflow
	Graph    *argo.Graph
	// Pods are the Workflow's. With AllPods, one that is not among them does not exist.
	Pods    []*argo.Pod
	AllPods bool
	// Claims has when each of the Workflow's volume claims was created. It is nil if that is not known.
	Claims map[string]time.Time
	// Proven has how open nodes really ended, by id. Any other open node counts as unfinished.
	Proven map[string]Ending
	// Past is what the nodes no longer show of earlier runs.
	Past engine.Past
	// From names steps to run again even if they succeeded.
	From []string
	// Parameters has new values for parameters of the Workflow.
	Parameters map[string]string
	Now        time.Time
}

// Ending is how a node ended. A zero time leaves the node's own.
type Ending struct {
	Phase                 argo.Phase
	Why                   string
	StartedAt, FinishedAt time.Time
}

// Plan is what a retry does to one Workflow.
type Plan struct {
	Runs     []Step
	Kept     []Step
	Warnings []string

	in Input
	// Each node is in one of these at most, and any other stays as it is.
	removed, reopened []*argo.Node
	closed            map[*argo.Node]Ending
	spec              *spec
	hasGlobalOutputs  bool
	// abandoned has the groups that the last retry left without their work.
	abandoned map[*argo.Node]bool
}

// ErrNothingToDo is returned for a Workflow in which all work has run and none has failed it.
var ErrNothingToDo = errors.New("nothing in it has failed or is missing; name a step with --from to repeat it")

// fate is what becomes of a node.
type fate int

const (
	keep fate = iota
	reopen
	remove
)

// planner has its slices by Node.Index.
type planner struct {
	Input
	definition *argo.Definition
	spec       *spec
	changes    *changes

	// insideDAG has the nodes that lie in a DAG, however deep. Only a DAG follows links.
	insideDAG []bool
	// named has the nodes that From names.
	named []bool
	// outdated has the steps that were decided before an earlier retry ran again what they follow.
	outdated []bool
	// containsFailure has the nodes in which Argo has seen something fail, or may have before a repair.
	containsFailure []bool
	// forced has the nodes with work in them that runs again even if their failure is excused.
	forced []bool
	// unfinished has the nodes that are open, or that succeeded without all their work.
	unfinished []bool

	fates   []fate
	reasons []Reason
	// missing has the steps without a node, by their reopened group.
	missing map[*argo.Node][]string
	stop    stopEvidence
}

// New plans a retry, or says why there must be none. It changes nothing in its input.
func New(in Input) (*Plan, error) {
	p, err := newPlanner(in)
	if err != nil {
		return nil, err
	}
	if err := p.refuse(); err != nil {
		return nil, err
	}
	if err := p.markNamed(); err != nil {
		return nil, err
	}
	p.markOutdated()
	p.assess()
	if err := p.cut(); err != nil {
		return nil, err
	}
	if err := p.checkNamed(); err != nil {
		return nil, err
	}
	if err := p.refuseOutdated(); err != nil {
		return nil, err
	}
	if err := p.refuseFaults(); err != nil {
		return nil, err
	}
	if err := p.refuseReordering(); err != nil {
		return nil, err
	}
	if err := p.refuseHeldLocks(); err != nil {
		return nil, err
	}
	plan := p.plan()
	if err := p.refuseRepeats(plan); err != nil {
		return nil, err
	}
	return plan, nil
}

func newPlanner(in Input) (*planner, error) {
	definition, err := argo.NewDefinition(in.Workflow, in.Graph)
	if err != nil {
		return nil, err
	}
	spec, err := readSpec(in.Workflow)
	if err != nil {
		return nil, fmt.Errorf("decoding the spec: %w", err)
	}
	count := len(in.Graph.Nodes)
	p := &planner{
		Input: in, definition: definition, spec: spec,
		named: make([]bool, count), outdated: make([]bool, count), forced: make([]bool, count), unfinished: make([]bool, count),
		fates: make([]fate, count), reasons: make([]Reason, count), missing: map[*argo.Node][]string{},
	}
	p.insideDAG, p.containsFailure = make([]bool, count), make([]bool, count)
	for _, node := range in.Graph.Nodes {
		p.insideDAG[node.Index] = node.Parent != nil && (node.Parent.Type == argo.TypeDAG || p.insideDAG[node.Parent.Index])
	}
	p.changes, err = traceChanges(in, definition, spec)
	return p, err
}

func (p *planner) plan() *Plan {
	plan := &Plan{in: p.Input, spec: p.spec, closed: map[*argo.Node]Ending{}, abandoned: p.abandonedGroups()}
	plan.hasGlobalOutputs = p.definition.GlobalOutputs
	var kept []*argo.Node
	for _, node := range p.Graph.Nodes {
		switch {
		case p.fates[node.Index] == remove:
			plan.removed = append(plan.removed, node)
		case p.fates[node.Index] == reopen:
			plan.reopened = append(plan.reopened, node)
		case p.open(node) || node.Phase.Open() || node.Copied():
			kept = append(kept, node)
		}
	}
	for _, node := range slices.Backward(kept) {
		plan.closed[node] = p.endingOf(node, plan.closed)
	}
	plan.Runs, plan.Kept = p.listSteps()
	plan.Warnings = p.warnings(plan)
	return plan
}

// endingOf closes a node that is kept. Left open, it would keep its DAG running or cause an extra attempt.
func (p *planner) endingOf(node *argo.Node, closed map[*argo.Node]Ending) Ending {
	if ending, proven := p.Proven[node.ID]; proven {
		return ending
	}
	switch {
	case node.Copied(): // Left Skipped, it would make Argo omit each task that asks for its success.
		return Ending{Phase: argo.Succeeded, Why: "it had succeeded in the Workflow that was resubmitted (" + node.Message + ")"}
	case node.Daemoned:
		return Ending{Phase: argo.Succeeded, Why: "the retry stopped this daemon"}
	case node.Phase.Open() && node.Type == argo.TypeContainer && node.Parent != nil && node.Parent.Copied():
		return Ending{Phase: argo.Succeeded, Why: "its pod had succeeded in the Workflow that was resubmitted"}
	case node.Phase.Open() && p.allSucceededIn(node, closed):
		return Ending{Phase: argo.Succeeded, Why: "all its work is there and succeeded"}
	case node.Phase.Open():
		return Ending{Phase: argo.Failed, Why: "it never ended, and the retry does not need it"}
	}
	return Ending{Phase: node.Phase}
}

// allSucceededIn leaves out the attempts of a step that runs again, since one that succeeded would count in place of
// the one that is retried.
func (p *planner) allSucceededIn(group *argo.Node, closed map[*argo.Node]Ending) bool {
	mayCount := group.Role == argo.RoleAttempt && (p.fates[group.Parent.Index] != keep || p.phase(group.Parent) != argo.Succeeded)
	if group.IsLeaf() || mayCount || len(group.Members) == 0 {
		return false
	}
	causes, known := p.causes(group)
	return known && len(causes.missing) == 0 && !slices.ContainsFunc(group.Members, func(member *argo.Node) bool {
		succeeded := member.Phase == argo.Succeeded || member.Copied() || member.Type.Group() && closed[member].Phase == argo.Succeeded
		return member.Role != argo.RoleHook && !succeeded
	})
}

// Same reports whether two plans for one Workflow run the same work under the same spec.
func (p *Plan) Same(other *Plan) bool {
	sameNode := func(a, b *argo.Node) bool { return a.ID == b.ID }
	sameStep := func(a, b Step) bool { return a.Name == b.Name && a.Repeats == b.Repeats }
	return p.in.Workflow.Run().Equal(other.in.Workflow.Run()) &&
		p.in.Workflow.Status.Phase == other.in.Workflow.Status.Phase &&
		slices.Equal(p.in.Workflow.Spec, other.in.Workflow.Spec) &&
		slices.EqualFunc(p.removed, other.removed, sameNode) &&
		slices.EqualFunc(p.Runs, other.Runs, sameStep)
}
