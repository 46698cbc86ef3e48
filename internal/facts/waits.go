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
	// Waits has all that runs or is waited for, whether or not it will ever end.
	Waits []Wait
	// PodsDone has the nodes whose pod has done its work or is gone, and that Argo has not gone past.
	PodsDone []*argo.Node
	// DeadLocks has the waits for a lock that no other Workflow holds.
	DeadLocks []DeadLock
	// LastEvent is the newest end of those pods, which the status does not show.
	LastEvent time.Time
}

// Idle reports that nothing but daemons runs, and that Argo has no pod or lock to attend to.
func (a Activity) Idle() bool { return len(a.Waits)+len(a.PodsDone)+len(a.DeadLocks) == 0 }

// Awaited is a kind of thing that a Workflow waits for.
type Awaited int

// The kinds of wait.
const (
	// AwaitsPod is for a pod that exists, or that may exist since the pods were not read.
	AwaitsPod Awaited = iota
	// AwaitsPodCreation is for a pod that was refused, as over a quota. Argo keeps trying.
	AwaitsPodCreation
	// AwaitsAgent is for an HTTP or Plugin step.
	AwaitsAgent
	AwaitsLock
	// AwaitsPlace is for a place under the parallelism of Argo's controller.
	AwaitsPlace
	// AwaitsStart is for anything else that keeps the Workflow Pending.
	AwaitsStart
	// AwaitsResume is for a suspend step, or without a node for the whole Workflow.
	AwaitsResume
	AwaitsBackoff
)

// Wait is one thing that a Workflow waits for.
type Wait struct {
	For Awaited
	// Node is nil if the whole Workflow waits, or if the pod has no node yet.
	Node *argo.Node
	// Pod is set if it is known.
	Pod  *argo.Pod
	Lock string
}

// DeadLock is a wait for a lock that is free, or that only the Workflow itself holds.
type DeadLock struct {
	Lock string
	// Waiter is nil if the whole Workflow waits, and Holder if the lock is free.
	Waiter, Holder *argo.Node
}

// freeLock matches Argo's message for a lock in its own memory, which counts the free places. The
// message for one in a database counts the holders, and is worded differently.
var freeLock = regexp.MustCompile(`^Waiting for \S+ lock\. Lock status: [1-9]\d*/\d+$`)

const postponedMessage = "Workflow processing has been postponed"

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
			f.wait(Wait{For: AwaitsPod, Pod: pod})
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
	// A daemon that a memoized resubmit has copied has no start time, and so is matched with no pod.
	return node.Phase.Open() && !node.Daemoned && f.pods[node] != pod
}

func (f *activityFinder) wait(wait Wait) { f.Waits = append(f.Waits, wait) }

func (f *activityFinder) checkWorkflow() {
	status := f.Workflow.Status
	switch lock := argo.AwaitedLock(status.Message); {
	case freeLock.MatchString(status.Message):
		f.DeadLocks = append(f.DeadLocks, DeadLock{Lock: lock})
	case lock != "":
		f.wait(Wait{For: AwaitsLock, Lock: lock})
	case status.Phase == argo.Pending && strings.HasPrefix(status.Message, postponedMessage):
		f.wait(Wait{For: AwaitsPlace})
	case status.Phase == argo.Pending:
		f.wait(Wait{For: AwaitsStart})
	case f.definition.Locks && f.Workflow.QueuedForLock() && !f.holdsOwnLock():
		f.wait(Wait{For: AwaitsLock})
	}
	if f.definition.Suspended {
		f.wait(Wait{For: AwaitsResume})
	}
}

// holdsOwnLock reports that the Workflow has won its lock, so that an entry which calls it awaited is stale
// or is a step's.
func (f *activityFinder) holdsOwnLock() bool {
	return slices.ContainsFunc(f.Workflow.Peer().Locks, func(lock string) bool {
		return slices.Contains(f.Workflow.LockHolders(lock), f.Workflow.Name)
	})
}

func (f *activityFinder) needsPod(node *argo.Node) bool {
	return node.Type == argo.TypePod && (node.Phase.Open() || f.Workflow.AwaitsTaskResult(node))
}

func (f *activityFinder) checkNode(node *argo.Node) {
	stranded := f.reach.Stranded(node)
	switch {
	case node.Phase.Open() && node.Lock.Waiting != "" && !slices.Contains(f.Workflow.LockHolders(node.Lock.Waiting), node.ID):
		if !stranded {
			f.checkLock(node)
		}
	case f.needsPod(node):
		f.checkPod(node)
	case !node.Phase.Open():
	case node.Type == argo.TypeHTTP || node.Type == argo.TypePlugin:
		f.wait(Wait{For: AwaitsAgent, Node: node})
	case stranded:
	case node.Type == argo.TypeSuspend && node.Phase == argo.Running: // One that a memoized resubmit has copied is Pending.
		f.wait(Wait{For: AwaitsResume, Node: node})
	case node.Type == argo.TypeRetry && strings.HasPrefix(node.Message, "Backoff for"):
		f.wait(Wait{For: AwaitsBackoff, Node: node})
	}
}

// checkLock counts no wait for the Workflow's own nodes: whatever could end those is a wait of its own.
func (f *activityFinder) checkLock(node *argo.Node) {
	lock := node.Lock.Waiting
	if freeLock.MatchString(node.Message) {
		f.DeadLocks = append(f.DeadLocks, DeadLock{Lock: lock, Waiter: node})
		return
	}
	holders := f.Workflow.LockHolders(lock)
	known := len(holders) > 0 && !slices.ContainsFunc(holders, func(id string) bool { return f.Graph.ByID[id] == nil })
	if !known || !takesAllPlaces(node.Message, len(holders)) {
		f.wait(Wait{For: AwaitsLock, Node: node, Lock: lock})
		return
	}
	f.DeadLocks = append(f.DeadLocks, DeadLock{Lock: lock, Waiter: node, Holder: f.Graph.ByID[holders[0]]})
}

// takesAllPlaces reads either of Argo's two messages, since other Workflows may hold a semaphore too.
func takesAllPlaces(message string, holders int) bool {
	return strings.HasSuffix(message, fmt.Sprintf("lock. Lock status: 0/%d", holders)) ||
		strings.HasSuffix(message, fmt.Sprintf("). Lock status: %d/%d", holders, holders))
}

func (f *activityFinder) checkPod(node *argo.Node) {
	pod := f.pods[node]
	switch {
	case pod != nil && pod.Finished():
		f.podDone(node, pod.LastEnd())
	case node.WasDaemon() && (node.Daemoned || !node.Phase.Open()):
	case node.Phase == argo.Pending && node.StartedAt.IsZero() && f.reach.Stranded(node):
		// A memoized resubmit has copied it, and Argo will never give it a pod.
	case !f.AllPods || f.exists[pod]:
		f.wait(Wait{For: AwaitsPod, Node: node, Pod: pod})
	case node.Phase != argo.Pending:
		f.podDone(node, time.Time{})
	case node.Message != "" && !f.reach.Stranded(node):
		f.wait(Wait{For: AwaitsPodCreation, Node: node})
	}
}

func (f *activityFinder) podDone(node *argo.Node, since time.Time) {
	f.PodsDone = append(f.PodsDone, node)
	f.LastEvent = argo.Latest(f.LastEvent, since)
}
