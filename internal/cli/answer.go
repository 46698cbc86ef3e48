package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/retry"
	"github.com/wfmend/wfmend/internal/rules"
)

// An answer stays short: the tree below it has every step, and each message in full.
const maxMessageLength = 160

// answer opens with how the Workflow stands and what to run. It goes on to the steps that really failed,
// and to what wfmend does about the rest.
func answer(result *mend.Result) []remark {
	state := stateOf(result.Workflow)
	if result.Excluded != "" {
		return []remark{{text: state}, {text: "wfmend leaves it alone, because " + result.Excluded + "."}}
	}
	if retry.Paused(result.Workflow) {
		return describePause(result.Workflow)
	}
	damage := retryDamage(result)
	lines := describeStall(result)
	if failures := describeFailures(result, damage.Victims); lines == nil {
		lines = []remark{{text: strings.TrimSpace(state + " " + failures)}}
		for _, note := range result.Waiting {
			lines = append(lines, remark{text: note})
		}
	} else if failures != "" {
		lines = append(lines, remark{text: failures})
	}
	if falseSuccess := describeFalseSuccess(result); falseSuccess != nil {
		lines, damage.AtRisk = append(lines, falseSuccess...), nil // Its advice is a retry already.
	}
	lines = append(lines, describeDamage(result.Workflow, damage)...)
	if actions := describeActions(result); actions != "" {
		lines = append(lines, remark{text: actions})
	}
	return lines
}

// stallOf returns a Workflow's stall, also during the quiet time, or nil.
func stallOf(result *mend.Result) *rules.Finding {
	if at := slices.IndexFunc(result.Findings, isStall); at >= 0 {
		return &result.Findings[at]
	}
	return result.Suspected
}

func isStall(finding rules.Finding) bool { return finding.Rule == v1alpha1.RuleStalled }

func describeStall(result *mend.Result) []remark {
	stall, verb := stallOf(result), "is"
	if stall == nil {
		return nil
	}
	when := []string{"Nothing has moved since " + argo.FormatTime(result.QuietSince) + "."}
	if stall == result.Suspected {
		verb, when = "looks", result.Waiting[1:]
	}
	lines := []remark{{yellow, fmt.Sprintf("%s %s stalled%s: %s.", result.Workflow.Name, verb, inParentheses(string(stall.Reason)), stall.Evidence[0])}}
	lines = append(lines, adviceLines(stall.Advice)...)
	for _, text := range when {
		lines = append(lines, remark{text: text})
	}
	return lines
}

func describeFalseSuccess(result *mend.Result) (lines []remark) {
	for _, finding := range result.Findings {
		if finding.Rule != v1alpha1.RuleFalseSuccess {
			continue
		}
		lines = []remark{{red, "Argo shows a failure as a success (false-success):"}}
		for _, evidence := range finding.Evidence {
			lines = append(lines, remark{text: "- " + evidence})
		}
		lines = append(lines, adviceLines(finding.Advice)...)
	}
	return lines
}

func adviceLines(advice *v1alpha1.Advice) []remark {
	switch {
	case advice == nil:
		return nil
	case advice.Command == "":
		return []remark{{text: advice.Text}}
	}
	return []remark{{text: advice.Text}, {cyan, "  " + advice.Command}}
}

// childFailed is Argo's message for a group, which names a node only by its id.
var childFailed = regexp.MustCompile(`^child '\S+' failed$`)

func stateOf(workflow *argo.Workflow) string {
	verbs := map[argo.Phase]string{
		argo.Succeeded: "succeeded", argo.Failed: "failed", argo.Error: "ended in an error", argo.Running: "is running",
	}
	message := workflow.Status.Message
	if childFailed.MatchString(message) {
		message = ""
	}
	return fmt.Sprintf("%s %s%s.", cmp.Or(workflow.Name, "The Workflow"), cmp.Or(verbs[workflow.Status.Phase], "has not started"), inParentheses(message))
}

func inParentheses(message string) string {
	line, _, cut := strings.Cut(strings.TrimSpace(message), "\n")
	if runes := []rune(line); len(runes) > maxMessageLength {
		line, cut = string(runes[:maxMessageLength]), true
	}
	switch {
	case line == "":
		return ""
	case cut:
		return " (" + line + "...)"
	}
	return " (" + line + ")"
}

// describeFailures leaves out the steps that are not to blame.
func describeFailures(result *mend.Result, blameless []*argo.Node) string {
	failed := slices.DeleteFunc(realFailures(result), func(node *argo.Node) bool {
		return slices.ContainsFunc(blameless, func(step *argo.Node) bool { return step.Contains(node) })
	})
	if len(failed) == 0 {
		return ""
	}
	steps := nameSteps(result.Workflow, failed)
	messageOf := func(node *argo.Node) string { return cmp.Or(result.PodEnds[node.ID], node.Message) }
	message := messageOf(failed[0])
	shared := !slices.ContainsFunc(failed, func(node *argo.Node) bool { return messageOf(node) != message })
	if shared && message != result.Workflow.Status.Message {
		steps += inParentheses(message)
	}
	switch phase := result.Workflow.Status.Phase; {
	case phase == argo.Succeeded:
		return "What really failed on the way: " + steps + "."
	case phase.Bad():
		return "What really failed: " + steps + "."
	}
	return "What has really failed so far: " + steps + "."
}

// realFailures returns the innermost failed nodes that wfmend has no doubt about. In a failed Workflow
// these are only the ones whose failure reached the top.
func realFailures(result *mend.Result) (failed []*argo.Node) {
	doubted := map[*argo.Node]bool{}
	for _, finding := range result.Findings {
		doubted[finding.Node] = finding.Rule == v1alpha1.RuleDaemonTeardown && finding.Reason != v1alpha1.ReasonDiedFirst
	}
	counts := func(node *argo.Node) bool {
		// Until the Workflow completes, the rules do not say whether Argo stopped a daemon.
		undecided := node.WasDaemon() && !result.Workflow.Completed()
		return node.Phase.Bad() && !doubted[node] && !undecided
	}
	var handled []*argo.Node
	nodes, contained := result.Graph.Nodes, containedFailures(result.Graph)
	for i := 0; i < len(nodes); i++ {
		node := nodes[i]
		if node.Type == argo.TypePod {
			i = node.End - 1 // A pod stands for its containers.
		}
		if !counts(node) || node.Type.Group() && (node.Repaired() || slices.ContainsFunc(node.Members, hasFailed)) {
			continue
		}
		if contained[node.Index] {
			handled = append(handled, node)
		} else {
			failed = append(failed, node)
		}
	}
	if result.Workflow.Status.Phase.Bad() && len(failed) > 0 {
		return failed
	}
	return append(failed, handled...)
}

func hasFailed(node *argo.Node) bool { return node.Phase.Bad() && node.Role != argo.RoleHook }

// containedFailures marks, by index, the nodes whose failure would not reach the top: those in a group
// that succeeded, and those in an attempt that a later one replaced.
func containedFailures(graph *argo.Graph) []bool {
	contained := make([]bool, len(graph.Nodes))
	for _, parent := range graph.Nodes {
		lastAttempt := 0
		for _, member := range parent.Members {
			if member.Role == argo.RoleAttempt && !member.Phase.Open() {
				lastAttempt = max(lastAttempt, member.Number)
			}
		}
		for _, member := range parent.Members {
			replaced := member.Role == argo.RoleAttempt && member.Number < lastAttempt
			passedOver := parent.Phase == argo.Succeeded && member.Role != argo.RoleHook
			contained[member.Index] = contained[parent.Index] || replaced || passedOver
		}
	}
	return contained
}

func nameSteps(workflow *argo.Workflow, nodes []*argo.Node) string {
	var names []string
	for _, node := range nodes {
		names = append(names, argo.StepName(workflow, node))
	}
	return argo.ListNames(names)
}

func describeActions(result *mend.Result) string {
	sentences := describeFindings(result)
	if repaired := repairedNodes(result); len(repaired) > 0 {
		sentences = slices.Insert(sentences, 0, "wfmend has corrected the status of "+nameSteps(result.Workflow, repaired)+".")
	}
	if len(sentences) == 0 && len(result.Findings) == 0 && result.Workflow.Completed() && result.Suspected == nil {
		return "wfmend finds nothing to correct."
	}
	return strings.Join(sentences, " ")
}

func describeFindings(result *mend.Result) (sentences []string) {
	var due, observed, held []rules.Finding
	for _, finding := range result.Findings {
		switch {
		case finding.Node == nil, isPartOfStall(result, finding):
		case finding.Verdict == v1alpha1.VerdictRepair && result.Acts(finding):
			due = append(due, finding)
		case finding.Verdict == v1alpha1.VerdictRepair:
			observed = append(observed, finding)
		default:
			held = append(held, finding)
		}
	}
	// A single step gets its reason; those of several are in the tree.
	say := func(before string, findings []rules.Finding) {
		var nodes []*argo.Node
		var why string
		for _, finding := range findings {
			nodes = append(nodes, finding.Node)
		}
		if len(findings) == 1 && len(findings[0].Evidence) > 0 {
			why = ": " + findings[0].Evidence[0]
		}
		if len(findings) > 0 {
			sentences = append(sentences, before+" "+nameSteps(result.Workflow, nodes)+why+".")
		}
	}
	command := "`wfmend repair`"
	if result.Policy.InArchive {
		command = "`wfmend archive repair`"
	}
	say(command+" would correct the status of", due)
	say("The RepairPolicy keeps wfmend from correcting the status of", observed)
	say("wfmend will not change", held)
	return sentences
}

// isPartOfStall reports a finding on which the stall's own advice says all.
func isPartOfStall(result *mend.Result, finding rules.Finding) bool {
	return finding.Rule == v1alpha1.RuleBlockingGroup && stallOf(result) != nil
}

func repairedNodes(result *mend.Result) (nodes []*argo.Node) {
	ledger, _ := result.StoredLedger() // The ledger's own section warns of damage.
	for _, entry := range (repair.Selection{}).Pick(ledger.For(result.Workflow.Run())) {
		if node := result.Graph.ByID[entry.Node]; node != nil && node.Repaired() {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
