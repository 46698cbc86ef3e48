package facts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// Activity is what could still move a Workflow that has not completed, and what only seems to.
type Activity struct {
	// Waits says what it rightly waits for, in words. It is empty if nothing runs or waits.
	Waits []string
	// PodsDone has the nodes whose pod has done its work or is gone, and that Argo has not gone past.
	PodsDone []*argo.Node
	// DeadLocks has the waits for a lock that nothing is going to release.
	DeadLocks []DeadLock
	// SuspendedPastStop reports a suspension that keeps Argo from acting on a stop or a deadline.
	SuspendedPastStop bool
	// LastEvent is the newest moment that bears on these and that the status does not show, such as a
	// pod's end. It may lie ahead, as a deadline does.
	LastEvent time.Time
}

// DeadLock is a wait for a lock that is free, or that a node holds which has ended.
type DeadLock struct {
	Lock string
	// Waiter is nil if the whole Workflow waits, and Holder if the lock is free.
	Waiter, Holder *argo.Node
}

// freeLock matches Argo's message for a lock in its own memory, which counts the free places. The
// message for one in a database counts the holders, and is worded differently.
var freeLock = regexp.MustCompile(`^Waiting for (\S+) lock\. Lock status: [1-9]\d*/\d+$`)

// FreeLock names the lock that a message calls both awaited and free, or gives "".
func FreeLock(message string) string {
	if match := freeLock.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

type activityFinder struct {
	Activity
	Snapshot
	definition *argo.Definition
	pods       Pods
	reach      engine.Reach
	exists     map[*argo.Pod]bool
}

// FindActivity takes a pod that it cannot see for one that runs.
func FindActivity(snapshot Snapshot, definition *argo.Definition, pods Pods, reach engine.Reach) Activity {
	f := activityFinder{Snapshot: snapshot, definition: definition, pods: pods, reach: reach}
	f.exists = make(map[*argo.Pod]bool, len(snapshot.Pods))
	for _, pod := range snapshot.Pods {
		f.exists[pod] = true
	}
	f.checkWorkflow()
	for _, node := range snapshot.Graph.Nodes {
		f.checkNode(node)
	}
	for _, pod := range snapshot.Pods {
		if pod.Of(snapshot.Workflow) && !pod.Finished() && !pod.Agent && f.awaitedUnseen(pod) {
			f.wait("the pod %q, which has not finished", pod.Name)
		}
	}
	return f.Activity
}

// awaitedUnseen reports a pod that the status does not show yet, or an old one whose name a node needs.
func (f *activityFinder) awaitedUnseen(pod *argo.Pod) bool {
	node := f.Graph.ByID[pod.NodeID]
	if node == nil {
		return pod.DeletedAt.IsZero()
	}
	return node.Phase.Open() && f.pods[node] != pod
}

func (f *activityFinder) wait(format string, args ...any) {
	f.Waits = append(f.Waits, fmt.Sprintf(format, args...))
}

func (f *activityFinder) checkWorkflow() {
	status := f.Workflow.Status
	switch lock := FreeLock(status.Message); {
	case lock != "":
		f.DeadLocks = append(f.DeadLocks, DeadLock{Lock: lock})
	case status.Phase == argo.Pending:
		f.wait("Argo to start it: %q", status.Message)
	case f.definition.Locks && f.Workflow.QueuedForLock():
		f.wait("a lock that the whole Workflow needs")
	}
	switch {
	case !f.definition.Suspended:
	case f.definition.Shutdown != "":
		f.SuspendedPastStop = true
	case f.definition.Deadline != nil && !status.StartedAt.IsZero():
		f.SuspendedPastStop = true
		f.LastEvent = status.StartedAt.Add(*f.definition.Deadline)
	default:
		f.wait("`argo resume`, since it is suspended")
	}
}

func (f *activityFinder) needsPod(node *argo.Node) bool {
	return node.Type == argo.TypePod && (node.Phase.Open() || f.Workflow.AwaitsTaskResult(node))
}

func (f *activityFinder) checkNode(node *argo.Node) {
	stranded := f.reach.Stranded(node)
	switch {
	case node.Phase.Open() && node.Lock.Waiting != "":
		if !stranded {
			f.checkLock(node)
		}
	case f.needsPod(node):
		f.checkPod(node)
	case !node.Phase.Open():
	case node.Type == argo.TypeHTTP || node.Type == argo.TypePlugin:
		f.wait("the %s step %q", node.Type, node.Label())
	case stranded:
	case node.Type == argo.TypeSuspend:
		f.wait("the suspend step %q, until `argo resume` or the end of its duration", node.Label())
	case node.Type == argo.TypeRetry && strings.HasPrefix(node.Message, "Backoff for"):
		f.wait("the next attempt of %q: %q", node.Label(), node.Message)
	}
}

func (f *activityFinder) checkLock(node *argo.Node) {
	lock := node.Lock.Waiting
	if FreeLock(node.Message) != "" {
		f.DeadLocks = append(f.DeadLocks, DeadLock{Lock: lock, Waiter: node})
		return
	}
	holders := f.Workflow.LockHolders(lock)
	inUse := slices.ContainsFunc(holders, func(id string) bool {
		holder := f.Graph.ByID[id]
		return holder == nil || holder.Phase.Open()
	})
	// Other Workflows may hold a semaphore too, so this one must fill all its places.
	fillsIt := strings.HasSuffix(node.Message, fmt.Sprintf("Lock status: 0/%d", len(holders)))
	if len(holders) == 0 || inUse || !fillsIt {
		f.wait("the lock %q, which %q needs", lock, node.Label())
		return
	}
	f.DeadLocks = append(f.DeadLocks, DeadLock{Lock: lock, Waiter: node, Holder: f.Graph.ByID[holders[0]]})
}

func (f *activityFinder) checkPod(node *argo.Node) {
	pod := f.pods[node]
	switch {
	case pod != nil && pod.Finished():
		f.podDone(node, pod.LastEnd())
	case node.WasDaemon() && (node.Daemoned || !node.Phase.Open()):
	case pod != nil && pod.Leftover != nil:
		f.podDone(node, pod.Leftover.KilledAt)
	case !f.AllPods || f.exists[pod]:
		f.wait("the pod of %q, which is %s", node.Label(), node.Phase)
	case node.Phase != argo.Pending:
		f.podDone(node, time.Time{})
	case node.Message != "" && !f.reach.Stranded(node):
		// Argo keeps trying to create a pod that was refused, as over a quota.
		f.wait("the pod of %q to be created: %q", node.Label(), node.Message)
	}
}

func (f *activityFinder) podDone(node *argo.Node, since time.Time) {
	f.PodsDone = append(f.PodsDone, node)
	f.LastEvent = argo.Latest(f.LastEvent, since)
}
