// Package source is one watched Workflow as a mend.Source. It answers from the watches and the witness where it
// can, and asks the API server for the rest.
package source

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/watch"
	"github.com/wfmend/wfmend/internal/witness"
)

// RequestTimeout bounds each request on its own, so that waiting for the rate limit uses none of it.
const RequestTimeout = 25 * time.Second

// ErrPodWatchBehind asks the caller to try again in a moment.
var ErrPodWatchBehind = errors.New("the watch has yet to deliver the last state of a deleted pod")

var errNeedsRequest = errors.New("the Workflow cannot be judged without a request")

// Cluster is what a Source asks of kube.Client.
type Cluster interface {
	Get(ctx context.Context, key types.NamespacedName) ([]byte, error)
	GetCached(ctx context.Context, key types.NamespacedName, version string) ([]byte, error)
	GetVersion(ctx context.Context, key types.NamespacedName, version string) ([]byte, error)
	Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error)
	TaskResults(ctx context.Context, workflow *argo.Workflow) ([]*argo.TaskResult, error)
	Patch(ctx context.Context, workflow *argo.Workflow, patch []byte) (string, error)
	DryRunPatch(ctx context.Context, workflow *argo.Workflow, patch []byte) error
}

// Source serves one reconcile, which starts with Read, ReadCached or GoOffline.
type Source struct {
	Cluster  Cluster
	Witness  *witness.Witness
	Peers    func() []argo.Peer
	Workflow *watch.Workflow
	Memory   *mend.Memory

	// seen are the pods as they were before the Workflow was read, so that none is newer than its status.
	seen map[string]witness.Pod
	// offline makes no request, and sets incomplete where one was needed.
	offline, incomplete bool
}

// Mender returns one that reads from this Source.
func (s *Source) Mender() *mend.Mender {
	return &mend.Mender{
		Source: s, Now: time.Now, SeesAllPods: !s.offline, TaskResults: s.taskResults, ReadVersion: s.version, DryRun: s.dryRun,
		Peers:              func(context.Context, *argo.Workflow) ([]argo.Peer, error) { return s.Peers(), nil },
		ControllerActiveAt: func(*argo.Workflow) time.Time { return s.Witness.ControllerActiveAt(s.Workflow.Key) },
		WatchedPods:        func(*argo.Workflow) []*argo.Pod { return evidenceIn(s.seen) },
	}
}

// GoOffline is for a caller who has the Workflow from a list that began at this time, and wants no request made.
func (s *Source) GoOffline(listedAt time.Time) {
	s.offline, s.seen, s.Memory.CurrentAt = true, s.Witness.Pods(s.Workflow.UID), listedAt
}

// Incomplete reports that an offline Source has left something out.
func (s *Source) Incomplete() bool { return s.incomplete }

// Read gets the latest copy of the Workflow.
func (s *Source) Read(ctx context.Context) ([]byte, error) {
	s.seen, s.Memory.CurrentAt = s.Witness.Pods(s.Workflow.UID), time.Now()
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	return s.checkSame(s.Cluster.Get(ctx, s.Workflow.Key))
}

// ReadCached gets a copy no older than the watched one from the API server's cache, which is much cheaper. If
// it is stale, a patch conflicts.
func (s *Source) ReadCached(ctx context.Context) ([]byte, error) {
	s.seen = s.Witness.Pods(s.Workflow.UID)
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	return s.checkSame(s.Cluster.GetCached(ctx, s.Workflow.Key, s.Workflow.Version))
}

// checkSame takes another Workflow under the same name for mend.ErrGone, since what is known of this one does not apply.
func (s *Source) checkSame(raw []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, goneIfNotFound(err)
	}
	if metadata, err := argo.DecodeMetadata(raw); err == nil && metadata.UID != s.Workflow.UID {
		return nil, mend.ErrGone
	}
	return raw, nil
}

// Reload implements mend.Source.
func (s *Source) Reload(ctx context.Context, _ *argo.Workflow) ([]byte, error) { return s.Read(ctx) }

// Patch implements mend.Source.
func (s *Source) Patch(ctx context.Context, workflow *argo.Workflow, patch []byte) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	version, err := s.Cluster.Patch(ctx, workflow, patch)
	return version, goneIfNotFound(err)
}

func (s *Source) dryRun(ctx context.Context, workflow *argo.Workflow, patch []byte) error {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	return goneIfNotFound(s.Cluster.DryRunPatch(ctx, workflow, patch))
}

func goneIfNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return mend.ErrGone
	}
	return err
}

func (s *Source) taskResults(ctx context.Context, workflow *argo.Workflow) ([]*argo.TaskResult, error) {
	if s.offline {
		s.incomplete = true
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	return s.Cluster.TaskResults(ctx, workflow)
}

func (s *Source) version(ctx context.Context, _ *argo.Workflow, version string) ([]byte, error) {
	if s.offline {
		return nil, errNeedsRequest
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	return s.Cluster.GetVersion(ctx, s.Workflow.Key, version)
}

// Watched implements mend.Watcher.
func (s *Source) Watched() (existing, gone []*argo.Pod) {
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
func (s *Source) Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error) {
	seen := s.Witness.Pods(s.Workflow.UID)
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
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	if existing, _, err = s.Cluster.Pods(ctx, workflow, unfinished); err != nil {
		return nil, nil, err
	}
	exists := make(map[string]bool, len(existing))
	for _, pod := range existing {
		exists[pod.NodeID] = true
	}
	for _, node := range unfinished {
		if pod, ok := seen[node.ID]; ok && !pod.Deleted && pod.Ran(node) && !exists[node.ID] {
			return nil, nil, ErrPodWatchBehind
		}
	}
	return existing, gone, nil
}
