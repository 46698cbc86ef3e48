package argo

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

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

// condition is a parsed `depends`. Its operators are Go's, so Go's parser reads it once each operand
// is replaced by its index.
type condition struct {
	expression ast.Expr
	operands   []string
}

var operand = regexp.MustCompile(`[a-zA-Z0-9][-a-zA-Z0-9]*(\.[A-Z][a-zA-Z]+)?`)

func parseCondition(task *Step) (condition, bool) {
	text := task.Depends
	if text == "" {
		text = strings.Join(task.Dependencies, " && ")
	}
	var c condition
	if text == "" {
		return c, true
	}
	indexed := operand.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(name string) string {
		c.operands = append(c.operands, name)
		return strconv.Itoa(len(c.operands) - 1)
	})
	var err error
	c.expression, err = parser.ParseExpr(indexed)
	return c, err == nil
}

func (c condition) tasks() []string {
	names := make([]string, len(c.operands))
	for i, text := range c.operands {
		names[i], _, _ = strings.Cut(text, ".")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c condition) evaluate(value func(task, result string) Truth) Truth {
	if c.expression == nil {
		return Yes
	}
	return c.walk(c.expression, value)
}

func (c condition) walk(expression ast.Expr, value func(task, result string) Truth) Truth {
	switch e := expression.(type) {
	case *ast.ParenExpr:
		return c.walk(e.X, value)
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return -c.walk(e.X, value)
		}
	case *ast.BinaryExpr:
		if e.Op == token.LAND {
			return min(c.walk(e.X, value), c.walk(e.Y, value))
		}
		if e.Op == token.LOR {
			return max(c.walk(e.X, value), c.walk(e.Y, value))
		}
	case *ast.BasicLit:
		if index, err := strconv.Atoi(e.Value); err == nil {
			task, result, _ := strings.Cut(c.operands[index], ".")
			return value(task, result)
		}
	}
	return Maybe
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
