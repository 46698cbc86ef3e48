package argo

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

type lockStatus struct {
	Waiting []lockEntry `json:"waiting"`
	Holding []lockEntry `json:"holding"`
}

// lockEntry has the first two fields for a mutex, and the others for a semaphore.
type lockEntry struct {
	Mutex     string   `json:"mutex"`
	Holder    string   `json:"holder"`
	Semaphore string   `json:"semaphore"`
	Holders   []string `json:"holders"`
}

func (e lockEntry) lock() string { return cmp.Or(e.Mutex, e.Semaphore) }

func (e lockEntry) holders() []string {
	if e.Holder != "" {
		return []string{e.Holder}
	}
	return e.Holders
}

// QueuedForLock reports whether the status lists a lock as awaited. Argo leaves the entry in place
// after the lock was won, so it may be stale.
func (w *Workflow) QueuedForLock() bool {
	locks := w.Status.Synchronization
	return len(locks.Mutex.Waiting)+len(locks.Semaphore.Waiting) > 0
}

// LockHolders returns the ids of the Workflow's own nodes that its status lists as holding a lock.
func (w *Workflow) LockHolders(lock string) []string {
	var ids []string
	for _, entry := range slices.Concat(w.Status.Synchronization.Mutex.Holding, w.Status.Synchronization.Semaphore.Holding) {
		if entry.lock() != lock {
			continue
		}
		for _, holder := range entry.holders() {
			// From Argo 3.6 on, the namespace and the Workflow's name come first.
			ids = append(ids, path.Base(holder))
		}
	}
	return ids
}

// StepsHoldingLocks returns the ids of all the holders in the status but the Workflow itself and its entrypoint.
func (w *Workflow) StepsHoldingLocks() (ids []string) {
	for _, entry := range slices.Concat(w.Status.Synchronization.Mutex.Holding, w.Status.Synchronization.Semaphore.Holding) {
		for _, holder := range entry.holders() {
			if id := path.Base(holder); id != w.Name {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// StepHoldsLock reports whether there is any such holder.
func (w *Workflow) StepHoldsLock() bool {
	return len(w.StepsHoldingLocks()) > 0
}

// OtherLockHolders returns the other Workflows that held a lock when this one last asked for it.
func (w *Workflow) OtherLockHolders(lock string) []types.NamespacedName {
	var keys []types.NamespacedName
	for _, entry := range slices.Concat(w.Status.Synchronization.Mutex.Waiting, w.Status.Synchronization.Semaphore.Waiting) {
		if entry.lock() != lock {
			continue
		}
		for _, holder := range entry.holders() {
			namespace, rest, _ := strings.Cut(holder, "/")
			name, _, _ := strings.Cut(rest, "/")
			key := types.NamespacedName{Namespace: namespace, Name: name}
			if name != "" && key != w.Key() && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// awaitedLock matches the message of a node or Workflow that waits for a lock.
var awaitedLock = regexp.MustCompile(`^Waiting for (\S+) lock\b`)

// AwaitedLock names the lock that a message calls awaited, or gives "".
func AwaitedLock(message string) string {
	if match := awaitedLock.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}
