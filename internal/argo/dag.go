package argo

import (
	"slices"
	"strings"
)

// DAG is the body of a DAG template.
type DAG struct {
	Tasks  []Step `json:"tasks"`
	Target string `json:"target"`
	// FailFast is on unless it is set to false. It is not the template's field of that name.
	FailFast *bool `json:"failFast"`

	// Required has the tasks that the targets need, each after those that it depends on.
	Required []*Task `json:"-"`

	byName  map[string]*Task
	targets []*Task
	usable  bool
	// retargeted has the results of WithTarget.
	retargeted map[string]*DAG
}

// Task is a DAG task with its relations.
type Task struct {
	*Step
	// IsTarget reports whether the task decides the DAG's phase.
	IsTarget bool
	Needs    []*Task
	// Dependents are the required tasks that name this one.
	Dependents []*Task

	condition condition
	required  bool
}

// Task returns a required task, or nil.
func (d *DAG) Task(name string) *Task {
	if task := d.byName[name]; task != nil && task.required {
		return task
	}
	return nil
}

// WithTarget returns the DAG as it runs for a target whose parameters are filled in, or nil if it cannot be resolved.
func (d *DAG) WithTarget(target string) *DAG {
	if d.retargeted == nil {
		d.retargeted = map[string]*DAG{d.Target: d}
	}
	if d.retargeted[target] == nil {
		d.retargeted[target] = &DAG{Tasks: d.Tasks, Target: target, FailFast: d.FailFast}
	}
	if dag := d.retargeted[target]; dag.plan() {
		return dag
	}
	return nil
}

// Targets returns the tasks that decide the DAG's phase, in the order in which Argo asks them.
func (d *DAG) Targets() []*Task { return d.targets }

// plan relates the tasks on first use, and reports whether that was possible.
func (d *DAG) plan() bool {
	if d.byName == nil {
		d.byName = make(map[string]*Task, len(d.Tasks))
		d.usable = d.relate() && d.require() && d.order()
	}
	return d.usable
}

func (d *DAG) relate() bool {
	for i := range d.Tasks {
		d.byName[d.Tasks[i].Name] = &Task{Step: &d.Tasks[i], IsTarget: d.Target == ""}
	}
	for i := range d.Tasks {
		task := d.byName[d.Tasks[i].Name]
		var ok bool
		if task.condition, ok = parseCondition(task.Step); !ok {
			return false
		}
		for _, name := range task.condition.tasks() {
			need := d.byName[name]
			if need == nil {
				return false
			}
			need.IsTarget = false
			task.Needs = append(task.Needs, need)
		}
	}
	return len(d.byName) == len(d.Tasks)
}

// require marks what the targets need. A target that is a parameter names no task, and fails it.
func (d *DAG) require() bool {
	for name := range strings.FieldsSeq(d.Target) {
		if d.byName[name] == nil {
			return false
		}
		d.byName[name].IsTarget = true
	}
	for i := range d.Tasks {
		if task := d.byName[d.Tasks[i].Name]; task.IsTarget {
			task.required = true
			d.Required = append(d.Required, task)
		}
	}
	d.targets = slices.SortedFunc(slices.Values(d.Required), func(a, b *Task) int { return strings.Compare(a.Name, b.Name) })
	if d.Target != "" {
		d.targets = nil
		for name := range strings.FieldsSeq(d.Target) {
			d.targets = append(d.targets, d.byName[name])
		}
	}
	for i := 0; i < len(d.Required); i++ {
		for _, need := range d.Required[i].Needs {
			need.Dependents = append(need.Dependents, d.Required[i])
			if !need.required {
				need.required = true
				d.Required = append(d.Required, need)
			}
		}
	}
	return len(d.Required) > 0
}

func (d *DAG) order() bool {
	all := d.Required
	d.Required = slices.DeleteFunc(slices.Clone(all), func(task *Task) bool { return len(task.Needs) > 0 })
	met := make(map[*Task]int, len(all))
	for i := 0; i < len(d.Required); i++ {
		for _, dependent := range d.Required[i].Dependents {
			if met[dependent]++; met[dependent] == len(dependent.Needs) {
				d.Required = append(d.Required, dependent)
			}
		}
	}
	return len(d.Required) == len(all)
}

// FailureExpected reports whether a dependent's `depends` asks for this failure of the task, as "build.Failed"
// and "!build.Succeeded" do.
func (t *Task) FailureExpected(failure Phase) bool {
	results := []string{"Failed", "AllFailed"}
	if failure == Error {
		results = []string{"Errored"}
	}
	return slices.ContainsFunc(t.Dependents, func(dependent *Task) bool {
		terms := dependent.condition.terms
		return slices.ContainsFunc(dependent.condition.operands[t.Name], func(at int) bool {
			asksForFailure := slices.Contains(results, terms[at].result)
			for ; at > 0; at = terms[at].parent {
				asksForFailure = asksForFailure != (terms[at].operator == "!")
			}
			return asksForFailure
		})
	})
}
