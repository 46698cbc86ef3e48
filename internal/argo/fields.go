package argo

import (
	"bytes"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// These lists have the fields that the rules model, and those known not to change how a node ends or
// how that is read. They cover Argo's types of 3.5 to 4.1. A field that is on no list may change either,
// so no node that it bears on is made Succeeded.
var (
	templateFields = fieldSet(
		// The rules model these.
		"name steps dag daemon outputs failFast parallelism retryStrategy memoize synchronization timeout pendingTimeout",
		// What a pod runs, and where, shows in how the pod ends.
		"container containerSet script resource data sidecars initContainers inputs volumes activeDeadlineSeconds",
		"affinity archiveLocation automountServiceAccountToken executor hostAliases metadata nodeSelector podResources",
		"podSpecPatch priority priorityClassName resourceClaims schedulerName securityContext serviceAccountName tolerations",
		// Open nodes of these kinds are never closed.
		"suspend http plugin",
		// These only describe the node.
		"annotations metrics",
	)
	dagFields  = fieldSet("tasks target failFast")
	stepFields = fieldSet(
		"name template templateRef inline arguments when hooks onExit",
		"depends dependencies continueOn withItems withParam withSequence",
	)
	continueOnFields    = fieldSet("failed error")
	sequenceFields      = fieldSet("count start end format")
	retryStrategyFields = fieldSet("limit retryPolicy backoff affinity expression")
	backoffFields       = fieldSet("duration factor maxDuration cap")
	hookFields          = fieldSet("template templateRef arguments expression")
	parameterFields     = fieldSet("name value valueFrom default globalName enum description")
	outputsFields       = fieldSet("parameters artifacts result exitCode")
)

// fields says which fields an object may have. One that maps to nil may have any content.
type fields map[string]fields

// anyName stands for the keys of a map whose names the author chooses.
const anyName = "*"

var knownTemplate = templateFields.with(fields{
	"steps":         knownStep,
	"dag":           dagFields.with(fields{"tasks": knownStep}),
	"retryStrategy": knownRetryStrategy,
	"outputs":       outputsFields.with(fields{"parameters": parameterFields}),
})

var knownRetryStrategy = retryStrategyFields.with(fields{"backoff": backoffFields})

// An inline template is checked when it is decoded itself.
var knownStep = stepFields.with(fields{"continueOn": continueOnFields, "withSequence": sequenceFields, "hooks": {anyName: hookFields}})

func fieldSet(lines ...string) fields {
	set := fields{}
	for name := range strings.FieldsSeq(strings.Join(lines, " ")) {
		set[name] = nil
	}
	return set
}

func (f fields) with(inner fields) fields {
	maps.Copy(f, inner)
	return f
}

// firstUnknown quotes a field that is set in valid JSON and is not known, or gives "".
func (f fields) firstUnknown(raw []byte) string {
	name, _ := f.scan(jsontext.NewDecoder(bytes.NewBuffer(raw), trusting)) // The caller has decoded it before.
	return name
}

// scan reads one value. Arrays are looked into, since steps come in lists of lists.
func (f fields) scan(decoder *jsontext.Decoder) (unknown string, err error) {
	kind := decoder.PeekKind()
	if f == nil || kind != '{' && kind != '[' {
		return "", decoder.SkipValue()
	}
	if _, err := decoder.ReadToken(); err != nil {
		return "", err
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		if kind == '{' {
			unknown, err = f.scanField(decoder)
		} else {
			unknown, err = f.scan(decoder)
		}
		if unknown != "" || err != nil {
			return unknown, err
		}
	}
	_, err = decoder.ReadToken()
	return "", err
}

func (f fields) scanField(decoder *jsontext.Decoder) (unknown string, err error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return "", err
	}
	name := token.String()
	content, known := f[name]
	if !known {
		content, known = f[anyName]
	}
	if !known && decoder.PeekKind() != 'n' {
		return strconv.Quote(name), nil
	}
	return content.scan(decoder)
}

// Unmodelled says why a node that would become Succeeded must not, or gives "".
func (d *Definition) Unmodelled(node *Node) string {
	if node.Type == TypeContainer && node.Parent != nil {
		node = node.Parent
	}
	ownIsMissing := node.Type != TypeStepGroup && d.Template(node) == nil
	if ownIsMissing || node.Boundary != nil && d.Template(node.Boundary) == nil {
		return "its template, or the one that calls it, cannot be found"
	}
	if field := d.UnknownField(node); field != "" {
		return fmt.Sprintf("its template, or the one that calls it, has the field %s, whose effect wfmend does not know", field)
	}
	return ""
}
