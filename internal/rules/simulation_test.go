package rules_test

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"pgregory.net/rapid"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func at(second int) string {
	return epoch.Add(time.Duration(second) * time.Second).Format(time.RFC3339)
}

// retriedAt is later than anything that a generated run does.
const retriedAt = 1_000_000

// workflow returns a completed Workflow named w, whose run began at retriedAt.
func workflow(nodes mt.Object, templates ...any) *mt.Case {
	return mt.New(mt.Object{
		"metadata": mt.Object{"name": "w", "uid": "w", "labels": mt.Object{"workflows.argoproj.io/completed": "true"}},
		"spec":     mt.Object{"templates": templates},
		"status":   mt.Object{"phase": "Succeeded", "startedAt": at(retriedAt), "nodes": nodes},
	})
}

// simulation draws a template and runs it as Argo would, so that every node's true phase is known. A
// node's id is its name.
type simulation struct {
	*rapid.T
	nodes     mt.Object
	templates []any
	second    int
	// failures counts, by boundary, the nodes over which failFast ends it.
	failures map[string]int
}

// runner runs a template as the named node, and reports whether it succeeded.
type runner func(name, boundary, after string) bool

func (s *simulation) oneIn(n int, label string) bool {
	return rapid.IntRange(1, n).Draw(s.T, label) == n
}

func (s *simulation) node(name, kind, template, boundary, after string, body func() bool) bool {
	s.second++
	node := mt.Object{"id": name, "name": name, "type": kind, "templateName": template, "boundaryID": boundary, "startedAt": at(s.second)}
	s.nodes[name] = node
	if after != "" {
		children, _ := mt.At(s.nodes, after)["children"].([]any)
		mt.At(s.nodes, after)["children"] = append(children, name)
	}
	ok := body()
	if !ok && (kind == "Pod" || kind == "Steps" || kind == "DAG") {
		s.failures[boundary]++
	}
	s.second++
	node["phase"], node["finishedAt"] = map[bool]string{true: "Succeeded", false: "Failed"}[ok], at(s.second)
	return ok
}

func (s *simulation) template(depth int) (string, runner) {
	id := fmt.Sprintf("t%d", len(s.templates))
	template := mt.Object{"name": id}
	s.templates = append(s.templates, template)
	kind, body := "Pod", func(string) bool { return !s.oneIn(4, "fails") }
	switch choice := rapid.IntRange(0, 2).Draw(s.T, "kind"); {
	case depth > 0 && choice == 0:
		kind, body = "DAG", s.dag(template, depth-1)
	case depth > 0 && choice == 1:
		kind, body = "Steps", s.steps(template, depth-1)
	}
	failFast := kind == "DAG" && s.oneIn(5, "failFast")
	template["failFast"] = failFast
	once := func(name, boundary, after string) bool {
		return s.node(name, kind, id, boundary, after, func() bool { return body(name) && (!failFast || s.failures[name] == 0) })
	}
	if !s.oneIn(4, "retryStrategy") {
		return id, once
	}
	template["retryStrategy"] = mt.Object{"limit": 1}
	return id, func(name, boundary, after string) bool {
		return s.node(name, "Retry", id, boundary, after, func() bool {
			return once(name+"(0)", boundary, name) || once(name+"(1)", boundary, name)
		})
	}
}

// step is a step or task; in a DAG, a loop has a node of its own.
func (s *simulation) step(name string, depth int, inDAG bool) (mt.Object, runner) {
	id, run := s.template(depth)
	step := mt.Object{"name": name, "template": id, "continueOn": mt.Object{"failed": s.oneIn(4, "continueOn")}}
	if !s.oneIn(4, "loops") {
		return step, run
	}
	step["withParam"] = rapid.SampledFrom([]string{"[1,2]", "{{unknown}}"}).Draw(s.T, "items")
	loop := func(name, boundary, after string) bool {
		first, second := run(name+"(0:1)", boundary, after), run(name+"(1:2)", boundary, after)
		return first && second
	}
	if !inDAG {
		return step, loop
	}
	return step, func(name, boundary, after string) bool {
		return s.node(name, "TaskGroup", id, boundary, after, func() bool { return loop(name, boundary, name) })
	}
}

func excused(step mt.Object) bool { return mt.At(step, "continueOn")["failed"].(bool) }

func (s *simulation) steps(template mt.Object, depth int) func(string) bool {
	groups := make([][]mt.Object, rapid.IntRange(1, 2).Draw(s.T, "groups"))
	runs := make([][]runner, len(groups))
	for g := range groups {
		for i := range rapid.IntRange(1, 2).Draw(s.T, "steps") {
			step, run := s.step(fmt.Sprint("s", i), depth, false)
			groups[g], runs[g] = append(groups[g], step), append(runs[g], run)
		}
	}
	template["steps"] = groups
	return func(name string) bool {
		ok, after := true, name
		for g := 0; ok && g < len(groups); g++ {
			group := fmt.Sprintf("%s[%d]", name, g)
			s.node(group, "StepGroup", "", name, after, func() bool {
				for i, step := range groups[g] {
					ok = (runs[g][i](fmt.Sprint(group, ".", step["name"]), name, group) || excused(step)) && ok
				}
				return ok
			})
			after = group
		}
		return ok
	}
}

// dag draws a forest: each task needs at most one earlier task, plainly or in a given phase.
func (s *simulation) dag(template mt.Object, depth int) func(string) bool {
	tasks := make([]mt.Object, rapid.IntRange(1, 3).Draw(s.T, "tasks"))
	runs, needs, needed := make([]runner, len(tasks)), make([]int, len(tasks)), map[int]bool{}
	for i := range tasks {
		tasks[i], runs[i] = s.step(fmt.Sprint("s", i), depth, true)
		if needs[i] = rapid.IntRange(-1, i-1).Draw(s.T, "needs"); needs[i] >= 0 {
			form := rapid.SampledFrom([]string{"%", "%.Failed", "%.Succeeded || %.Failed"}).Draw(s.T, "depends")
			tasks[i]["depends"], needed[needs[i]] = strings.ReplaceAll(form, "%", fmt.Sprint("s", needs[i])), true
		}
	}
	template["dag"] = mt.Object{"tasks": tasks}
	return func(name string) bool {
		ok, branch := true, make([]bool, len(tasks))
		for i, task := range tasks {
			own, after, met := fmt.Sprint(name, ".s", i), name, true
			if need := needs[i]; need >= 0 {
				after = fmt.Sprint(name, ".s", need)
				phase, depends := mt.At(s.nodes, after)["phase"].(string), task["depends"].(string)
				met = strings.Contains(depends, phase) ||
					!strings.Contains(depends, ".") && (phase == "Succeeded" || phase == "Failed" && excused(tasks[need]))
			}
			if met {
				branch[i] = runs[i](own, name, after)
			} else {
				s.node(own, "Skipped", "", name, after, func() bool { return true })
				mt.At(s.nodes, own)["phase"], branch[i] = "Omitted", branch[needs[i]]
			}
			ok = ok && (needed[i] || branch[i] || excused(task))
		}
		return ok
	}
}

// addExtraAttempts gives some Retry nodes whose attempts are used up the one that Argo adds by mistake
// when it returns to them after a retry, whether they had succeeded or not.
func (s *simulation) addExtraAttempts() {
	for _, id := range ids(s.nodes) {
		retry := mt.At(s.nodes, id)
		if last, ok := s.nodes[id+"(1)"].(mt.Object); ok && last["type"] != "Pod" && s.oneIn(3, "extra attempt") {
			extra := maps.Clone(last)
			extra["id"], extra["name"], extra["children"], extra["phase"] = id+"(2)", id+"(2)", nil, "Failed"
			s.nodes[id+"(2)"], retry["children"] = extra, append(retry["children"].([]any), id+"(2)")
		}
	}
}

// retriedRun returns a run that a retry has damaged, and the Workflow as it had ended. Any group may be
// left open, and any failed pod or omitted task deleted. Argo may since have closed a loop without an
// item that it no longer has.
func retriedRun(t *rapid.T) (c *mt.Case, earlier mt.Object) {
	s := &simulation{T: t, nodes: mt.Object{}, failures: map[string]int{}}
	_, run := s.template(3)
	run("w", "", "")
	s.addExtraAttempts()
	earlier = mt.Decode(mt.JSON(workflow(s.nodes, s.templates...).Workflow))
	mt.At(earlier, "status")["startedAt"], mt.At(earlier, "status")["finishedAt"] = at(0), at(s.second)
	for _, id := range ids(s.nodes) {
		node := mt.At(s.nodes, id)
		switch {
		case node["type"] == "Pod" || node["type"] == "Skipped":
			if node["phase"] != "Succeeded" && !s.oneIn(3, "kept") {
				delete(s.nodes, id)
			}
		case strings.HasSuffix(id, "(2)") || !s.oneIn(4, "closed"):
			node["phase"], node["startedAt"], node["finishedAt"] = "Running", at(retriedAt), nil
		}
	}
	s.closeLoopsWithoutAnItem()
	for id := range s.nodes {
		children, _ := mt.At(s.nodes, id)["children"].([]any)
		kept := []any{}
		for _, child := range children {
			if s.nodes[child.(string)] != nil {
				kept = append(kept, child)
			}
		}
		mt.At(s.nodes, id)["children"] = kept
	}
	return workflow(s.nodes, s.templates...), earlier
}

// closeLoopsWithoutAnItem changes only loops that lie directly in the root, so that no other group has
// a phase from before that change.
func (s *simulation) closeLoopsWithoutAnItem() {
	if root := mt.At(maps.Clone(s.nodes), "w"); root["phase"] != "Running" || root["type"] != "DAG" {
		return
	}
	for _, id := range ids(s.nodes) {
		loop := mt.At(s.nodes, id)
		if loop["type"] == "TaskGroup" && loop["boundaryID"] == "w" && s.oneIn(2, "dropped item") {
			loop["phase"], loop["startedAt"], loop["finishedAt"] = "Succeeded", at(retriedAt), at(retriedAt+9)
			mt.At(s.nodes, "w")["phase"], mt.At(s.nodes, "w")["finishedAt"] = "Failed", at(retriedAt+9)
		}
	}
}
