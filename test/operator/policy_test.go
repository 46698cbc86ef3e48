package operator_test

import (
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
)

func (r *rig) awaitPolicy(want string) {
	r.t.Helper()
	harness.Eventually(r.t, "the policy's status to be "+want, func() bool {
		got, err := cluster.Kubectl("", "-n", r.Name, "get", "repairpolicy", "default", "-o",
			"jsonpath={.status.observedGeneration} {.status.mode} {.status.conditions[0].reason} {.status.findings.repairable}/{.status.findings.held}")
		return err == nil && got == want
	})
}

func TestAPolicyTakesEffectOnExistingWorkflows(t *testing.T) {
	r := newRig(t, "")
	r.SetPolicy(`{suspend: true}`)
	r.Put(labelled(fresh(stoppedDaemon, "daemon"), "team", "a"))
	r.Put(labelled(fresh("v4.1.2/daemon-exit1-on-term", "exit1"), "team", "a"))
	group := r.Put(labelled(fresh(strandedGroup, "group"), "team", "a"))
	unselected := r.Put(fresh(stoppedDaemon, "unselected"))
	r.start().awaitPolicy("1  NotOptedIn 0/0")
	r.SetMode(v1alpha1.ModeRepair)
	r.awaitPolicy("1 observe Suspended 3/1")
	r.SetPolicy(`{selector: {matchLabels: {"not a key": a}}}`)
	r.awaitPolicy("2 observe Invalid 3/1")
	r.settle()
	equal(t, "patches", r.patches(), 0)

	r.SetPolicy(`{selector: {matchLabels: {team: a}}, rules: {strandedGroup: Observe}, daemons: {exitCodes: [1, 143]}}`)
	r.awaitPolicy("3 repair InForce 1/0")
	r.awaitPhase("exit1", ".db", argo.Succeeded)
	r.awaitFindings(1, `mode="observe"`, `rule="stranded-group"`)
	r.SetPolicy(`{selector: {matchLabels: {team: a}}, rules: {strandedGroup: "Off"}}`)
	r.awaitPolicy("4 repair InForce 0/0")
	r.settle()
	r.assertUnwritten(group, unselected)
	equal(t, "repairs", r.repairs(), 2)
}

func TestNoNamespaceOrPolicyLiftsACeiling(t *testing.T) {
	for name, test := range map[string]struct {
		mode     v1alpha1.Mode
		flag     string
		findings float64
	}{
		"label":    {v1alpha1.ModeObserve, "--max-age=24h", 1},
		"observe":  {v1alpha1.ModeRepair, "--observe-only", 1},
		"disabled": {v1alpha1.ModeRepair, "--disable-rules=daemon-teardown", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, test.mode)
			r.SetPolicy(`{rules: {daemonTeardown: Repair}}`)
			r.Put(fresh(stoppedDaemon, "w"))
			r.start(test.flag).AwaitMetric(1, "wfmend_workflows", r.Label())
			r.awaitFindings(test.findings, `mode="observe"`)
			r.AwaitIdle()
			harness.Must(t, r.Stop())
			equal(t, "patches", r.patches(), 0)
		})
	}
}

func TestAnInstanceTakesOnlyItsOwnWorkflows(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	foreign := r.Put(fresh(stoppedDaemon, "foreign"))
	r.Put(labelled(fresh(stoppedDaemon, "own"), argo.InstanceLabel, "blue"))
	r.start("--instance-id=blue").awaitPhase("own", ".db", argo.Succeeded)
	harness.Must(t, r.Stop())
	r.assertUnwritten(foreign)
}
