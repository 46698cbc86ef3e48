package watch

import (
	"sync"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

const (
	runningIndex = "running"
	// peersLifetime spares each of many waiting Workflows a pass over all the others.
	peersLifetime = time.Second
)

type knownPeers struct {
	mu    sync.Mutex
	peers []argo.Peer
	at    time.Time
}

// Peer is the Workflow as those see it that wait for a lock or a place.
func (w *Workflow) Peer(instance string) argo.Peer {
	return argo.Peer{Key: w.Key, Instance: instance, Running: w.Running, Completed: w.Completed, KeepsArtifacts: w.KeepsArtifacts}
}

// Peers returns all the watched Workflows. The caller must not change the list.
func (in *Informers) Peers() []argo.Peer {
	in.peers.mu.Lock()
	defer in.peers.mu.Unlock()
	if time.Since(in.peers.at) < peersLifetime {
		return in.peers.peers
	}
	all := in.workflows.GetStore().List()
	in.peers.peers, in.peers.at = make([]argo.Peer, len(all)), time.Now()
	for i, item := range all {
		in.peers.peers[i] = item.(*Workflow).Peer(in.options.InstanceID)
	}
	return in.peers.peers
}

// AnyRunning reports whether any watched Workflow is running.
func (in *Informers) AnyRunning() bool {
	return len(in.workflows.GetIndexer().ListIndexFuncValues(runningIndex)) > 0
}

func markIfRunning(item any) ([]string, error) {
	if workflow, ok := item.(*Workflow); ok && workflow.Running {
		return []string{runningIndex}, nil
	}
	return nil, nil
}
