package argo

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// variable is a path that a tag or an expression reads, such as tasks.build.status. It ends where the text goes on
// with anything but a dot and a name, so it may stand for all that lies below it.
type variable []string

// anyVariable stands for one whose name is only put together at run time.
var anyVariable = variable{"$env"}

var (
	tagPattern      = regexp.MustCompile(`(?s)\{\{(.*?)\}\}`)
	variablePattern = regexp.MustCompile(`[$\w]+(?:\s*\.\s*[-\w]+)*`)
)

// part returns an element of the path, or "" past its end.
func (v variable) part(index int) string {
	if index < len(v) {
		return v[index]
	}
	return ""
}

func (v variable) isAny() bool { return v[0] == anyVariable[0] }

func (v variable) isSteps() bool { return v[0] == "steps" || v[0] == "tasks" }

// textField is a string in a spec. Its name is that of its field, and is "" in an array.
type textField struct{ parent, name, text string }

// textFields goes through the strings in some JSON, outside Argo's fields with these names.
func textFields(raw string, skipped ...string) iter.Seq[textField] {
	return func(yield func(textField) bool) {
		decoder := jsontext.NewDecoder(strings.NewReader(raw), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
		// names has, by depth, the name of the field that is being read.
		names := map[int]string{}
		for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
			depth := decoder.StackDepth()
			kind, read := decoder.StackIndex(depth)
			switch {
			case token.Kind() == '[':
				delete(names, depth)
			case token.Kind() != '"':
			case kind != '{' || read%2 == 0:
				if !yield(textField{names[depth-1], names[depth], token.String()}) {
					return
				}
			default:
				names[depth] = token.String()
				if slices.Contains(skipped, names[depth]) && !inItem(decoder.StackPointer()) {
					_ = decoder.SkipValue() // The next read meets the same error.
				}
			}
		}
	}
}

// inItem reports a field in the item of a loop, whose name is the user's.
func inItem(field jsontext.Pointer) bool {
	return slices.Contains(slices.Collect(field.Tokens()), "withItems")
}

// expressions returns what Argo evaluates in the field. One that has a tag in it is only put together at run time.
func (f textField) expressions() (expressions []string) {
	namesTemplate := f.name == "template" || f.parent == "templateRef"
	switch {
	case namesTemplate && strings.Contains(f.text, "{{"): // Argo stores such a template only once it calls it.
		return []string{f.text}
	case f.name == "expression" || f.name == "fromExpression":
		return []string{f.text}
	case f.name == "parameter" || f.name == "from": // These need no braces.
		return []string{strings.TrimSuffix(strings.TrimPrefix(f.text, "{{"), "}}")}
	}
	for _, tag := range tagPattern.FindAllStringSubmatch(f.text, -1) {
		expressions = append(expressions, tag[1])
	}
	return expressions
}

// variablesIn finds the variables in some JSON.
func variablesIn(raw string) (variables []variable) {
	for field := range textFields(raw) {
		expressions := field.expressions()
		for _, expression := range expressions {
			variables = append(variables, variablesOfExpression(expression)...)
		}
		if !slices.Contains(expressions, field.text) {
			variables = append(variables, stepsOutsideTags(field.text)...)
		}
	}
	return variables
}

// stepsOutsideTags counts a path in plain text if it names a step, since a newer Argo may evaluate more fields.
func stepsOutsideTags(text string) []variable {
	plain := strings.ReplaceAll(tagPattern.ReplaceAllString(text, " "), "{{", " ")
	return slices.DeleteFunc(variablesOfExpression(plain), func(v variable) bool { return !v.isSteps() || len(v) == 1 })
}

func variablesOfExpression(expression string) (variables []variable) {
	if strings.Contains(expression, "{{") {
		return []variable{anyVariable}
	}
	for _, path := range variablePattern.FindAllString(expression, -1) {
		variables = append(variables, strings.Split(strings.Join(strings.Fields(path), ""), "."))
	}
	return variables
}
