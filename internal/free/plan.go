// Package free turns the remedy for a stall into writes, and makes them with the user's own rights.
package free

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/stall"
)

// maxNamed keeps a plan readable, and the ledger small.
const maxNamed = 5

// ErrNotStalled is the answer for a Workflow that has completed, or that may yet move by itself.
var ErrNotStalled = errors.New("it is not stalled")

// Plan is what `wfmend free` does to one Workflow. The Workflow is written first, since only that write
// fails if the Workflow has moved in the meantime.
type Plan struct {
	Stall *stall.Stall
	// Steps says what the writes do, in words.
	Steps []string

	hang *mend.Hang
	now  time.Time
	// costs has what these writes cost beyond what the stall's advice says.
	costs []string
	// unfinished has the pods that exist and have not finished, by node id.
	unfinished map[string]*argo.Pod
	edit       edit
	pods       []podWrite
	results    []resultWrite
}

type podWrite struct {
	action podAction
	pod    *argo.Pod
}

type podAction int

const (
	stopPod podAction = iota
	forceDeletePod
	killSidecars
)

// resultWrite sets one label of a WorkflowTaskResult, or for an empty value removes it.
type resultWrite struct {
	name, label, value string
}

// NewPlan fails with the reason if there is nothing that it may do.
func NewPlan(hang *mend.Hang, now time.Time) (*Plan, error) {
	p := &Plan{Stall: hang.Stall, hang: hang, now: now.UTC().Truncate(time.Second), unfinished: map[string]*argo.Pod{}}
	for _, pod := range hang.Pods {
		if pod.Of(hang.Workflow) && !pod.Finished() {
			p.unfinished[pod.NodeID] = pod
		}
	}
	if p.resumeEnd() {
		return p, nil
	}
	switch {
	case hang.Stall == nil && hang.Workflow.Completed():
		return nil, fmt.Errorf("%w: it has ended as %s", ErrNotStalled, hang.Workflow.Status.Phase)
	case hang.Stall == nil:
		return nil, fmt.Errorf("%w: it is waiting for %s", ErrNotStalled, WaitsFor(hang))
	}
	return p, p.planRemedy(hang.Stall.Remedy)
}

// WaitsFor names the first thing that a Workflow waits for, and counts the others.
func WaitsFor(hang *mend.Hang) string {
	text := stall.Describe(hang.Input, hang.Waits[0])
	if more := len(hang.Waits) - 1; more > 0 {
		text += fmt.Sprintf(", and for %d more", more)
	}
	return text
}

func (p *Plan) planRemedy(remedy stall.Remedy) error {
	switch remedy.Action {
	case stall.NoAction:
		return fmt.Errorf("`wfmend free` cannot help, since %s. %s", p.Stall.Evidence, strings.TrimSuffix(p.Stall.Advice, "."))
	case stall.Restore:
		p.restore()
	case stall.End:
		p.end()
	case stall.RemoveCompletedLabel:
		p.edit.setLabel(argo.CompletedLabel, "false")
		p.say("take back the label that calls it completed")
	case stall.RaiseParallelism:
		p.edit.setParallelism(p.hang.Workflow, remedy.Parallelism)
		p.say("raise its parallelism to %d", remedy.Parallelism)
	case stall.CompleteTaskResults:
		p.completeResults(remedy.Nodes)
		p.say("tell Argo not to wait for the task result of %s", nameNodes(remedy.Nodes))
	case stall.RelabelTaskResults:
		p.relabelResults(remedy.Nodes)
	case stall.KillSidecars:
		p.writePods(killSidecars, remedy.Pods)
		p.say("kill the sidecars in %s", namePods(remedy.Pods))
	case stall.ForceDeletePods:
		p.forceDelete(remedy.Pods)
	case stall.DropArtifactFinalizer:
		p.edit.dropFinalizer(p.hang.Workflow, argo.ArtifactFinalizer)
		p.say("drop the finalizer %s", argo.ArtifactFinalizer)
	case stall.Nudge:
	}
	if remedy.ThenEnd {
		p.end()
	}
	if len(p.Steps) == 0 {
		p.say("make Argo look at it again") // The ledger's entry does that.
	}
	return nil
}

func (p *Plan) say(format string, args ...any) {
	if step := fmt.Sprintf(format, args...); !slices.Contains(p.Steps, step) {
		p.Steps = append(p.Steps, step)
	}
}

func (p *Plan) restore() {
	var changes []string
	for _, finding := range p.hang.Restore {
		changes = append(changes, fmt.Sprintf("%q as %s", finding.Node.Label(), finding.To))
	}
	p.say("close %s", stall.FirstOf(changes, maxNamed))
}

// completeResults marks both records: Argo copies an object's label into the Workflow on every pass.
func (p *Plan) completeResults(nodes []*argo.Node) {
	for _, node := range nodes {
		p.edit.markSynced(p.hang.Workflow, node)
		known := p.hang.TaskResults
		if result := known[node.ID]; known == nil || result != nil && result.Incomplete {
			p.completeResult(node.ID)
		}
	}
}

func (p *Plan) completeResult(name string) {
	if write := (resultWrite{name, argo.OutputsReportedLabel, "true"}); !slices.Contains(p.results, write) {
		p.results = append(p.results, write)
	}
}

func (p *Plan) relabelResults(nodes []*argo.Node) {
	for _, node := range nodes {
		p.results = append(p.results, resultWrite{node.ID, argo.InstanceLabel, p.hang.Workflow.Labels[argo.InstanceLabel]})
	}
	p.say("give the task result of %s the Workflow's instance id", nameNodes(nodes))
}

// forceDelete also completes the pods' results, for which Argo would wait some minutes more.
func (p *Plan) forceDelete(pods []*argo.Pod) {
	p.writePods(forceDeletePod, pods)
	for _, pod := range pods {
		if result := p.hang.TaskResults[pod.NodeID]; result != nil && result.Incomplete {
			p.completeResult(pod.NodeID)
		}
	}
	p.say("force-delete %s", namePods(pods))
}

func (p *Plan) writePods(action podAction, pods []*argo.Pod) {
	for _, pod := range pods {
		p.pods = append(p.pods, podWrite{action, pod})
	}
}

// Workflow is the one that the plan was made for.
func (p *Plan) Workflow() *argo.Workflow { return p.hang.Workflow }

// Summary is a plan as the user sees it.
type Summary struct {
	Reason   v1alpha1.Reason
	Evidence string
	Action   stall.Action
	Steps    []string
	Cost     string
	// ThenRetry reports that a retry is the next step if the Workflow ends as a failure.
	ThenRetry bool
}

// Summary keeps nothing of the Workflow in memory.
func (p *Plan) Summary() Summary {
	found := p.Stall
	cost := strings.TrimSpace(found.Advice + " " + strings.Join(p.costs, " "))
	return Summary{
		Reason: found.Reason, Evidence: found.Evidence, Action: found.Remedy.Action, Steps: p.Steps, Cost: cost,
		ThenRetry: !found.Remedy.Final && p.hang.Definition.Shutdown == "",
	}
}

// Same reports whether both plans make the same writes for the same cause.
func (s Summary) Same(other Summary) bool {
	return s.Reason == other.Reason && slices.Equal(s.Steps, other.Steps)
}

// Command is the plan as the ledger records it.
func (p *Plan) Command() v1alpha1.Command {
	return v1alpha1.Command{
		Name: v1alpha1.CommandFree, At: p.now, Reason: p.Stall.Reason,
		Evidence: slices.Concat([]string{shorten(p.Stall.Evidence)}, p.Steps),
	}
}

func nameNodes(nodes []*argo.Node) string {
	var names []string
	for _, node := range nodes {
		names = append(names, fmt.Sprintf("%q", node.Label()))
	}
	return stall.FirstOf(names, maxNamed)
}

func namePods(pods []*argo.Pod) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	if len(names) == 1 {
		return "the pod " + names[0]
	}
	return "the pods " + stall.FirstOf(names, maxNamed)
}

// shorten bounds text that quotes the kubelet or Argo, before it is stored.
func shorten(text string) string {
	const maxRunes = 400
	if runes := []rune(text); len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "..."
	}
	return text
}
