package scenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// feature is something that only some seeds may use. With a few features each, rare mixes of them come up.
type feature string

const (
	loops            feature = "loops"
	conditions       feature = "when"
	excuses          feature = "excuses"
	podAttempts      feature = "pod-attempts"
	groupAttempts    feature = "group-attempts"
	backoffs         feature = "backoffs"
	failFast         feature = "failFast"
	targets          feature = "targets"
	hooks            feature = "hooks"
	exitHandler      feature = "onExit"
	outputs          feature = "outputs"
	daemons          feature = "daemons"
	podGC            feature = "podGC"
	templateRefs     feature = "templateRefs"
	mutexes          feature = "mutexes"
	suspensions      feature = "suspensions"
	parallelism      feature = "parallelism"
	memoization      feature = "memoization"
	layouts          feature = "layouts"
	mishaps          feature = "mishaps"
	deadline         feature = "deadline"
	skewedClocks     feature = "skewed-clocks"
	compression      feature = "compression"
	operatorRestarts feature = "operator-restarts"
)

// shares has the share of seeds that may use each feature. Any change to the generator changes what a seed means.
var shares = []struct {
	feature
	share float64
}{
	{loops, 0.4}, {conditions, 0.25}, {excuses, 0.7}, {podAttempts, 0.25}, {groupAttempts, 0.55}, {backoffs, 0.15},
	{failFast, 0.15}, {targets, 0.2}, {hooks, 0.15}, {exitHandler, 0.3}, {outputs, 0.25}, {daemons, 0.35}, {podGC, 0.3},
	{templateRefs, 0.2}, {mutexes, 0.12}, {suspensions, 0.12}, {parallelism, 0.1}, {memoization, 0.08}, {layouts, 0.45},
	{mishaps, 0.3}, {deadline, 0.05}, {skewedClocks, 0.3}, {compression, 0.08}, {operatorRestarts, 0.15},
}

// The bounds on a Workflow's size. Attempts are not counted as pods.
const (
	maxDepth = 3
	minPods  = 3
	maxPods  = 12
)

type generator struct {
	random   *rand.Rand
	features map[feature]bool

	templates []*Template
	// steps has the name of each step and task, which is also that of its template.
	steps []string
	pods  int
}

// Generate returns the scenario of a seed. The share of seeds that retry with wfmend, and not with Argo, changes
// nothing else, so that the two can be compared.
func Generate(seed uint64, wfmendRetries float64) *Scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	byWfmend := random.Float64() < wfmendRetries
	features := map[feature]bool{}
	var names []string
	for _, each := range shares {
		if random.Float64() < each.share {
			features[each.feature] = true
			names = append(names, string(each.feature))
		}
	}
	for {
		g := &generator{random: random, features: features}
		spec := g.spec()
		if g.pods < minPods || g.pods > maxPods {
			continue
		}
		return &Scenario{
			Name: fmt.Sprintf("seed-%d", seed), About: "It may use: " + strings.Join(names, ", "),
			RestartOperator: features[operatorRestarts], Compress: features[compression],
			Spec: spec, Actions: g.actions(byWfmend),
		}
	}
}

func (g *generator) chance(share float64) bool { return g.random.Float64() < share }

func (g *generator) uses(f feature, share float64) bool { return g.features[f] && g.chance(share) }

// pick chooses one. A choice that is given twice is twice as likely.
func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *generator) spec() Spec {
	spec := Spec{Arguments: Parameters{[]Parameter{{Name: "flag", Value: "a"}, {Name: "list", Value: OutputList}}}}
	spec.Entrypoint = g.group(position{depth: 1, copies: 1}, g.chance(0.8)).Name
	// Argo marks a stopped daemon Failed only if its pod stays, and the Workflow outlives it.
	if g.features[exitHandler] || g.uses(daemons, 0.6) {
		spec.OnExit = g.exitHandler()
	}
	if g.features[podGC] || g.uses(daemons, 0.8) {
		spec.PodGC.Strategy = pick(g, "OnWorkflowCompletion", "OnWorkflowCompletion", "OnWorkflowSuccess", "OnPodSuccess", "OnPodCompletion")
	}
	if g.uses(hooks, 0.3) {
		spec.Hooks = g.lifecycleHook("workflow")
	}
	if g.features[parallelism] {
		spec.Parallelism = pick(g, 1, 2, 2)
	}
	if g.features[deadline] {
		spec.ActiveDeadlineSeconds = pick(g, 6, 10, 16)
	}
	if g.uses(groupAttempts, 0.04) {
		spec.RetryStrategy = &RetryStrategy{Limit: "1"}
	}
	spec.Templates = g.templates
	return spec
}

func (g *generator) actions(byWfmend bool) []Action {
	var actions []Action
	if g.chance(0.15) {
		actions = append(actions, g.shutdown())
	}
	if g.chance(0.08) {
		return actions
	}
	again := g.retry(byWfmend)
	if g.chance(0.08) {
		again = Action{Command: ArgoResubmit}
	}
	actions = append(actions, again)
	if g.chance(0.06) {
		actions = append(actions, g.shutdown())
	}
	if g.chance(0.35) {
		// Whoever retried first, wfmend must take what that left.
		second := g.retry(g.chance(0.5) || byWfmend)
		second.AlsoHung = g.chance(0.5) && strings.HasPrefix(second.Command, WfmendRetry)
		actions = append(actions, second)
	}
	return actions
}

func (g *generator) shutdown() Action {
	return Action{Command: pick(g, "argo stop", "argo terminate"), During: pick(g, g.steps...)}
}

func (g *generator) retry(byWfmend bool) Action {
	command, repeatStep := ArgoRetry, " --restart-successful --node-field-selector templateName="
	if byWfmend {
		command, repeatStep = WfmendRetry, " --from "
	}
	if g.chance(0.12) {
		command += " -p " + pick(g, "flag=b", `list=["a"]`, `list=["a","b","c"]`)
	}
	if g.chance(0.12) {
		command += repeatStep + pick(g, g.steps...)
	}
	return Action{Command: command}
}
