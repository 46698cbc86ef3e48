package argo

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// These lists have all that a Workflow may use if wfmend is to free it without a user. Each entry means the same after
// a retry and a hang as in a first run, or is checked by package engine. To leave one out costs only a hold.
var (
	supportedSpec = fieldSet(
		// Package engine checks these.
		"entrypoint templates templateDefaults workflowTemplateRef arguments onExit hooks retryStrategy",
		"synchronization shutdown suspend",
		// These say how pods run.
		"affinity archiveLogs artifactRepositoryRef automountServiceAccountToken dnsConfig dnsPolicy executor executorPlugins",
		"hostAliases hostNetwork imagePullSecrets nodeSelector podDisruptionBudget podMetadata podPriority podPriorityClassName",
		"podResources podSpecPatch priority resourceClaims schedulerName securityContext serviceAccountName tolerations",
		"volumeClaimTemplates volumes",
		// These describe the Workflow, or clean up after it.
		"metrics workflowMetadata artifactGC podGC ttlStrategy volumeClaimGC",
	)
	// supportedVariables also stand for all that lies below them. A * is the name of a step.
	supportedVariables = splitPaths(
		"inputs outputs item retries pod.name node.name",
		"steps.*.outputs steps.*.exitCode steps.*.ip tasks.*.outputs tasks.*.exitCode tasks.*.ip",
		"workflow.name workflow.namespace workflow.uid workflow.parameters workflow.status",
		"workflow.creationTimestamp workflow.scheduledTime workflow.mainEntrypoint workflow.priority workflow.serviceAccountName",
		// Expressions may also have these words, and these functions, whose results follow from their arguments.
		"true false nil not and or in matches contains startsWith endsWith",
		"int float string asInt asFloat len toJson jsonpath",
		"sprig.default sprig.lower sprig.upper sprig.replace sprig.trim sprig.trimPrefix sprig.trimSuffix sprig.trunc",
	)
)

// workFields say what a step does, which is its own affair, or how it is described and measured. They decide nothing.
var workFields = []string{
	"container", "containerSet", "data", "http", "initContainers", "plugin", "podSpecPatch", "resource", "script", "sidecars",
	"metadata", "metrics", "podMetadata", "workflowMetadata",
}

// literalPattern matches a string or a number in an expression.
var literalPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?:^|[^-.\w])-?\d[.\d]*`)

func splitPaths(lines ...string) (paths []variable) {
	for path := range strings.FieldsSeq(strings.Join(lines, " ")) {
		paths = append(paths, strings.Split(path, "."))
	}
	return paths
}

// Unsupported names something that the Workflow uses and that is on none of the lists, or gives "".
func (d *Definition) Unsupported(graph *Graph) string {
	if d.hasHooks() {
		// A hook fires on what a pass happens to see, and a retry keeps, reopens or deletes it whatever becomes of its step.
		return "a hook other than its exit handler"
	}
	for _, spec := range d.specs {
		if field := supportedSpec.firstUnknown(spec); field != "" {
			return "the field " + field
		}
	}
	for _, raw := range d.sources {
		if feature := firstUnsupported(string(raw)); feature != "" {
			return feature
		}
	}
	switch {
	case d.ReadsFailures():
		// Even a step's own work may not read this, since a retry deletes the failed pods that it should list.
		return "`workflow.failures`, or a variable that may be it"
	case d.decidesByOwnStatus(graph):
		return "`workflow.status` outside its exit handler"
	case slices.ContainsFunc(graph.Nodes, d.IsDaemon):
		// Its phase follows the clock: a hang can outlast it, or give Argo the time to fail it after stopping it.
		return "a daemon"
	case slices.ContainsFunc(graph.Nodes, d.failsFast):
		// That counts failures which a retry deletes, and ends a template without the links that would pass them on.
		return "a template's `failFast`"
	case slices.ContainsFunc(graph.Nodes, func(node *Node) bool { return node.Type == TypeContainer }):
		// What follows it inherits the phases of its containers, which can differ from that of its pod.
		return "a containerSet"
	case slices.ContainsFunc(graph.Nodes, d.limitsParallelism):
		// A group that a retry has left open takes a place, and Argo can drop the work that finds none.
		return "a template's `parallelism`"
	case slices.ContainsFunc(graph.Nodes, d.readsLoop):
		// Argo gathers those anew for each reader, from the items that have succeeded by then, which a retry changes.
		return "the outputs of a loop"
	case slices.ContainsFunc(graph.Nodes, d.strategyMayErr):
		// The Retry node would then not end as its attempt did, and would cut the steps beside it short.
		return "a `retryStrategy` with an expression, a variable or an invalid value"
	case slices.ContainsFunc(graph.Nodes, (*Node).Copied):
		// Argo shows those as Skipped, and so omits each task that asks for their success.
		return "steps from `argo resubmit --memoized`"
	case lacksTemplate(d.declared, d.workflowHooks):
		return "a template that Argo has not stored in it"
	}
	return ""
}

func (d *Definition) failsFast(node *Node) bool {
	template := d.Template(node)
	return template != nil && template.FailFast
}

func (d *Definition) limitsParallelism(node *Node) bool {
	template := d.Template(node)
	return template != nil && template.Parallelism != nil
}

// readsLoop reports a loop, or one of its items, whose outputs the template around it may read.
func (d *Definition) readsLoop(node *Node) bool {
	step, around := d.Step(node), d.Template(node.Boundary)
	return step != nil && step.Loops() && around != nil && around.MayRead(step.Name)
}

func firstUnsupported(raw string) string {
	for field := range textFields(raw, workFields...) {
		// The rules know these, but a retry or a hang can change their effect.
		switch {
		case field.name == "globalName":
			return `the field "globalName"`
		case field.parent == "memoize":
			return "memoization"
		case field.parent == "templateDefaults" && field.name == "timeout": // This also applies to a group that waits.
			return "a default `timeout`"
		case field.parent == "configMapKeyRef": // Argo reads it on each pass, and it can change during a hang.
			return "a parameter from a ConfigMap"
		case field.name == "retryPolicy" && field.text == "OnTransientError": // This reads a message, which a repair replaces.
			return "the policy OnTransientError"
		}
		for _, v := range field.names() {
			switch {
			case slices.Equal(v, anyVariable):
				return "a name that is put together at run time"
			case v.isSteps() && len(v) == 2 && v[1] == "name": // A longer path would be that of a step called "name".
			case !slices.ContainsFunc(supportedVariables, v.liesIn):
				return fmt.Sprintf("%q", strings.Join(v, "."))
			}
		}
	}
	return ""
}

// names returns the variables, functions and words that Argo evaluates in the field.
func (f textField) names() (names []variable) {
	for _, expression := range f.expressions() {
		if strings.Contains(expression, "{{") {
			return []variable{anyVariable}
		}
		withDots := indexing.ReplaceAllString(expression, ".$1")
		names = append(names, variablesOfExpression(literalPattern.ReplaceAllString(withDots, " "))...)
	}
	return names
}

// decidesByOwnStatus looks at the templates that have begun, since the status is empty only in the pass after a retry.
func (d *Definition) decidesByOwnStatus(graph *Graph) bool {
	seen := map[*Template]bool{}
	for at := 0; at < len(graph.Nodes); at++ {
		node := graph.Nodes[at]
		template := d.Template(node)
		switch {
		case node.IsExitHook():
			at = node.End - 1
		case template != nil && !seen[template]:
			seen[template] = true
			if decidesByStatus(template.JSON + template.sharedJSON) {
				return true
			}
		}
	}
	return false
}

func decidesByStatus(raw string) bool {
	for field := range textFields(raw, workFields...) {
		if slices.ContainsFunc(field.names(), func(v variable) bool { return v.mayBeWorkflowField("status") }) {
			return true
		}
	}
	return false
}

func (v variable) liesIn(pattern variable) bool {
	return len(v) >= len(pattern) && slices.EqualFunc(v[:len(pattern)], pattern, func(part, wanted string) bool {
		return wanted == anyName || part == wanted
	})
}
