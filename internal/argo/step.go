package argo

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Step is a step or a DAG task.
type Step struct {
	Name         string           `json:"name"`
	Inline       *Template        `json:"inline"`
	Arguments    jsontext.Value   `json:"arguments"`
	When         string           `json:"when"`
	Depends      string           `json:"depends"`
	Dependencies []string         `json:"dependencies"`
	WithItems    []jsontext.Value `json:"withItems"`
	WithParam    string           `json:"withParam"`
	WithSequence *struct {
		Count scalar `json:"count"`
		Start scalar `json:"start"`
		End   scalar `json:"end"`
	} `json:"withSequence"`
	ContinueOn struct {
		Failed bool `json:"failed"`
		Error  bool `json:"error"`
	} `json:"continueOn"`
}

// Excuses reports whether the step's continueOn covers a phase.
func (s *Step) Excuses(phase Phase) bool {
	return phase == Failed && s.ContinueOn.Failed || phase == Error && s.ContinueOn.Error
}

// MayFail reports whether the step's continueOn covers any failure.
func (s *Step) MayFail() bool { return s.ContinueOn.Failed || s.ContinueOn.Error }

// Items returns the length of the step's loop, unless that is only known at run time.
func (s *Step) Items() (count int, known bool) {
	switch {
	case len(s.WithItems) > 0:
		return len(s.WithItems), true
	case s.WithParam != "":
		return listLength(s.WithParam)
	case s.WithSequence == nil:
		return 0, false
	case s.WithSequence.End == "":
		return s.WithSequence.Count.int()
	}
	start, startKnown := s.WithSequence.Start.int()
	end, endKnown := s.WithSequence.End.int()
	return max(start, end) - min(start, end) + 1, endKnown && (startKnown || s.WithSequence.Start == "")
}

func listLength(text string) (count int, known bool) {
	var items []jsontext.Value
	err := json.Unmarshal([]byte(text), &items)
	return len(items), err == nil && !strings.Contains(text, "{{")
}

// OutputReference is a step's use of another step's output.
type OutputReference struct {
	Step string
	// Kind is "parameters" or "artifacts", or "result" with an empty Name.
	Kind, Name string
}

var (
	outputReference = regexp.MustCompile(`\b(?:steps|tasks)\.([-\w]+)\.outputs\.(?:(parameters|artifacts)\.([-\w]+)|(result)\b)`)
	// indexing is how an expression writes a name with a hyphen.
	indexing = regexp.MustCompile(`\[\\?['"]([-\w]+)\\?['"]\]`)
)

// References returns the outputs of other steps that this one uses.
func (s *Step) References() []OutputReference {
	parts := slices.Concat([]jsontext.Value{s.Arguments, []byte(s.When), []byte(s.WithParam)}, s.WithItems)
	var references []OutputReference
	for _, part := range parts {
		text := indexing.ReplaceAllString(string(part), ".$1")
		for _, match := range outputReference.FindAllStringSubmatch(text, -1) {
			references = append(references, OutputReference{Step: match[1], Kind: match[2] + match[4], Name: match[3]})
		}
	}
	return references
}
