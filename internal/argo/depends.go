package argo

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxNesting bounds a `depends` in parentheses and negations, and with it the cost of Decision.If.
const maxNesting = 64

// condition is a parsed `depends`. The first term is the whole, and each other is part of an earlier one.
type condition struct {
	terms []term
	// operands has the terms that name each task.
	operands map[string][]int
}

// term is an operator over any number of later terms, or else an operand such as "build.Failed".
type term struct {
	parent           int
	operator, result string
}

var dependsToken = regexp.MustCompile(`([a-zA-Z0-9][-a-zA-Z0-9]*)(?:\.([a-zA-Z]+))?|&&|\|\||\S`)

type dependsParser struct {
	condition
	tokens [][]string
}

func parseCondition(task *Step) (condition, bool) {
	text := task.Depends
	if text == "" {
		text = strings.Join(task.Dependencies, " && ")
	}
	p := dependsParser{condition{operands: map[string][]int{}}, dependsToken.FindAllStringSubmatch(text, -1)}
	if text == "" {
		p.add(term{parent: -1, operator: "&&"})
		return p.condition, true
	}
	ok := p.expression(-1, 0) && len(p.tokens) == 0
	return p.condition, ok
}

func (p *dependsParser) expression(parent, depth int) bool {
	or := p.add(term{parent: parent, operator: "||"})
	for more := true; more; more = p.take("||") {
		and := p.add(term{parent: or, operator: "&&"})
		for more := true; more; more = p.take("&&") {
			if !p.factor(and, depth) {
				return false
			}
		}
	}
	return true
}

func (p *dependsParser) factor(parent, depth int) bool {
	switch {
	case depth > maxNesting || len(p.tokens) == 0:
		return false
	case p.take("!"):
		return p.factor(p.add(term{parent: parent, operator: "!"}), depth+1)
	case p.take("("):
		return p.expression(parent, depth+1) && p.take(")")
	}
	task, result := p.tokens[0][1], p.tokens[0][2]
	p.tokens = p.tokens[1:]
	p.operands[task] = append(p.operands[task], p.add(term{parent: parent, result: result}))
	return task != ""
}

func (p *dependsParser) take(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0][0] == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (c *condition) add(t term) int {
	c.terms = append(c.terms, t)
	return len(c.terms) - 1
}

func (c *condition) tasks() []string { return slices.Sorted(maps.Keys(c.operands)) }

// TellsFailuresApart reports a task whose `depends` asks for a Failed task or for an Errored one.
func (t *Task) TellsFailuresApart() bool {
	return slices.ContainsFunc(t.condition.terms, func(operand term) bool {
		return operand.result == "Failed" || operand.result == "Errored" || operand.result == "AllFailed"
	})
}

func (t term) asksForItems() bool { return t.result == "AnySucceeded" || t.result == "AllFailed" }

// AsksForItemsOf reports a task whose `depends` goes by the items of this need.
func (t *Task) AsksForItemsOf(need *Task) bool {
	return slices.ContainsFunc(t.condition.operands[need.Name], func(at int) bool { return t.condition.terms[at].asksForItems() })
}
