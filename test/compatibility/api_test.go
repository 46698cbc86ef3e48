package compatibility

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/wfmend/wfmend/api/v1alpha1"
)

// These stop compiling if a released function, type or field goes, or changes its type.
var (
	_ func(*runtime.Scheme) error                = api.AddToScheme
	_ func() []api.Rule                          = api.Rules
	_ func(string) (api.Ledger, error)           = api.ParseLedger
	_ func(api.Ledger) (string, error)           = api.Ledger.Encode
	_ func(api.Ledger, api.Run) api.Ledger       = api.Ledger.For
	_ func(api.Run, api.Run) bool                = api.Run.Equal
	_ func(api.Repair) bool                      = api.Repair.Undone
	_ func(api.Mode) bool                        = api.Mode.Valid
	_ func(api.RuleActions, api.Rule) api.Action = api.RuleActions.For

	_ = api.Ledger{
		Version: api.LedgerVersion, Run: api.Run{UID: "", StartedAt: time.Time{}}, Progress: map[string]string{},
		Holds: []api.Hold{{Node: "", NodeStartedAt: time.Time{}, Reason: api.Reason(""), Evidence: []string{}}},
		Repairs: []api.Repair{{
			Node: "", Rule: api.Rule(""), At: time.Time{}, To: "", Evidence: []string{},
			Count: int(0), UndoneAt: time.Time{}, LastMoved: time.Time{},
			Before: api.NodeValues{
				Phase: "", Message: "", StartedAt: time.Time{}, FinishedAt: time.Time{},
				Progress: "", ResourcesDuration: map[string]int64{},
			},
		}},
	}
	_ runtime.Object = &api.RepairPolicyList{Items: []api.RepairPolicy{{
		Spec: api.RepairPolicySpec{
			Suspend: false, Selector: &metav1.LabelSelector{},
			Rules: api.RuleActions{
				DaemonTeardown: api.ActionOff, StrandedGroup: api.ActionOff, UnfinishedNode: api.ActionOff,
				BlockingGroup: api.ActionOff, Stalled: api.ActionOff,
			},
			Daemons:    api.DaemonPolicy{ExitCodes: []int32{}, AllowRetryChange: false},
			QuietTimes: api.QuietTimes{BlockingGroup: &metav1.Duration{}, Stalled: &metav1.Duration{}},
		},
		Status: api.RepairPolicyStatus{
			ObservedGeneration: int64(0), Mode: api.ModeRepair, Conditions: []metav1.Condition{},
			Findings: api.FindingCounts{Repairable: int32(0), Held: int32(0), Stalled: int32(0)},
		},
	}}}
)

func TestConstantsKeepTheirValues(t *testing.T) {
	for constant, want := range map[any]string{
		api.GroupVersion: "wfmend.io/v1alpha1", api.PolicyName: "default", api.ConditionReady: "Ready",
		api.ModeLabel: "wfmend.io/mode", api.SkipLabel: "wfmend.io/skip", api.MessagePrefix: "wfmend:",
		api.LedgerAnnotation: "wfmend.io/repairs", api.LedgerVersion: "1", api.MaxLedgerBytes: "131072",

		api.ModeRepair: "repair", api.ModeObserve: "observe",
		api.ActionRepair: "Repair", api.ActionObserve: "Observe", api.ActionOff: "Off",
		api.VerdictRepair: "repair", api.VerdictHold: "hold", api.VerdictReport: "report",

		api.RuleDaemonTeardown: "daemon-teardown", api.RuleStrandedGroup: "stranded-group",
		api.RuleUnfinishedNode: "unfinished-node", api.RuleBlockingGroup: "blocking-group", api.RuleStalled: "stalled",

		api.ReasonUnproven: "unproven", api.ReasonDiedFirst: "died-first", api.ReasonExitCode: "exit-code",
		api.ReasonChangesRetry: "changes-retry", api.ReasonPodUnknown: "pod-unknown", api.ReasonArchiving: "archiving",
		api.ReasonTooOld: "too-old", api.ReasonTooLarge: "too-large", api.ReasonReverted: "reverted", api.ReasonUndone: "undone",
	} {
		if got := fmt.Sprint(constant); got != want {
			t.Errorf("a constant that was %q is %q", want, got)
		}
	}
}
