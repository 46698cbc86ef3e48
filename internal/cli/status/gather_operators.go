package status

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wfmend/wfmend/internal/kube"
)

// A leader renews its Lease every two seconds, and gives up if that has failed for ten.
const (
	renewalPeriod   = 2 * time.Second
	renewalDeadline = 10 * time.Second
)

// search lists in all namespaces, or if that is forbidden in those where an operator is likely to be.
func search[T any](scope Scope, hidden *bool, list func(namespace string) ([]T, error)) ([]T, error) {
	found, err := list("")
	if err := unlessForbidden(err, hidden); err != nil || !*hidden {
		return found, err
	}
	// An operator for one namespace lives in that namespace.
	for _, namespace := range slices.Compact([]string{scope.OperatorNamespace, scope.Namespace}) {
		some, err := list(namespace)
		if err := unlessForbidden(err, hidden); err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}

func (g *gatherer) readOperators(ctx context.Context) (err error) {
	g.Operators, err = search(g.scope, &g.OperatorsHidden, func(namespace string) ([]kube.Operator, error) {
		return g.client.Operators(ctx, namespace, g.Now)
	})
	return err
}

func (g *gatherer) readDeployments(ctx context.Context) (err error) {
	g.Deployments, err = search(g.scope, &g.DeploymentsHidden, func(namespace string) ([]kube.Deployment, error) {
		return g.client.Deployments(ctx, namespace)
	})
	return err
}

// confirmLeases waits to see each Lease renewed that no ready pod accounts for. An operator that is killed or
// uninstalled leaves its Lease held.
func (g *gatherer) confirmLeases(ctx context.Context) error {
	for i := range g.Operators {
		operator := &g.Operators[i]
		if deployment := g.deploymentIn(operator.LeaseNamespace); !operator.Running || deployment != nil && deployment.Ready > 0 {
			continue
		}
		err := wait.PollUntilContextTimeout(ctx, renewalPeriod/4, renewalDeadline, false, func(ctx context.Context) (bool, error) {
			current, err := g.client.Operators(ctx, operator.LeaseNamespace, g.Now)
			return slices.ContainsFunc(current, func(other kube.Operator) bool {
				return other.Lease == operator.Lease && other.Running && other.LastSeen.After(operator.LastSeen)
			}), err
		})
		if wait.Interrupted(err) && ctx.Err() == nil {
			operator.Running = false
		} else if err != nil {
			return err
		}
	}
	return nil
}

// deploymentIn returns the namespace's Deployment with the most ready replicas, or nil.
func (o *Observed) deploymentIn(namespace string) (best *kube.Deployment) {
	for i := range o.Deployments {
		if deployment := &o.Deployments[i]; deployment.Namespace == namespace && (best == nil || deployment.Ready > best.Ready) {
			best = deployment
		}
	}
	return best
}
