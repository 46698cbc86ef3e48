package argo

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// TemplateRef names a template in a WorkflowTemplate or ClusterWorkflowTemplate.
type TemplateRef struct {
	Name         string `json:"name"`
	Template     string `json:"template"`
	ClusterScope bool   `json:"clusterScope"`
}

// Template is what a node was asked to do.
type Template struct {
	Name    string   `json:"name"`
	Steps   [][]Step `json:"steps"`
	DAG     *DAG     `json:"dag"`
	Outputs Outputs  `json:"outputs"`

	// MaySetProgress reports whether the template mentions a way for its pod to set its own progress.
	MaySetProgress bool `json:"-"`

	calls map[stepKey]*Step
}

type stepKey struct {
	group int
	name  string
}

// Step is a step or a DAG task.
type Step struct {
	Name         string           `json:"name"`
	Inline       *Template        `json:"inline"`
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

// UnmarshalJSON decodes a template and indexes its steps.
func (t *Template) UnmarshalJSON(raw []byte) error {
	type fields Template
	// One try only: a second one at each level of inline templates would double the cost each time.
	if err := json.Unmarshal(raw, (*fields)(t), requoting); err != nil {
		return err
	}
	t.MaySetProgress = MentionsProgress(raw)
	t.calls = map[stepKey]*Step{}
	groups := t.Steps
	if t.DAG != nil {
		groups = [][]Step{t.DAG.Tasks}
	}
	for number, steps := range groups {
		for i := range steps {
			t.calls[stepKey{number, steps[i].Name}] = &steps[i]
		}
	}
	return nil
}

// MentionsProgress reports whether JSON names the progress annotation or the progress file.
func MentionsProgress(raw []byte) bool {
	text := strings.ReplaceAll(string(raw), `\/`, "/")
	return slices.ContainsFunc([]string{ProgressAnnotation, "ARGO_PROGRESS_FILE", "/var/run/argo/progress"},
		func(mention string) bool { return strings.Contains(text, mention) })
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
		var items []jsontext.Value
		err := json.Unmarshal([]byte(s.WithParam), &items)
		return len(items), err == nil && !strings.Contains(s.WithParam, "{{")
	case s.WithSequence == nil:
		return 0, false
	case s.WithSequence.End == "":
		return s.WithSequence.Count.int()
	}
	start, startKnown := s.WithSequence.Start.int()
	end, endKnown := s.WithSequence.End.int()
	return max(start, end) - min(start, end) + 1, endKnown && (startKnown || s.WithSequence.Start == "")
}

// CoveredBy reports whether a node has every output that its template declares.
func (declared Outputs) CoveredBy(actual Outputs) bool {
	return covered(declared.Parameters, actual.Parameters) && covered(declared.Artifacts, actual.Artifacts)
}

func covered(declared, actual []Output) bool {
	present := make(map[string]bool, len(actual))
	for _, output := range actual {
		present[output.Name] = true
	}
	return !slices.ContainsFunc(declared, func(output Output) bool { return !output.Optional && !present[output.Name] })
}
