package argo

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Peer is what is known of another Workflow, which may have the lock or the place that one waits for.
type Peer struct {
	Key      types.NamespacedName
	Instance string
	// Neither is set for a Workflow that has yet to start.
	Running, Completed bool
	// TakenUpAfter is its creation, if Argo's controller has since given it a phase.
	TakenUpAfter time.Time
	// KeepsArtifacts reports Argo's finalizer for artifacts.
	KeepsArtifacts bool
	// Locks has those that it holds. It is nil where only the Workflow's metadata was read.
	Locks []string
}

// NewPeer takes what a Workflow's metadata shows.
func NewPeer(object metav1.Object) Peer {
	key := types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
	return newPeer(key, object.GetCreationTimestamp().Time, object.GetLabels(), object.GetFinalizers())
}

// Peer is the Workflow as others see it.
func (w *Workflow) Peer() Peer {
	peer := newPeer(w.Key(), w.CreatedAt(), w.Labels, w.Finalizers)
	peer.Locks = []string{}
	for _, entry := range slices.Concat(w.Status.Synchronization.Mutex.Holding, w.Status.Synchronization.Semaphore.Holding) {
		if len(entry.holders()) > 0 {
			peer.Locks = append(peer.Locks, entry.lock())
		}
	}
	return peer
}

func newPeer(key types.NamespacedName, created time.Time, labels map[string]string, finalizers []string) Peer {
	completed := labels[CompletedLabel] == "true"
	if labels[PhaseLabel] == "" {
		created = time.Time{}
	}
	return Peer{
		TakenUpAfter: created,
		Key:          key, Instance: labels[InstanceLabel], Completed: completed,
		Running:        !completed && labels[PhaseLabel] == string(Running),
		KeepsArtifacts: slices.Contains(finalizers, ArtifactFinalizer),
	}
}
