package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/witness"
)

// requestTimeout bounds each request on its own, so that waiting for the rate limit uses none of it.
const requestTimeout = 25 * time.Second

var (
	errRead           = errors.New("reading the Workflow")
	errPodWatchBehind = errors.New("the watch has yet to deliver the last state of a deleted pod")
	errNeedsRequest   = errors.New("the Workflow cannot be judged without a request")
)

// source is one Workflow in the cluster as a mend.Source, with the pods that the witness has seen.
type source struct {
	cache   cache
	cluster cluster
	witness *witness.Witness
	state   *state
	// seen are the pods as they were before the Workflow was read, so that none is newer than its status.
	seen map[string]witness.Pod
	// offline makes no request, and sets incomplete where one was needed.
	offline, incomplete bool
}

func (r *workflowReconciler) source(s *state) *source {
	return &source{cache: r.cache, cluster: r.cluster, witness: r.witness, state: s, seen: r.witness.Pods(s.watched.UID)}
}

func (s *source) mender() *mend.Mender {
	return &mend.Mender{
		Source: s, Now: time.Now, SeesAllPods: !s.offline, TaskResults: s.taskResults, ReadVersion: s.version,
		Peers:       func(context.Context, *argo.Workflow) ([]argo.Peer, error) { return s.cache.Peers(), nil },
		WatchedPods: func(*argo.Workflow) []*argo.Pod { return evidenceIn(s.seen) },
	}
}

// read takes the copy that a sweep has judged from the API server's cache, which is much cheaper; if that is
// stale, the patch conflicts. Another Workflow under the same name is mend.ErrGone, since what is known of this
// one does not apply.
func (s *source) read(ctx context.Context) (raw []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	watched, memory := s.state.watched, &s.state.memory
	if s.state.listed && watched.Completed && !memory.Unconfirmed() {
		raw, err = s.cluster.GetCached(ctx, watched.Key, watched.Version)
	} else {
		s.seen, memory.CurrentAt = s.witness.Pods(watched.UID), time.Now()
		raw, err = s.cluster.Get(ctx, watched.Key)
	}
	s.state.listed = false
	if err != nil {
		return nil, goneIfNotFound(err)
	}
	if metadata, err := argo.DecodeMetadata(raw); err == nil && metadata.UID != watched.UID {
		return nil, mend.ErrGone
	}
	return raw, nil
}

// Reload implements mend.Source.
func (s *source) Reload(ctx context.Context, _ *argo.Workflow) ([]byte, error) { return s.read(ctx) }

// Patch implements mend.Source.
func (s *source) Patch(ctx context.Context, workflow *argo.Workflow, patch []byte) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	version, err := s.cluster.Patch(ctx, workflow, patch)
	return version, goneIfNotFound(err)
}

func (s *source) dryRun(ctx context.Context, workflow *argo.Workflow, patch []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return goneIfNotFound(s.cluster.DryRunPatch(ctx, workflow, patch))
}

func goneIfNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return mend.ErrGone
	}
	return err
}

func (s *source) taskResults(ctx context.Context, workflow *argo.Workflow) ([]*argo.TaskResult, error) {
	if s.offline {
		s.incomplete = true
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.cluster.TaskResults(ctx, workflow)
}

func (s *source) version(ctx context.Context, _ *argo.Workflow, version string) ([]byte, error) {
	if s.offline {
		return nil, errNeedsRequest
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.cluster.GetVersion(ctx, s.state.watched.Key, version)
}

// Watched implements mend.Watcher.
func (s *source) Watched() (existing, gone []*argo.Pod) {
	for _, pod := range s.seen {
		if pod.Deleted {
			gone = append(gone, pod.Pod)
		} else {
			existing = append(existing, pod.Pod)
		}
	}
	return existing, gone
}

func evidenceIn(seen map[string]witness.Pod) (pods []*argo.Pod) {
	for _, pod := range seen {
		pods = append(pods, pod.Pod)
	}
	return pods
}

// Pods implements mend.Source. It returns the watched pods as gone, since their state may be stale, and
// reads every pod that was not seen to finish, since absence from a cache is no proof.
func (s *source) Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error) {
	seen := s.witness.Pods(s.state.watched.UID)
	gone = evidenceIn(seen)
	unfinished := slices.DeleteFunc(slices.Clone(nodes), func(node *argo.Node) bool {
		pod, ok := seen[node.ID]
		return ok && pod.Finished() && pod.Ran(node)
	})
	if nodes != nil && len(unfinished) == 0 {
		return nil, gone, nil
	}
	if s.offline {
		s.incomplete = true
		return nil, gone, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if existing, _, err = s.cluster.Pods(ctx, workflow, unfinished); err != nil {
		return nil, nil, err
	}
	exists := make(map[string]bool, len(existing))
	for _, pod := range existing {
		exists[pod.NodeID] = true
	}
	for _, node := range unfinished {
		if pod, ok := seen[node.ID]; ok && !pod.Deleted && pod.Ran(node) && !exists[node.ID] {
			return nil, nil, errPodWatchBehind
		}
	}
	return existing, gone, nil
}
