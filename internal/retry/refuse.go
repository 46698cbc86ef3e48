package retry

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/internal/argo"
)

// quietTime is longer than Argo takes between two steps, since it looks at a Workflow every ten seconds.
const quietTime = 30 * time.Second

// refuse returns what forbids a retry, or nil.
func (p *planner) refuse() error {
	if len(p.Graph.Nodes) > 0 && p.Graph.ByID[p.Workflow.Name] == nil {
		return errors.New("none of its nodes has its own name, so they are not the ones that Argo would go on with")
	}
	for _, node := range p.Graph.Nodes {
		if node.Odd() {
			return fmt.Errorf("its node %q %s; use `argo retry`", node.ID, node.Oddity)
		}
		if field := p.definition.UnknownField(node); field != "" {
			return fmt.Errorf("the template of %q has the field %s, which wfmend does not know; use `argo retry`", p.name(node), field)
		}
	}
	if err := p.refuseRunningPods(); err != nil {
		return err
	}
	if p.Workflow.Completed() {
		return nil
	}
	return p.refuseUnlessHung()
}

func (p *planner) refuseRunningPods() error {
	for _, pod := range p.Pods {
		if pod.Finished() || pod.Agent || pod.Leftover != nil {
			continue
		}
		if node := p.Graph.ByID[pod.NodeID]; node != nil && p.isDaemon(node) {
			continue
		}
		if p.Workflow.Completed() {
			return fmt.Errorf("its pod %[1]s has not ended; wait for it, or run `kubectl delete pod %[1]s -n %[2]s`", pod.Name, p.Workflow.Namespace)
		}
		return fmt.Errorf("its pod %s has not ended; wait for it, or end the Workflow with `argo terminate`", pod.Name)
	}
	return nil
}

func (p *planner) refuseUnlessHung() error {
	if p.Workflow.Status.Phase == argo.Pending || len(p.Graph.Nodes) == 0 {
		return errors.New("it is waiting to start")
	}
	if p.definition.Suspended && p.definition.Shutdown == "" {
		return errors.New("it is suspended; resume it with `argo resume`, or end it with `argo terminate`")
	}
	pods := map[string]*argo.Pod{}
	for _, pod := range p.Pods {
		pods[pod.NodeID] = pod
	}
	abandoned := make([]bool, len(p.Graph.Nodes))
	for _, node := range p.Graph.Nodes {
		around := node.PartOf()
		abandoned[node.Index] = node.NextAttempt() != nil || around != nil && (abandoned[around.Index] || !around.Phase.Open())
		if doing := p.activity(node, pods[node.ID]); doing != "" && !abandoned[node.Index] {
			return fmt.Errorf("its step %q %s; `wfmend explain` says whether it is stuck", p.name(node), doing)
		}
	}
	if last, _ := p.Graph.LastMovedBy(p.Workflow, p.Now); p.Now.Sub(last) < quietTime {
		return fmt.Errorf("it is running, and has moved in the last %s", quietTime)
	}
	return nil
}

// activity says what an open node is still doing, or gives "".
func (p *planner) activity(node *argo.Node, pod *argo.Pod) string {
	switch {
	case !node.Phase.Open():
		return ""
	case node.Lock.Waiting != "":
		return "waits for a lock"
	case node.Type == argo.TypeRetry && strings.HasPrefix(node.Message, "Backoff"):
		return "waits for its next attempt"
	case !node.Type.Work() || node.Type == argo.TypeContainer || node.Daemoned:
		return ""
	case node.StartedAt.IsZero() || !node.FinishedAt.IsZero(): // A memoized resubmit has copied it.
		return ""
	case node.Type != argo.TypePod || pod == nil && (!p.AllPods || node.Phase == argo.Pending):
		return "has not ended"
	case pod != nil && pod.Phase == corev1.PodSucceeded:
		return "has succeeded without Argo noticing, and would be repeated"
	case pod != nil && !pod.Finished():
		return "has not ended"
	}
	return ""
}

// refuseHeldLocks guards a running Workflow. Argo's controller keeps locks in its memory, and releases that of a
// node only when it comes to that node again, or when the Workflow ends.
func (p *planner) refuseHeldLocks() error {
	if p.Workflow.Completed() {
		return nil
	}
	locks := p.Workflow.Status.Synchronization
	for _, lock := range slices.Concat(locks.Mutex.Holding, locks.Semaphore.Holding) {
		name := lock.Mutex + lock.Semaphore
		for _, id := range p.Workflow.LockHolders(name) {
			if node := p.Graph.ByID[id]; node != nil && id != p.Workflow.Name && p.fates[node.Index] != reopen {
				return fmt.Errorf("its step %q still holds the lock %s; end the Workflow with `wfmend free` first", p.name(node), name)
			}
		}
	}
	return nil
}
