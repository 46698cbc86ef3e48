package oracle

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wfmend/wfmend/test/explore/history"
)

type writeJudge struct {
	*state
	findings []Finding
	// closed has the write by which wfmend closed each node of the running Workflow.
	closed map[history.Path]int
	// operatorWrite is the Workflow's latest write, if that is the operator's.
	operatorWrite int
	// counted keeps a fault that outlasts several runs from counting again.
	counted map[history.Path]bool
}

func judgeWrites(h *history.History) []Finding {
	j := &writeJudge{state: newState(h.Scenario), closed: map[history.Path]int{}, counted: map[history.Path]bool{}}
	for at, event := range h.Events {
		switch {
		case event.Rest == history.Completed:
			j.countLeftovers(at)
		case event.Type != history.WorkflowWritten:
		case event.Workflow.StartsRun(j.workflow):
			clear(j.closed)
			if j.commanded() {
				j.judgeKept(at, event.Workflow)
			}
		case j.byWfmend(event.Workflow):
			j.judgeWrite(at, event.Workflow)
		default:
			j.watchArgo(event.Workflow)
		}
		if event.Type == history.WorkflowWritten {
			j.operatorWrite = 0
			if j.byWfmend(event.Workflow) && !j.commanded() {
				j.operatorWrite = at
			}
		}
		j.apply(at, event)
	}
	return j.findings
}

func (j *writeJudge) add(outcome Outcome, at int, path history.Path, detail string) {
	j.findings = append(j.findings, Finding{outcome, at, path, detail})
}

func (j *writeJudge) judgeWrite(at int, next *history.Workflow) {
	sameNodes := maps.EqualFunc(j.workflow.Nodes, next.Nodes, func(before, after *history.Node) bool {
		return slices.Equal(before.Children, after.Children)
	})
	if !j.commanded() && (!sameNodes || next.Phase != j.workflow.Phase) {
		j.add(Overstepped, at, history.Root, "")
	}
	for _, node := range j.changed(next) {
		before := j.workflow.Nodes[node.Path]
		if j.endsRed(node) || j.commanded() && j.servesNow(before) {
			continue // How the run then ends is what counts.
		}
		if before.Phase.Open() && !next.Completed {
			j.closed[node.Path] = at
		}
		j.judgeChange(at, before, node.Phase)
	}
}

// judgeKept takes the nodes that `wfmend retry` keeps and closes. What it reopens is judged by the run that follows.
func (j *writeJudge) judgeKept(at int, next *history.Workflow) {
	for _, node := range j.changed(next) {
		if before := j.workflow.Nodes[node.Path]; !node.Phase.Open() && !before.Daemoned {
			j.judgeChange(at, before, node.Phase)
		}
	}
}

func (j *writeJudge) judgeChange(at int, node *history.Node, to history.Phase) {
	truth := j.truthOf(node)
	outcome := WrongPhase
	switch {
	case truth.allows(to) && slices.Equal(truth.phases, anyPhase):
		outcome = Unjudged
	case truth.allows(to):
		outcome = Right
	case to == history.Succeeded && truth.isRed():
		outcome = FalseGreen
	}
	j.add(outcome, at, node.Path, fmt.Sprintf("%s was made %s, and should be %v: %s", node.Phase, to, truth.phases, truth.why))
}

// watchArgo takes a write of Argo's, which may show that one of wfmend's came too early.
func (j *writeJudge) watchArgo(next *history.Workflow) {
	for _, node := range j.changed(next) {
		if at, closed := j.closed[node.Path]; closed {
			j.add(TooEarly, at, node.Path, "Argo then made it "+string(node.Phase))
			delete(j.closed, node.Path)
		}
		// Argo drops a pass whose write conflicts, also after it has sent the signal.
		stopped := j.workflow.Nodes[node.Path].Daemoned && j.pods[node.Path] != nil && j.pods[node.Path].fate == history.PodStopped
		if stopped && node.Phase.Red() && j.operatorWrite > 0 {
			j.add(StopLost, j.operatorWrite, node.Path, "Argo went on to fail it")
		}
	}
	for _, node := range sorted(next) {
		if j.workflow.Nodes[node.Path] != nil || node.Path.InHook() {
			continue
		}
		for group, at := range j.closed {
			if node.Path.Inside(group) {
				j.add(TooEarly, at, group, "Argo then added "+string(node.Path))
				delete(j.closed, group)
			}
		}
	}
}

func (j *writeJudge) countLeftovers(at int) {
	for _, node := range sorted(j.workflow) {
		if j.counted[node.Path] {
			continue
		}
		truth, pod := j.truthOf(node), j.pods[node.Path]
		switch {
		case node.Phase.Open() || !truth.allows(node.Phase):
			j.add(Unrepaired, at, node.Path, fmt.Sprintf("it is %s, and should be %v: %s", node.Phase, truth.phases, truth.why))
		case node.Served && node.Phase.Red() && pod != nil && pod.crashed():
			j.add(CrashKept, at, node.Path, truth.why)
		default:
			continue
		}
		j.counted[node.Path] = true
	}
}

// servesNow reports a running daemon, or one of its containers.
func (j *writeJudge) servesNow(node *history.Node) bool {
	if node.Type != "Container" {
		return node.Daemoned
	}
	owner := j.ownerOf(node)
	return owner != nil && owner.Daemoned
}
