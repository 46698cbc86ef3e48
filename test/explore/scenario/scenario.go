// Package scenario describes what `make explore` runs: a Workflow, what its pods do, and what its user does.
// A scenario comes from a seed or from a YAML file.
package scenario

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// Scenario is one Workflow and all that happens to it.
type Scenario struct {
	Name  string `json:"name"`
	About string `json:"about,omitempty"`
	// MustEndRed says that the Workflow cannot rightly succeed.
	MustEndRed bool `json:"mustEndRed,omitempty"`
	// RestartOperator has the operator killed again and again, so that it forgets what it saw.
	RestartOperator bool `json:"restartOperator,omitempty"`
	// Compress pads the nodes until Argo compresses them.
	Compress bool     `json:"compress,omitempty"`
	Actions  []Action `json:"actions,omitempty"`
	Spec     Spec     `json:"spec"`
}

// Action is a command of the user's. It runs when the Workflow has completed, unless a field says otherwise.
type Action struct {
	// Command is `argo` or `wfmend`, a verb, and flags. The Workflow's name is added.
	Command string `json:"command"`
	// During names a step. The command runs while that step does, or not at all.
	During string `json:"during,omitempty"`
	// AlsoHung runs the command on a Workflow that hangs, which would otherwise be freed first.
	AlsoHung bool `json:"alsoHung,omitempty"`
}

// The commands that need to be told apart.
const (
	ArgoRetry    = "argo retry"
	ArgoResubmit = "argo resubmit --memoized"
	WfmendRetry  = "wfmend retry"
	WfmendFree   = "wfmend free"
)

// StartsRun reports whether a command sets a Workflow going again.
func StartsRun(command string) bool {
	return strings.HasPrefix(command, ArgoRetry) || strings.HasPrefix(command, WfmendRetry) || command == ArgoResubmit
}

// Template returns the template of this name, or an empty one.
func (s *Scenario) Template(name string) *Template {
	at := slices.IndexFunc(s.Spec.Templates, func(template *Template) bool { return template.Name == name })
	if at < 0 {
		return &Template{}
	}
	return s.Spec.Templates[at]
}

// Parse reads a scenario from YAML. It refuses a field that it does not know.
func Parse(text []byte) (*Scenario, error) {
	s := &Scenario{}
	if err := yaml.UnmarshalStrict(text, s); err != nil {
		return nil, err
	}
	// It names a namespace, a Workflow and a folder.
	if problems := validation.IsDNS1123Label(s.Name); problems != nil {
		return nil, fmt.Errorf("the name %q cannot be used: %s", s.Name, problems[0])
	}
	for _, action := range s.Actions {
		words := strings.Fields(action.Command)
		if len(words) < 2 || (words[0] != "argo" && words[0] != "wfmend") {
			return nil, fmt.Errorf("the command %q does not start with argo or wfmend and a verb", action.Command)
		}
	}
	return s, nil
}

//go:embed traps
var traps embed.FS

// Traps returns the hangs that a careless way of freeing turns into a wrong result.
func Traps() ([]*Scenario, error) {
	paths, err := fs.Glob(traps, "traps/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []*Scenario
	for _, path := range paths {
		text, err := traps.ReadFile(path)
		if err != nil {
			return nil, err
		}
		trap, err := Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, trap)
	}
	return all, nil
}
