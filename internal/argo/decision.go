package argo

import "slices"

// Truth is three-valued, and ordered so that min is "and" and max is "or".
type Truth int

// The truth values.
const (
	No Truth = iota - 1
	Maybe
	Yes
)

func truth(b bool) Truth {
	if b {
		return Yes
	}
	return No
}

// Decision is a task's `depends`, evaluated. It keeps each term's value, so that asking about every one
// of a thousand dependencies does not cost a thousand evaluations.
type Decision struct {
	*condition
	dag    *DAG
	phases map[string]Phase
	// items has the phases of the items of each loop for which those are known.
	items  map[string][]Phase
	values []Truth
	// votes counts, for each operator, the terms in it that are No, Maybe and Yes.
	votes [][3]int
}

// Decide evaluates the task's `depends`, given the phases of the tasks it needs. An empty phase is unknown.
func (d *DAG) Decide(task *Task, phaseOf func(task string) Phase) *Decision {
	terms := task.condition.terms
	e := &Decision{&task.condition, d, map[string]Phase{}, nil, make([]Truth, len(terms)), make([][3]int, len(terms))}
	for i := len(terms) - 1; i >= 0; i-- {
		if terms[i].operator != "" {
			e.values[i] = e.count(i)
		}
		if i > 0 {
			e.votes[terms[i].parent][e.values[i]-No]++
		}
	}
	for name := range e.operands {
		e.set(name, phaseOf(name))
	}
	return e
}

// Runs says whether the task runs.
func (e *Decision) Runs() Truth { return e.values[0] }

// If says whether the task would have run, had one that it needs ended in this phase.
func (e *Decision) If(name string, phase Phase) Truth {
	defer e.set(name, e.phases[name])
	e.set(name, phase)
	return e.Runs()
}

// KnowItems gives the phases of all the items of a task that it needs, which are none if that is no loop.
func (e *Decision) KnowItems(name string, phases []Phase) {
	if e.items == nil {
		e.items = map[string][]Phase{}
	}
	e.items[name] = phases
	e.set(name, e.phases[name])
}

func (e *Decision) set(name string, phase Phase) {
	e.phases[name] = phase
	for _, i := range e.operands[name] {
		value := holds(e.dag.byName[name].Step, e.terms[i].result, phase)
		if items, known := e.items[name]; known && e.terms[i].asksForItems() {
			value = truth(holdsOfItems(e.terms[i].result, items))
		}
		for i > 0 {
			parent := e.terms[i].parent
			e.votes[parent][e.values[i]-No]--
			e.votes[parent][value-No]++
			e.values[i] = value
			i, value = parent, e.count(parent)
		}
		e.values[0] = value
	}
}

func (e *Decision) count(i int) Truth {
	least, most := Yes, No
	for value := No; value <= Yes; value++ {
		if e.votes[i][value-No] > 0 {
			least, most = min(least, value), max(most, value)
		}
	}
	switch e.terms[i].operator {
	case "&&":
		return least
	case "!":
		return -most
	}
	return most
}

// holds says whether one operand, such as "build" or "build.Failed", is true of a task in a phase.
func holds(task *Step, result string, phase Phase) Truth {
	if phase == "" {
		return Maybe
	}
	switch result {
	case "":
		return truth(phase == Succeeded || phase == Skipped || task.Excuses(phase))
	case "Succeeded", "Failed", "Skipped", "Omitted":
		return truth(phase == Phase(result))
	case "Errored":
		return truth(phase == Error)
	case "AllFailed":
		return min(truth(phase.Bad()), Maybe)
	}
	return Maybe
}

func holdsOfItems(result string, items []Phase) bool {
	if result == "AnySucceeded" {
		return slices.Contains(items, Succeeded)
	}
	return len(items) > 0 && !slices.ContainsFunc(items, func(item Phase) bool { return item != Failed })
}
