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
	Template     string           `json:"template"`
	TemplateRef  TemplateRef      `json:"templateRef"`
	Inline       *Template        `json:"inline"`
	Arguments    jsontext.Value   `json:"arguments"`
	When         string           `json:"when"`
	Depends      string           `json:"depends"`
	Dependencies []string         `json:"dependencies"`
	WithItems    []jsontext.Value `json:"withItems"`
	WithParam    string           `json:"withParam"`
	WithSequence *struct {
		Count  scalar `json:"count"`
		Start  scalar `json:"start"`
		End    scalar `json:"end"`
		Format scalar `json:"format"`
	} `json:"withSequence"`
	ContinueOn struct {
		Failed bool `json:"failed"`
		Error  bool `json:"error"`
	} `json:"continueOn"`
	OnExit string          `json:"onExit"`
	Hooks  map[string]Hook `json:"hooks"`

	// These are worked out once, since a list can be long and is asked about for each of its items.
	fixedLength, currentLength *length
}

// Excuses reports whether the step's continueOn covers a phase.
func (s *Step) Excuses(phase Phase) bool {
	return phase == Failed && s.ContinueOn.Failed || phase == Error && s.ContinueOn.Error
}

// ExcusesOneKind reports a continueOn that tells a Failed step from an Error.
func (s *Step) ExcusesOneKind() bool { return s.Excuses(Failed) != s.Excuses(Error) }

// MayFail reports whether the step's continueOn covers any failure.
func (s *Step) MayFail() bool { return s.ContinueOn.Failed || s.ContinueOn.Error }

// Loops reports a step that runs once for each of some items.
func (s *Step) Loops() bool {
	return len(s.WithItems) > 0 || s.WithParam != "" || s.WithSequence != nil
}

// LoopSource gives the output whose list the step loops over, if its withParam is just that.
func (s *Step) LoopSource() (OutputReference, bool) {
	name := strings.Trim(s.WithParam, "{} ")
	match := outputReference.FindStringSubmatch(name)
	if match == nil || match[0] != name {
		return OutputReference{}, false
	}
	return referenceOf(match), true
}

// Items returns the length of the step's loop, unless that is only known at run time.
func (s *Step) Items() (count int, known bool) {
	if s.fixedLength == nil {
		s.fixedLength = new(s.loopLength())
	}
	return s.fixedLength.count, s.fixedLength.known
}

// ItemsFrom returns the length of a loop over one of these inputs of the template around it.
func (s *Step) ItemsFrom(inputs jsontext.Value) (count int, known bool) {
	var given Outputs // Inputs have the same form.
	name, isInput := strings.CutPrefix(strings.Trim(s.WithParam, "{} "), "inputs.parameters.")
	if !isInput || unmarshal(inputs, &given) != nil {
		return 0, false
	}
	return given.Items(OutputReference{Kind: "parameters", Name: name})
}

type length struct {
	count int
	known bool
}

func (s *Step) loopLength() length {
	switch {
	case len(s.WithItems) > 0:
		return length{len(s.WithItems), true}
	case s.WithParam != "":
		return listLength(s.WithParam)
	case s.WithSequence == nil:
		return length{}
	case s.WithSequence.End == "":
		count, known := s.WithSequence.Count.int()
		return length{count, known}
	}
	start, startKnown := s.WithSequence.Start.int()
	end, endKnown := s.WithSequence.End.int()
	return length{max(start, end) - min(start, end) + 1, endKnown && (startKnown || s.WithSequence.Start == "")}
}

func listLength(text string) length {
	var items []jsontext.Value
	err := json.Unmarshal([]byte(text), &items)
	return length{len(items), err == nil && !strings.Contains(text, "{{")}
}

// OutputReference is a step's use of another step's output.
type OutputReference struct {
	Step string
	// Kind is "parameters" or "artifacts", or with an empty Name "result", "exitCode" or "ip".
	Kind, Name string
}

// String is the reference as a template has it, after the step's name.
func (r OutputReference) String() string {
	switch {
	case r.Name != "":
		return "outputs." + r.Kind + "." + r.Name
	case r.Kind == "result":
		return "outputs.result"
	}
	return r.Kind
}

var (
	outputReference = regexp.MustCompile(`\b(?:steps|tasks)\.([-\w]+)\.(?:outputs\.(?:(parameters|artifacts)\.([-\w]+)|(result)\b)|(exitCode|ip)\b)`)
	// indexing is how an expression writes a name with a hyphen.
	indexing = regexp.MustCompile(`\[['"]([-\w]+)['"]\]`)
)

// References returns the outputs of other steps that this one uses.
func (s *Step) References() []OutputReference {
	parts := slices.Concat(textsOf(s.Arguments), []string{s.When, s.WithParam})
	for _, item := range s.WithItems {
		parts = append(parts, textsOf(item)...)
	}
	var references []OutputReference
	for _, part := range parts {
		text := indexing.ReplaceAllString(part, ".$1")
		for _, match := range outputReference.FindAllStringSubmatch(text, -1) {
			references = append(references, referenceOf(match))
		}
	}
	return references
}

func referenceOf(match []string) OutputReference {
	return OutputReference{Step: match[1], Kind: match[2] + match[4] + match[5], Name: match[3]}
}

// textsOf decodes the strings in some JSON, since an escape such as `\n` would hide the word after it from a search.
func textsOf(raw jsontext.Value) (texts []string) {
	for field := range textFields(string(raw)) {
		texts = append(texts, field.text)
	}
	return texts
}
