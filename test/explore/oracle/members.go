package oracle

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// member is a node that a group's template plans. It need not exist.
type member struct {
	path history.Path
	// excusable says that the group might succeed although this one does not.
	excusable bool
}

func (s *state) members(group *history.Node) []member {
	var members []member
	switch group.Type {
	case "Retry":
		return s.lastAttempt(group)
	case "Steps":
		for i := range s.scenario.Template(group.Template).Steps {
			members = append(members, member{path: group.Path + history.Path(fmt.Sprintf("[%d]", i))})
		}
	case "DAG":
		dag := s.scenario.Template(group.Template).DAG
		excusable := dag.Target != "" || slices.ContainsFunc(dag.Tasks, func(task *scenario.Step) bool {
			return task.Depends != "" || task.ContinueOn != nil
		})
		for _, task := range dag.Tasks {
			members = append(members, member{group.Path + "." + history.Path(task.Name), excusable})
		}
	case "StepGroup":
		for i, steps := range s.around(group).Steps {
			if !strings.HasSuffix(string(group.Path), fmt.Sprintf("[%d]", i)) {
				continue
			}
			for _, step := range steps {
				members = append(members, s.expand(group.Path+"."+history.Path(step.Name), step, step.ContinueOn != nil)...)
			}
		}
	case "TaskGroup":
		for _, task := range s.around(group).DAG.Tasks {
			if group.Path == group.Boundary+"."+history.Path(task.Name) {
				members = s.expand(group.Path, task, false)
			}
		}
	}
	return members
}

func (s *state) around(node *history.Node) *scenario.Template {
	return s.scenario.Template(s.workflow.Nodes[node.Boundary].Template)
}

// lastAttempt is excusable after one that succeeded, since `argo retry` can make Argo start an attempt too many.
func (s *state) lastAttempt(retry *history.Node) []member {
	last := member{path: retry.Path.Attempt(0)}
	for i := 1; ; i++ {
		next := retry.Path.Attempt(i)
		if s.workflow.Nodes[next] == nil {
			return []member{last}
		}
		last = member{next, last.excusable || s.memberTruth(last.path).allows(history.Succeeded)}
	}
}

// expand returns a step itself, or the items of its loop.
func (s *state) expand(path history.Path, step *scenario.Step, excusable bool) []member {
	if node := s.workflow.Nodes[path]; !step.Loops() || node != nil && node.Type == "Skipped" {
		return []member{{path, excusable}}
	}
	items := step.WithItems
	if step.WithParam != "" {
		list := scenario.OutputList
		for _, parameter := range s.workflow.Parameters {
			if step.WithParam == "{{workflow.parameters."+parameter.Name+"}}" {
				list = parameter.Value
			}
		}
		_ = json.Unmarshal([]byte(list), &items) // Argo makes no items of anything but a list.
	}
	var members []member
	for i, item := range items {
		members = append(members, member{path + history.Path(fmt.Sprintf("(%d:%s)", i, item)), excusable})
	}
	return members
}
