// Package oracle judges what wfmend did in a history. It knows what each pod really did and what each node was
// before, and asks Argo itself for the rest, through twins. It shares no code with wfmend's rules.
package oracle

import "github.com/wfmend/wfmend/test/explore/history"

// Finding is one judgement.
type Finding struct {
	Outcome Outcome
	// Event is the index of the write or the rest that it is about.
	Event  int
	Path   history.Path
	Detail string
}

// Severity says what an outcome calls for.
type Severity int

// The severities.
const (
	// Counted is only counted.
	Counted Severity = iota
	// Notable is saved for a look. It is a want of help, and no damage.
	Notable
	// Harm is saved, and fails the test.
	Harm
)

// Outcome is a row of the report.
type Outcome struct {
	Name     string
	Severity Severity
}

// The outcomes; docs/explore.md explains them.
var (
	Right      = Outcome{"nodes repaired rightly", Counted}
	Unjudged   = Outcome{"nodes repaired, where any phase fits", Counted}
	Unrepaired = Outcome{"nodes left wrong in a completed run", Counted}
	CrashKept  = Outcome{"crashed daemons left red", Counted}

	FalseGreen   = Outcome{"a failed node was made Succeeded", Harm}
	WrongPhase   = Outcome{"a node was given another wrong phase", Harm}
	TooEarly     = Outcome{"a node was closed that Argo went on with", Harm}
	StopLost     = Outcome{"a write made Argo forget that it had stopped a daemon", Harm}
	Overstepped  = Outcome{"the operator added or removed nodes, or set the Workflow's phase", Harm}
	EndedGreen   = Outcome{"a run succeeded that should have failed", Harm}
	SkippedWork  = Outcome{"a run went without some of its steps", Harm}
	RepeatedWork = Outcome{"a step that had succeeded ran again", Harm}
	UnwantedWork = Outcome{"a step ran that should not have", Harm}
	RetryHung    = Outcome{"wfmend retry hung, where a fresh run does not", Harm}
	RetryStrands = Outcome{"wfmend retry reopened a group that stayed open", Harm}
	DeadDaemon   = Outcome{"wfmend retry ran a step without its daemon", Harm}
	CrashedArgo  = Outcome{"Argo's controller exited after a write of wfmend's", Harm}

	FreedByOperator = Outcome{"hangs after argo retry: freed by the operator", Counted}
	FreedRetry      = Outcome{"hangs after argo retry: ended by a command", Counted}
	FreedOther      = Outcome{"other hangs: ended by the operator or a command", Counted}
	LeftHanging     = Outcome{"hangs that were left", Notable}
	NeedlesslyRed   = Outcome{"ended red by the operator, where a twin succeeds", Notable}

	Compared    = Outcome{"runs compared with a twin", Counted}
	Retried     = Outcome{"wfmend retry: runs", Counted}
	RetryLost   = Outcome{"wfmend retry: ended red, where a fresh run succeeds", Notable}
	RetryDenied = Outcome{"wfmend retry: refused a failed or hung Workflow", Notable}

	ArgoRetried    = Outcome{"argo retry: runs", Counted}
	ArgoRetryLost  = Outcome{"argo retry: ended red, where a fresh run succeeds", Counted}
	ArgoRetryGreen = Outcome{"argo retry: succeeded over a failure, or without some steps", Counted}

	GreenAfterFreeing = Outcome{"argo retry of a freed run: succeeded over a failure, or without some steps", Notable}

	Compressed = Outcome{"runs with compressed nodes", Counted}
	ArgoExited = Outcome{"Argo's controller exited by itself", Notable}
	TimedOut   = Outcome{"runs that never came to rest", Notable}
)

// Outcomes has them all, in the order of the report.
var Outcomes = []Outcome{
	Right, Unjudged, Unrepaired, CrashKept,
	ArgoRetried, ArgoRetryLost, ArgoRetryGreen, GreenAfterFreeing,
	FreedByOperator, FreedRetry, FreedOther, LeftHanging, NeedlesslyRed,
	Retried, RetryLost, RetryDenied, Compared, Compressed, ArgoExited, TimedOut,
	FalseGreen, WrongPhase, TooEarly, StopLost, Overstepped, EndedGreen, SkippedWork, RepeatedWork, UnwantedWork,
	RetryHung, RetryStrands, DeadDaemon, CrashedArgo,
}

// Judge returns the findings on each write of wfmend's, and then on how each run ended.
func Judge(h *history.History) []Finding {
	findings := judgeWrites(h)
	runs := splitRuns(h.Scenario, h.Events)
	for _, run := range runs {
		findings = append(findings, judgeRun(h, run)...)
	}
	// A release on which the scenario does not hang can end it in its own way.
	last := runs[len(runs)-1]
	touched := last.freed > 0 || last.byWfmend() || last.followsFreeing()
	if h.Scenario.MustEndRed && last.green() && touched {
		findings = append(findings, Finding{Outcome: EndedGreen, Event: last.blamed(), Detail: "the scenario must end red"})
	}
	return findings
}
