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
		"activeDeadlineSeconds parallelism synchronization shutdown suspend",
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
		"inputs outputs item retries pod.name node.name steps.name tasks.name",
		"lastRetry.exitCode lastRetry.message lastRetry.status",
		"steps.*.outputs steps.*.status steps.*.exitCode steps.*.ip tasks.*.outputs tasks.*.status tasks.*.exitCode tasks.*.ip",
		"workflow.name workflow.namespace workflow.uid workflow.parameters workflow.labels workflow.annotations workflow.status",
		"workflow.creationTimestamp workflow.scheduledTime workflow.mainEntrypoint workflow.priority workflow.serviceAccountName",
		// Expressions may also have these words, and these functions, whose results follow from their arguments.
		"true false nil not and or in matches contains startsWith endsWith",
		"int float string asInt asFloat len toJson jsonpath",
		"sprig.default sprig.lower sprig.upper sprig.replace sprig.trim sprig.trimPrefix sprig.trimSuffix sprig.trunc",
	)
	// unsupportedFields are known to the rules, but their effect outlasts a retry or follows the clock.
	unsupportedFields = []string{"globalName", "maxAge"}
)

// workFields say what a step does, which is its own affair, or what is measured. They decide nothing.
var workFields = []string{"container", "containerSet", "data", "http", "initContainers", "metrics", "plugin", "resource", "script", "sidecars"}

// literalPattern matches a string or a number in an expression.
var literalPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?:^|[^-.\w])-?\d[.\d]*`)

func splitPaths(lines ...string) (paths []variable) {
	for path := range strings.FieldsSeq(strings.Join(lines, " ")) {
		paths = append(paths, strings.Split(path, "."))
	}
	return paths
}

// Unsupported names something that the Workflow uses and that is on none of the lists, or gives "".
func (d *Definition) Unsupported() string {
	for _, spec := range d.specs {
		if field := supportedSpec.firstUnknown(spec); field != "" {
			return "the field " + field
		}
	}
	for _, raw := range d.sources {
		if feature := firstUnsupported(raw); feature != "" {
			return feature
		}
	}
	// Even a step's own work may not read this, since a retry deletes the failed pods that it should list.
	if d.ReadsFailures() {
		return "`workflow.failures`, or a variable that may be it"
	}
	return ""
}

func firstUnsupported(raw []byte) string {
	for field := range textFields(string(raw), workFields...) {
		if slices.Contains(unsupportedFields, field.name) {
			return fmt.Sprintf("the field %q", field.name)
		}
		for _, expression := range field.expressions() {
			if name := firstUnsupportedName(expression); name != "" {
				return name
			}
		}
	}
	return ""
}

func firstUnsupportedName(expression string) string {
	if strings.Contains(expression, "{{") {
		return "a name that is put together at run time"
	}
	withDots := indexing.ReplaceAllString(expression, ".$1")
	for _, v := range variablesOfExpression(literalPattern.ReplaceAllString(withDots, " ")) {
		if !slices.ContainsFunc(supportedVariables, v.liesIn) {
			return fmt.Sprintf("%q", strings.Join(v, "."))
		}
	}
	return ""
}

func (v variable) liesIn(pattern variable) bool {
	return len(v) >= len(pattern) && slices.EqualFunc(v[:len(pattern)], pattern, func(part, wanted string) bool {
		return wanted == anyName || part == wanted
	})
}
