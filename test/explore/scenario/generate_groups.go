package scenario

import (
	"fmt"
	"strconv"
	"strings"
)

// position says where in the Workflow a template is called.
type position struct {
	depth int
	// copies is how often the loops around it run it.
	copies int
}

func (g *generator) newTemplate(prefix string) *Template {
	template := &Template{Name: prefix + strconv.Itoa(len(g.templates)+1)}
	g.templates = append(g.templates, template)
	return template
}

// call is a step, with the template that it calls.
type call struct {
	*Step
	callee *Template
	// gate marks a last step that fails in the first run, so that there is something to retry.
	gate bool
}

func (g *generator) group(at position, gated bool) *Template {
	scope := pick(g, "steps", "tasks")
	template := g.newTemplate(scope)
	var calls []call
	for left := pick(g, 1, 2, 2, 3); left > 0; left-- {
		calls = append(calls, g.call(at, scope, left > 1 || gated))
	}
	if gated {
		gate := g.podTemplate("gate", at, &Pod{Failure: Exits, ExitCode: 1, Runs: pick(g, []int{0}, []int{0}, []int{0, 1})})
		calls = append(calls, call{&Step{Name: gate.Name, Template: gate.Name}, gate, true})
	}
	if scope == "steps" {
		template.Steps = g.sequence(calls)
	} else {
		template.DAG = g.graph(calls)
	}

	attempts := 0.55
	if at.depth == 1 {
		attempts = 0.12
	}
	if g.uses(groupAttempts, attempts) {
		template.RetryStrategy = g.retryStrategy()
	}
	if g.uses(failFast, 0.5) {
		template.FailFast, template.Parallelism = g.chance(0.8), pick(g, 0, 1, 2, 3)
	}
	if source := g.outputSource(calls); source != "" && g.chance(0.6) {
		for _, output := range OutputParameters(false).Parameters {
			output.ValueFrom = ValueFrom{Parameter: reference(scope, source, output.Name)}
			template.Outputs.Parameters = append(template.Outputs.Parameters, output)
		}
	}
	return template
}

func (g *generator) call(at position, scope string, followed bool) call {
	step := &Step{}
	if g.uses(loops, 0.25) {
		at.copies *= 2
		if g.chance(0.6) {
			step.WithItems = []string{"a", "b"}
		} else {
			step.WithParam = "{{workflow.parameters.list}}"
		}
	}
	callee := g.callee(at, followed)
	step.Name = callee.Name
	g.steps = append(g.steps, step.Name)
	if g.uses(templateRefs, 0.5) {
		step.TemplateRef = TemplateRef{Library, callee.Name}
	} else {
		step.Template = callee.Name
	}
	if g.uses(conditions, 0.25) {
		step.When = pick(g, "a == b", "{{workflow.parameters.flag}} == a", "{{workflow.parameters.flag}} == b")
	}
	if g.uses(hooks, 0.1) {
		step.Hooks = g.lifecycleHook(scope + "." + step.Name)
	} else if g.uses(hooks, 0.1) {
		step.Hooks = map[string]Hook{"exit": {Template: g.exitHandler()}}
	}
	return call{Step: step, callee: callee}
}

func (g *generator) callee(at position, followed bool) *Template {
	var template *Template
	switch {
	case followed && g.uses(daemons, 0.4):
		return g.podTemplate("daemon", at, g.daemon())
	case at.depth < maxDepth && g.chance(0.65/float64(at.depth)):
		template = g.group(position{at.depth + 1, at.copies}, false)
	case g.uses(suspensions, 0.25):
		template = g.newTemplate("pause")
		template.Suspend = &Wait{"2"}
		return template
	default:
		template = g.podTemplate("work", at, g.work(at))
	}
	// A twin runs beside the Workflow, and must share neither its locks nor its results.
	own := "{{workflow.name}}-" + template.Name
	if g.uses(mutexes, 0.35) {
		template.Synchronization.Mutexes = []Named{{own}}
	}
	// Which item of a loop fills the cache is a race, so no twin could be compared.
	if at.copies == 1 && g.uses(memoization, 0.35) {
		template.Memoize = &Memoize{Key: own, MaxAge: "1h", Cache: Cache{Named{"results"}}}
	}
	return template
}

func (g *generator) exitHandler() string {
	if g.chance(0.15) {
		return g.group(position{maxDepth, 1}, false).Name
	}
	pod := &Pod{Seconds: pick(g, 1.0, 3)}
	if g.chance(0.15) {
		pod.Failure, pod.ExitCode, pod.Runs = Exits, 1, pick(g, nil, []int{0})
	}
	return g.podTemplate("handler", position{maxDepth, 1}, pod).Name
}

// lifecycleHook never fails: whether it fires can depend on timing, and the outcome must not.
func (g *generator) lifecycleHook(subject string) map[string]Hook {
	template := g.podTemplate("hook", position{maxDepth, 1}, &Pod{Seconds: pick(g, 1.0, 3)})
	expression := fmt.Sprintf("%s.status == %q", subject, pick(g, "Running", "Failed", "Succeeded"))
	return map[string]Hook{"notify": {Template: template.Name, Expression: expression}}
}

func (g *generator) retryStrategy() *RetryStrategy {
	strategy := &RetryStrategy{Limit: pick(g, "1", "1", "2"), RetryPolicy: pick(g, "Always", "OnFailure")}
	if g.uses(backoffs, 0.6) {
		strategy.Backoff = &Wait{"2"}
	}
	return strategy
}

func (g *generator) sequence(calls []call) [][]*Step {
	var groups [][]*Step
	var earlier []call
	for i, each := range calls {
		if i == 0 || g.chance(0.7) {
			groups, earlier = append(groups, nil), calls[:i]
		}
		g.useOutput(each, earlier, "steps")
		g.excuse(each)
		groups[len(groups)-1] = append(groups[len(groups)-1], each.Step)
	}
	return groups
}

func (g *generator) graph(calls []call) *DAG {
	dag := &DAG{}
	// Argo allows neither `dependencies` nor `continueOn` in a DAG that uses `depends`.
	byExpression := g.chance(0.6)
	for i, each := range calls {
		var needs []call
		for _, at := range g.random.Perm(i)[:min(i, pick(g, 0, 1, 1, 1, 1, 2))] {
			needs = append(needs, calls[at])
		}
		g.useOutput(each, needs, "tasks")
		if byExpression {
			each.Depends = g.depends(needs)
		} else {
			g.excuse(each)
			for _, need := range needs {
				each.Dependencies = append(each.Dependencies, need.Name)
			}
		}
		dag.Tasks = append(dag.Tasks, each.Step)
	}
	if g.uses(targets, 0.5) {
		dag.Target = pick(g, calls...).Name
	}
	if g.chance(0.15) {
		dag.FailFast = new(false)
	}
	return dag
}

func (g *generator) depends(needs []call) string {
	var terms []string
	for _, need := range needs {
		term := pick(g, "@", "@", "@", "@.Succeeded")
		switch {
		case need.Loops() && g.chance(0.5):
			term = pick(g, "@.AnySucceeded", "(@.AnySucceeded || @.AllFailed)")
		case g.uses(excuses, 0.5):
			term = pick(g, "@.Failed", "!@.Succeeded", "(@.Succeeded || @.Failed)", "(@.Succeeded || @.Failed || @.Errored)")
		}
		terms = append(terms, strings.ReplaceAll(term, "@", need.Name))
	}
	return strings.Join(terms, pick(g, " && ", " && ", " || "))
}

func (g *generator) excuse(c call) {
	if !c.gate && g.uses(excuses, 0.5) {
		c.ContinueOn = &ContinueOn{Failed: true, Error: g.chance(0.5)}
	}
}

func (g *generator) useOutput(c call, earlier []call, scope string) {
	switch source := g.outputSource(earlier); {
	case source == "":
	case c.WithParam != "":
		c.WithParam = reference(scope, source, "list")
	case g.chance(0.4):
		c.When = reference(scope, source, "word") + " == yes"
	}
}

// outputSource names one of the calls that has outputs, if any has.
func (g *generator) outputSource(calls []call) string {
	var names []string
	for _, each := range calls {
		has := each.callee.Outputs.Parameters != nil || (each.callee.Pod != nil && each.callee.Pod.Outputs)
		if has && !each.Loops() {
			names = append(names, each.Name)
		}
	}
	if names == nil {
		return ""
	}
	return pick(g, names...)
}

func reference(scope, step, output string) string {
	return fmt.Sprintf("{{%s.%s.outputs.parameters.%s}}", scope, step, output)
}
