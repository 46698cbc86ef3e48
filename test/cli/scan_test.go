package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

func TestScanSelects(t *testing.T) {
	s, other := newShell(t).as("reader", readWorkflows, readPods, readPolicies), newShell(t)
	s.run("scan --exit-code", 0, "No Workflows were found in the namespace "+s.Name)
	daemon := s.put(stoppedDaemon, "daemon", "case=selects")
	s.put(strandedGroup, "group")
	s.put(healthy, "fine")
	s.put(stoppedDaemon, "skipped", v1alpha1.SkipLabel+"=true")
	other.put(stoppedDaemon, "far", "case=selects")

	s.run("scan", 0, "2 findings in 2 of 3 Workflows", "1 Workflow skipped", "daemon-sigterm.db", "!far", "!warning")
	s.run("scan -l case=selects --exit-code", 2, "1 finding in 1 of 1 Workflow", "daemon-teardown")
	s.run("scan fine --exit-code", 0, "No findings in 1 Workflow.")
	s.run("scan workflow.argoproj.io/group fine", 0, "1 finding in 1 of 2 Workflows", "stranded-group")
	s.run("scan absent group", 1, "stranded-group", "no Workflow named absent was found in the namespace "+s.Name)
	s.run("explain daemon", 0, "wrong: Failed -> Succeeded (daemon-teardown, inferred)")
	s.run("explain skipped", 0, "not judged, because it is labelled")
	admin := s.using(cluster.Kubeconfig)
	admin.run("scan -n "+other.Name, 0, "far", "1 finding in 1 of 1 Workflow")
	admin.run("scan -A -l case=selects", 0, s.Name, other.Name, "2 findings in 2 of 2 Workflows")
	admin.run("scan -A daemon", 1, "use -n")
	s.wantUnwritten(daemon)
}

func TestScanReadsEveryPage(t *testing.T) {
	s, workflow := newShell(t), recordings.LoadAged(strandedGroup, time.Hour).Workflow()
	const count = kube.PageSize + 3
	for i := range count {
		workflow.SetName(fmt.Sprint("w", i))
		s.Put(workflow)
	}
	output := s.run("scan", 0, fmt.Sprintf("%[1]d findings in %[1]d of %[1]d Workflows", count))
	if got := strings.Count(output, "stranded-group"); got != count {
		t.Errorf("got %d rows", got)
	}
}

func TestOnlyAScanDoesWithoutPodsAndPolicies(t *testing.T) {
	s := newShell(t)
	name := s.putWithPods(diedFirst)
	stored := s.Get(name)
	s.put(stoppedDaemon, "daemon")
	s.run("scan "+name, 0, "hold (died-first)")
	output := s.as("bare", readWorkflows).run("scan", 0, "you may not read pods", "you may not read RepairPolicies", "1 to repair", "hold (likely)")
	if got := strings.Count(output, "warning"); got != 2 {
		t.Errorf("got %d warnings, want each once", got)
	}
	s.as("no-pods", readWorkflows, readPolicies, patchWorkflows).run("repair "+name, 1, `cannot get resource "pods"`)
	s.as("no-policies", readWorkflows, readPods, patchWorkflows).run("repair "+name, 1, `cannot get resource "repairpolicies"`)
	s.wantUnwritten(stored)
}

func TestForbiddenPodsAreNotTakenForMissing(t *testing.T) {
	s := newShell(t)
	node := harness.Node(s.put("v4.1.2/waiting-unschedulable", "lost"), ".ok")["id"]
	s.Patch("lost", fmt.Sprintf(`{"status": {"nodes": {%q: {"phase": "Running", "message": null}}}}`, node))
	s.run("scan --exit-code", 2, "stalled")
	s.as("bare", readWorkflows).run("scan --exit-code", 0, "you may not read pods", "No findings")
}

func TestAnEarlierCopyIsEvidenceInACluster(t *testing.T) {
	s, history := newShell(t), recordings.Load(strandedGroup).History
	retry := slices.IndexFunc(history, func(event recordings.Event) bool { return strings.Contains(event.Action, "retry") })
	before, err := s.Replay(history[:retry]).MarshalJSON()
	harness.Must(t, err)
	name := s.Replay(history[retry:]).GetName()
	s.run("explain "+name, 0, "(stranded-group, inferred)")
	s.typing(string(before)).run("repair --earlier - "+name, 0, "Repaired 1 node", "!warning")
	s.run("history -o json", 0, `"basis": "witnessed"`)
}

func TestTheNamespacesPolicyApplies(t *testing.T) {
	s := newShell(t)
	s.put(oddExit, "odd")
	group, unselected := s.put(strandedGroup, "group"), s.put(stoppedDaemon, "unselected", "tier=test")
	s.run("scan odd", 0, "hold (exit-code)")
	s.SetPolicy("{daemons: {exitCodes: [1, 143]}, rules: {strandedGroup: Observe}, selector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}")
	s.run("scan", 0, "repair (observe)", "0 held", "1 Workflow skipped")
	s.run("explain group", 0, "only observes this rule")
	s.run("repair --all --yes", 0, "Repaired 1 node in 1 of 3 Workflows.")
	s.wantPhase("odd", ".db", "Succeeded")
	s.wantUnwritten(group, unselected)
}
