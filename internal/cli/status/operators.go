package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/kube"
)

func (r *Report) assessOperators(observed *Observed) {
	r.Operators = append(r.Operators, observed.Operators...)
	for _, deployment := range observed.Deployments {
		// Without --leader-elect an operator has no Lease, and neither has one that never started.
		if !slices.ContainsFunc(r.Operators, func(operator kube.Operator) bool { return operator.LeaseNamespace == deployment.Namespace }) {
			r.Operators = append(r.Operators, kube.Operator{LeaseNamespace: deployment.Namespace, Running: deployment.Ready > 0})
		}
	}
	// A heartbeat outlasts a removed operator by minutes, so it counts only for a user who can see nothing better.
	if len(r.Operators) == 0 && (observed.OperatorsHidden || observed.DeploymentsHidden) {
		r.Operators = append(r.Operators, fromHeartbeats(observed)...)
	}
	switch {
	case len(r.Operators) > 0:
	case observed.OperatorsHidden:
		r.NotChecked = append(r.NotChecked,
			"whether an operator runs: you may not list Leases, and no RepairPolicy that you may read has a heartbeat")
	case observed.DeploymentsHidden:
		r.problem("", "No operator is running.", "Install it. If it is installed, check that its pod has started.",
			"kubectl get pods -A -l app.kubernetes.io/name=wfmend")
	default:
		r.problem("", "The operator is not installed.", "Install it with the bundle or the chart.", "")
	}
	for _, operator := range r.Operators {
		if !operator.Running && !r.replaced(operator) {
			r.explainStop(operator, observed)
		}
	}
}

func (r *Report) explainStop(operator kube.Operator, observed *Observed) {
	namespace, deployment := operator.LeaseNamespace, observed.deploymentIn(operator.LeaseNamespace)
	var lastSeen string
	if !operator.LastSeen.IsZero() {
		lastSeen = " It was last at work at " + operator.LastSeen.Format(time.RFC3339) + "."
	}
	describePods := "kubectl describe pods -n " + namespace + " -l app.kubernetes.io/name=wfmend"
	switch {
	case namespace == "":
		r.problem("", "The operator has stopped."+lastSeen, "Ask whoever runs the cluster to check its pods.", "")
	case deployment == nil && observed.DeploymentsHidden:
		r.problem(namespace, "The operator has stopped."+lastSeen, "Check its pods and their logs.", describePods)
	case deployment == nil:
		r.problem(namespace, "The operator has been removed."+lastSeen, "Install it again, or delete the Lease that it left.",
			fmt.Sprintf("kubectl delete lease %s -n %s", operator.Lease, namespace))
	case deployment.Wanted == 0:
		r.problem(namespace, "The operator is installed, but scaled to zero."+lastSeen, "Start it.",
			fmt.Sprintf("kubectl scale deployment %s -n %s --replicas 1", deployment.Name, namespace))
	case deployment.Ready == 0:
		r.problem(namespace, "The operator is installed, but cannot start: "+cmp.Or(deployment.Fault, "no pod of it is ready")+"."+lastSeen,
			"Check its pods and their logs.", describePods)
	default:
		r.problem(namespace, "The operator's pod is ready, but does not hold its Lease, and so does nothing."+lastSeen,
			"Look for errors about the Lease in its log.", fmt.Sprintf("kubectl logs deployment/%s -n %s", deployment.Name, namespace))
	}
}

// replaced reports whether a running operator does a stopped one's work, whose Lease is then a leftover.
func (r *Report) replaced(stopped kube.Operator) bool {
	return slices.ContainsFunc(r.Operators, func(other kube.Operator) bool {
		return other.Running && other.InstanceID == stopped.InstanceID && (other.Namespace == "" || other.Namespace == stopped.Namespace)
	})
}

// fromHeartbeats finds the operator by the newest status that it wrote, for a user who cannot see its Lease.
func fromHeartbeats(observed *Observed) (operators []kube.Operator) {
	var newest time.Time
	for _, namespace := range observed.Namespaces {
		status := kube.PolicyStatus(namespace.Policy)
		if status.LastHeartbeatTime == nil || !status.LastHeartbeatTime.After(newest) {
			continue
		}
		newest = status.LastHeartbeatTime.UTC()
		operators = []kube.Operator{{
			OperatorSettings: kube.OperatorSettings{Version: status.OperatorVersion},
			Running:          isFresh(status, observed.Now), LastSeen: newest,
		}}
	}
	return operators
}

func isFresh(status v1alpha1.RepairPolicyStatus, now time.Time) bool {
	return status.LastHeartbeatTime != nil && now.Sub(status.LastHeartbeatTime.Time) <= 2*v1alpha1.HeartbeatPeriod
}
