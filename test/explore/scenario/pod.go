package scenario

import "slices"

// Pod says what the pods of a template do.
type Pod struct {
	// Seconds is how long it works. A daemon works until it is stopped, so there it is the time until it fails.
	Seconds float64 `json:"seconds,omitempty"`
	// Failure is how it fails. Runs, Tries and Items each narrow when it does.
	Failure  Failure `json:"failure,omitempty"`
	ExitCode int32   `json:"exitCode,omitempty"`
	// Runs counts the manual retries before this pod.
	Runs []int `json:"runs,omitempty"`
	// Tries counts the earlier pods of the same step in this run.
	Tries []int `json:"tries,omitempty"`
	// Items are indexes in a loop.
	Items []int `json:"items,omitempty"`

	Daemon bool `json:"daemon,omitempty"`
	// StopCode is a daemon's exit code after SIGTERM, and StopSeconds the time until then.
	StopCode    int32   `json:"stopCode,omitempty"`
	StopSeconds float64 `json:"stopSeconds,omitempty"`

	// UploadSeconds is how long Argo's executor works on after the main container, while the pod is still Running.
	UploadSeconds float64 `json:"uploadSeconds,omitempty"`
	// Outputs gives it the parameters of OutputParameters.
	Outputs bool   `json:"outputs,omitempty"`
	Layout  Layout `json:"layout,omitempty"`
	// ClockAhead is by how many seconds its node's clock is wrong.
	ClockAhead int `json:"clockAhead,omitempty"`
}

// Failure is a way in which a pod fails.
type Failure string

// The failures.
const (
	// Exits ends the main container with the pod's ExitCode.
	Exits Failure = "exit"
	// ExecutorFails lets the main container succeed, and Argo's executor fail to save its outputs.
	ExecutorFails Failure = "executor"
	// Vanishes removes the pod at once, as the loss of its node does.
	Vanishes Failure = "vanish"
	// Evicted has the kubelet end it for lack of memory.
	Evicted Failure = "eviction"
	// Overruns works on until the template's deadline.
	Overruns Failure = "overrun"
	// SidecarDies has the kernel kill a daemon's sidecar, while the main container goes on.
	SidecarDies Failure = "sidecar"
)

// Layout says which containers a pod has. The default is one plain container.
type Layout string

// The layouts.
const (
	Script        Layout = "script"
	ContainerSet  Layout = "containerSet"
	Sidecar       Layout = "sidecar"
	NativeSidecar Layout = "nativeSidecar"
)

// The containers of the layouts, beside Argo's own.
const (
	MainContainer    = "main"
	SecondContainer  = "second"
	SidecarContainer = "proxy"
)

// Fails reports whether one pod of the template does.
func (p *Pod) Fails(run, try, item int) bool {
	allows := func(only []int, value int) bool { return only == nil || slices.Contains(only, value) }
	return p.Failure != "" && allows(p.Runs, run) && allows(p.Tries, try) && allows(p.Items, item)
}

// OutputList is the value of each pod's output "list".
const OutputList = `["a","b"]`

// OutputParameters returns the outputs as a template declares them, or with values as a pod reports them.
func OutputParameters(withValues bool) Parameters {
	word := Parameter{Name: "word", ValueFrom: ValueFrom{Path: "/tmp/word"}}
	list := Parameter{Name: "list", ValueFrom: ValueFrom{Path: "/tmp/list"}}
	if withValues {
		word.Value, list.Value = "yes", OutputList
	}
	return Parameters{[]Parameter{word, list}}
}
