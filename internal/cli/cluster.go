package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
)

// Cluster is an API server as a store of Workflows.
type Cluster struct {
	*kube.Client
	Terminal *Terminal
	// ReadOnly does without pods and policies that it may not read. A write must not: either may forbid it.
	ReadOnly bool

	noPods, noPolicies bool
	// knownPeers is by namespace, and was read at peersAt.
	knownPeers map[string][]argo.Peer
	peersAt    time.Time
}

// UseCluster makes a cluster the job's store.
func (j *Job) UseCluster(cluster *Cluster) { j.store, j.inCluster = cluster, true }

func (c *Cluster) item(raw []byte) item {
	return item{raw: raw, source: c, taskResults: c.TaskResults, peers: c.peers, cluster: c}
}

func (c *Cluster) each(ctx context.Context, query Query, visit func(item) error) error {
	namespace := ""
	if len(query.Namespaces) == 1 {
		namespace = query.Namespaces[0]
	}
	if len(query.Names) == 0 || namespace == "" {
		return advise(c.List(ctx, namespace, query.Selector.String(), func(raw []byte) error {
			return visit(c.item(raw))
		}))
	}
	for _, name := range query.Names {
		raw, err := c.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name})
		if err == nil {
			err = visit(c.item(raw))
		}
		if err != nil && !objectGone(err) {
			return advise(err)
		}
	}
	return nil
}

var errReplaced = fmt.Errorf("%w, and the new one of that name is left alone", mend.ErrGone)

// Reload implements mend.Source. It compares uids, since a name can be used again.
func (c *Cluster) Reload(ctx context.Context, workflow *argo.Workflow) ([]byte, error) {
	raw, err := c.Client.Reload(ctx, workflow)
	if objectGone(err) {
		return nil, mend.ErrGone
	}
	if err != nil {
		return nil, err
	}
	metadata, err := argo.DecodeMetadata(raw)
	if err != nil {
		return nil, err
	}
	if metadata.UID != workflow.UID {
		return nil, errReplaced
	}
	return raw, nil
}

// Pods implements mend.Source.
func (c *Cluster) Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error) {
	existing, gone, err = c.Client.Pods(ctx, workflow, nodes)
	if c.doesWithout(err, &c.noPods, "pods, so evidence in them against a repair is missed") {
		return nil, nil, nil
	}
	c.AddMountFailures(ctx, workflow.Namespace, existing)
	return existing, gone, err
}

// peersLifetime lets a scan of many queued Workflows share one list.
const peersLifetime = 10 * time.Second

// peers looks in all namespaces, over which a controller's parallelism and a lock can reach, if the user may.
func (c *Cluster) peers(ctx context.Context, workflow *argo.Workflow) (peers []argo.Peer, err error) {
	if time.Since(c.peersAt) > peersLifetime {
		c.knownPeers = map[string][]argo.Peer{}
	}
	for _, namespace := range []string{metav1.NamespaceAll, workflow.Namespace} {
		if known, ok := c.knownPeers[namespace]; ok {
			return known, nil
		}
		if peers, err = c.Peers(ctx, namespace); err == nil {
			c.knownPeers[namespace], c.peersAt = peers, time.Now()
			break
		}
	}
	return peers, err
}

func (c *Cluster) tune(ctx context.Context, namespace string, base mend.Policy) (mend.Policy, error) {
	policy, err := c.Policy(ctx, namespace)
	if c.doesWithout(err, &c.noPolicies, "RepairPolicies, so the defaults apply") {
		return base, nil
	}
	if err != nil {
		return base, fmt.Errorf("reading the RepairPolicy: %w", err)
	}
	tuned, err := kube.Tune(base, policy)
	if err != nil && c.ReadOnly {
		c.Terminal.Warn("the RepairPolicy of %s cannot be used, so nothing there is repaired: %v", namespace, err)
	} else if err != nil {
		return tuned, fmt.Errorf("its namespace's RepairPolicy cannot be used: %w", err)
	}
	return tuned, nil
}

func (c *Cluster) doesWithout(err error, warned *bool, what string) bool {
	if !c.ReadOnly || !apierrors.IsForbidden(err) {
		return false
	}
	if !*warned {
		c.Terminal.Warn("you may not read %s", what)
	}
	*warned = true
	return true
}

// Repairing lists the namespaces that are labelled for repair.
func (c *Cluster) Repairing(ctx context.Context) ([]string, error) {
	list, err := c.Core.Namespaces().List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.ModeLabel + "=" + string(v1alpha1.ModeRepair)})
	if err != nil {
		return nil, advise(err)
	}
	var names []string
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names, nil
}

// kindUnknown goes by the message: Argo CD shares the API group, so the group's presence shows nothing.
func kindUnknown(err error) bool {
	return apierrors.IsNotFound(err) && strings.Contains(err.Error(), "could not find the requested resource")
}

func objectGone(err error) bool { return apierrors.IsNotFound(err) && !kindUnknown(err) }

// advise adds what to do about a cluster's error.
func advise(err error) error {
	var unreachable *url.Error
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case kindUnknown(err):
		return errors.New("this cluster has no Workflow CRD; install Argo Workflows, or pick another cluster with --context")
	case apierrors.IsUnauthorized(err):
		return errors.New("the cluster does not accept your credentials; log in again, or check --context")
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask for that right, or pick another namespace with -n", err)
	case errors.As(err, &unreachable):
		return fmt.Errorf("cannot reach the cluster (%w); check your connection, --kubeconfig and --context", unreachable.Err)
	}
	return err
}
