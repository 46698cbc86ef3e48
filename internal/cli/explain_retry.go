package cli

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/retry"
	"github.com/wfmend/wfmend/internal/rules"
)

func adviseRetry(workflow *argo.Workflow, text string) []remark {
	return adviceLines(&v1alpha1.Advice{Text: text, Command: "wfmend retry " + nameAndNamespace(workflow.Name, workflow.Namespace)})
}

func describePause(workflow *argo.Workflow) []remark {
	return adviseRetry(workflow, workflow.Name+" is suspended by `wfmend retry`. If that was interrupted, run it again.")
}

// retryDamage is what the last retry of a failed Workflow got wrong. It is empty where `wfmend retry` would refuse.
func retryDamage(result *mend.Result) retry.Damage {
	if !result.Workflow.Completed() || !result.Workflow.Status.Phase.Bad() {
		return retry.Damage{}
	}
	in, err := retryInput(result, rules.Snapshot{Workflow: result.Workflow, Graph: result.Graph}, result.Workflow.Status.FinishedAt)
	if err != nil {
		return retry.Damage{}
	}
	plan, err := retry.New(in)
	if err != nil {
		return retry.Damage{}
	}
	return plan.Damage()
}

func describeDamage(workflow *argo.Workflow, damage retry.Damage) []remark {
	switch {
	case len(damage.Victims) > 0:
		return adviseRetry(workflow, fmt.Sprintf("The last retry did not start the daemon %s again, so %s ran without it, and failed. This runs both:",
			argo.ListNames(damage.Daemons), nameSteps(workflow, damage.Victims)))
	case len(damage.Lost) > 0:
		return adviseRetry(workflow, fmt.Sprintf("The last retry deleted the failed work, but Argo never ran %s again. This does:", argo.ListNames(damage.Lost)))
	case len(damage.AtRisk) > 0:
		return adviseRetry(workflow, fmt.Sprintf("`argo retry` would run the failed work without the daemon %s. This starts it again:", argo.ListNames(damage.AtRisk)))
	}
	return nil
}
