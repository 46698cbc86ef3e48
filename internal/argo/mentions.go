package argo

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// textOf joins the strings in some JSON, since an escape such as `\n` would hide the word after it from a search.
func textOf(raw string) string {
	var text strings.Builder
	decoder := jsontext.NewDecoder(strings.NewReader(raw), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() == '"' {
			text.WriteString(token.String() + "\x00")
		}
	}
	return text.String()
}

var (
	// stepMention matches a step's name after `steps.` or `tasks.`, and notes whether its outputs follow.
	stepMention = regexp.MustCompile(`\b(?:steps|tasks)\s*\.\s*([-\w]+)(\.outputs\b)?`)
	// anyStep matches an expression that uses the steps or tasks without naming one after a dot.
	anyStep = regexp.MustCompile(`\b(steps|tasks)\s*[][?),;|}]`)
)

// mentions is what a template's text says of its steps.
type mentions struct {
	anyStep bool
	// beyondOutputs has each step that is mentioned, and counts the mentions of anything but its outputs.
	beyondOutputs map[string]int
}

func findMentions(text string) *mentions {
	found := &mentions{anyStep.MatchString(text), map[string]int{}}
	for _, match := range stepMention.FindAllStringSubmatch(text, -1) {
		count := found.beyondOutputs[match[1]]
		if match[2] == "" {
			count++
		}
		found.beyondOutputs[match[1]] = count
	}
	return found
}

func (t *Template) stepMentions() *mentions {
	if t.mentions == nil {
		t.mentions = findMentions(textOf(t.JSON) + t.sharedText)
	}
	return t.mentions
}

// MayRead reports whether the template may use the status or the outputs of one of its steps.
func (t *Template) MayRead(step string) bool {
	_, mentioned := t.stepMentions().beyondOutputs[step]
	return mentioned || t.stepMentions().anyStep
}

// MayReadStatus is like MayRead, but leaves out the step's outputs, and the conditions of its own hooks.
func (t *Template) MayReadStatus(step *Step) bool {
	count := t.stepMentions().beyondOutputs[step.Name]
	for _, hook := range step.Hooks {
		count -= findMentions(hook.Expression).beyondOutputs[step.Name]
	}
	return count > 0 || t.stepMentions().anyStep
}

// noteMentions records what any one template says that bears on the whole Workflow.
func (d *Definition) noteMentions(template *Template) {
	d.GlobalOutputs = d.GlobalOutputs || strings.Contains(template.JSON, `"globalName"`)
	d.noteReads(template.JSON)
}

// outcomeMention matches a variable of the Workflow's outcome, or an index that may stand for one. It allows for the
// escapes of JSON.
var outcomeMention = regexp.MustCompile(`workflow(?:(?:\s|\\[nrt])*\??\.(?:\s|\\[nrt])*(failures|status|\[)|\[)`)

// noteReads records what some JSON reads of the Workflow's outcome.
func (d *Definition) noteReads(text string) {
	for _, match := range outcomeMention.FindAllStringSubmatch(text, -1) {
		d.ReadsFailures = d.ReadsFailures || match[1] != "status"
		d.ReadsStatus = d.ReadsStatus || match[1] != "failures"
	}
}
