package scenario

// Spec is the part of a Workflow's spec that scenarios use. Its fields, and those of the types below, are Argo's.
type Spec struct {
	Entrypoint            string          `json:"entrypoint"`
	Arguments             Parameters      `json:"arguments,omitzero"`
	OnExit                string          `json:"onExit,omitempty"`
	Hooks                 map[string]Hook `json:"hooks,omitempty"`
	PodGC                 PodGC           `json:"podGC,omitzero"`
	Parallelism           int             `json:"parallelism,omitempty"`
	ActiveDeadlineSeconds int             `json:"activeDeadlineSeconds,omitempty"`
	RetryStrategy         *RetryStrategy  `json:"retryStrategy,omitempty"`
	Templates             []*Template     `json:"templates"`
}

// Template has one of Pod, Steps, DAG and Suspend.
type Template struct {
	Name string `json:"name"`
	// Pod is not Argo's. It stands for the containers, and says what they do.
	Pod     *Pod      `json:"pod,omitempty"`
	Steps   [][]*Step `json:"steps,omitempty"`
	DAG     *DAG      `json:"dag,omitempty"`
	Suspend *Wait     `json:"suspend,omitempty"`

	Inputs          Parameters      `json:"inputs,omitzero"`
	Outputs         Parameters      `json:"outputs,omitzero"`
	RetryStrategy   *RetryStrategy  `json:"retryStrategy,omitempty"`
	FailFast        bool            `json:"failFast,omitempty"`
	Parallelism     int             `json:"parallelism,omitempty"`
	Synchronization Synchronization `json:"synchronization,omitzero"`
	Memoize         *Memoize        `json:"memoize,omitempty"`
}

// DAG is a template's graph of tasks.
type DAG struct {
	Tasks    []*Step `json:"tasks"`
	Target   string  `json:"target,omitempty"`
	FailFast *bool   `json:"failFast,omitempty"`
}

// Step is a step, or a task of a DAG.
type Step struct {
	Name         string          `json:"name"`
	Template     string          `json:"template,omitempty"`
	TemplateRef  TemplateRef     `json:"templateRef,omitzero"`
	Arguments    Parameters      `json:"arguments,omitzero"`
	WithItems    []string        `json:"withItems,omitempty"`
	WithParam    string          `json:"withParam,omitempty"`
	When         string          `json:"when,omitempty"`
	ContinueOn   *ContinueOn     `json:"continueOn,omitempty"`
	Hooks        map[string]Hook `json:"hooks,omitempty"`
	Depends      string          `json:"depends,omitempty"`
	Dependencies []string        `json:"dependencies,omitempty"`
}

// Loops reports whether the step runs once for each of some items.
func (s *Step) Loops() bool { return s.WithItems != nil || s.WithParam != "" }

// Library names the WorkflowTemplate that has a copy of each of a scenario's templates.
const Library = "library"

// TemplateRef calls a template of the Library.
type TemplateRef struct {
	Name     string `json:"name"`
	Template string `json:"template"`
}

// Parameters are arguments, inputs or outputs.
type Parameters struct {
	Parameters []Parameter `json:"parameters,omitempty"`
}

// Parameter is one of Parameters.
type Parameter struct {
	Name      string    `json:"name"`
	Value     string    `json:"value,omitempty"`
	ValueFrom ValueFrom `json:"valueFrom,omitzero"`
}

// ValueFrom is the source of an output.
type ValueFrom struct {
	Path      string `json:"path,omitempty"`
	Parameter string `json:"parameter,omitempty"`
}

// ContinueOn excuses a step's failure.
type ContinueOn struct {
	Failed bool `json:"failed,omitempty"`
	Error  bool `json:"error,omitempty"`
}

// Hook is a lifecycle hook, or under the name "exit" an exit handler.
type Hook struct {
	Template   string `json:"template"`
	Expression string `json:"expression,omitempty"`
}

// RetryStrategy gives a template more attempts.
type RetryStrategy struct {
	Limit       string `json:"limit"`
	RetryPolicy string `json:"retryPolicy,omitempty"`
	Backoff     *Wait  `json:"backoff,omitempty"`
}

// Wait is a suspension or a backoff.
type Wait struct {
	Duration string `json:"duration"`
}

// PodGC says when Argo deletes pods.
type PodGC struct {
	Strategy string `json:"strategy"`
}

// Synchronization makes the calls of a template take turns.
type Synchronization struct {
	Mutexes []Named `json:"mutexes"`
}

// Memoize lets the calls of a template share one result.
type Memoize struct {
	Key    string `json:"key"`
	MaxAge string `json:"maxAge"`
	Cache  Cache  `json:"cache"`
}

// Cache is where memoized results are kept.
type Cache struct {
	ConfigMap Named `json:"configMap"`
}

// Named refers to something by its name.
type Named struct {
	Name string `json:"name"`
}
