package argo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// TemplateRef names a template in a WorkflowTemplate or ClusterWorkflowTemplate.
type TemplateRef struct {
	Name         string `json:"name"`
	Template     string `json:"template"`
	ClusterScope bool   `json:"clusterScope"`
}

// key is that of the template in the Workflow's storedTemplates.
func (r TemplateRef) key() string {
	scope := "namespaced/"
	if r.ClusterScope {
		scope = "cluster/"
	}
	return scope + r.Name + "/" + r.Template
}

// Template is what a node was asked to do.
type Template struct {
	Name           string         `json:"name"`
	Steps          [][]Step       `json:"steps"`
	DAG            *DAG           `json:"dag"`
	Outputs        Outputs        `json:"outputs"`
	Daemon         bool           `json:"daemon"`
	FailFast       bool           `json:"failFast"`
	Parallelism    *int           `json:"parallelism"`
	RetryStrategy  *RetryStrategy `json:"retryStrategy"`
	Memoized       present        `json:"memoize"`
	Locks          present        `json:"synchronization"`
	Timeout        present        `json:"timeout"`
	PendingTimeout present        `json:"pendingTimeout"`

	// UnknownField quotes a field of the template, or of its steps, that the rules do not know.
	UnknownField string `json:"-"`

	// JSON is the whole template, for the few questions that its fields here do not answer.
	JSON string `json:"-"`

	// MaySetProgress reports whether the template mentions a way for its pod to set its own progress.
	MaySetProgress bool `json:"-"`

	calls map[stepKey]*Step
	// sharedJSON is from the parts of the spec that Argo fills in with the steps of every template.
	sharedJSON string
	// mentions is nil until it is first asked for.
	mentions *mentions
}

type stepKey struct {
	group int
	name  string
}

// UnmarshalJSON decodes a template and indexes its steps.
func (t *Template) UnmarshalJSON(raw []byte) error {
	type plain Template
	// One try only: a second one at each level of inline templates would double the cost each time.
	if err := json.Unmarshal(raw, (*plain)(t), requoting); err != nil {
		return err
	}
	t.JSON = string(raw)
	t.MaySetProgress = MentionsProgress(raw)
	t.UnknownField = knownTemplate.firstUnknown(raw)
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

// inherit applies the Workflow's templateDefaults.
func (t *Template) inherit(defaults *Template) {
	t.Daemon = t.Daemon || defaults.Daemon
	t.FailFast = t.FailFast || defaults.FailFast
	t.Parallelism = cmp.Or(t.Parallelism, defaults.Parallelism)
	t.RetryStrategy = t.RetryStrategy.inherit(defaults.RetryStrategy)
	t.Memoized = t.Memoized || defaults.Memoized
	t.Locks = t.Locks || defaults.Locks
	t.Timeout = t.Timeout || defaults.Timeout
	t.PendingTimeout = t.PendingTimeout || defaults.PendingTimeout
	t.UnknownField = cmp.Or(t.UnknownField, defaults.UnknownField)
	if !t.Outputs.Any() {
		t.Outputs = defaults.Outputs
	}
}

// MentionsProgress reports whether JSON names the progress annotation or the progress file.
func MentionsProgress(raw []byte) bool {
	text := strings.ReplaceAll(string(raw), `\/`, "/")
	return slices.ContainsFunc([]string{ProgressAnnotation, "ARGO_PROGRESS_FILE", "/var/run/argo/progress"},
		func(mention string) bool { return strings.Contains(text, mention) })
}

// HasSteps reports a template of steps or a DAG.
func (t *Template) HasSteps() bool { return t.Steps != nil || t.DAG != nil }
