package argo

import (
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

// variablesIn finds the variables in some JSON, outside the fields with these names.
func variablesIn(raw string, skipped ...string) (variables []variable) {
	decoder := jsontext.NewDecoder(strings.NewReader(raw), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	// fields has, by depth, the name of the field that is being read. It is "" in an array.
	fields := map[int]string{}
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		depth := decoder.StackDepth()
		kind, read := decoder.StackIndex(depth)
		switch {
		case token.Kind() == '[':
			delete(fields, depth)
		case token.Kind() != '"':
		case kind != '{' || read%2 == 0:
			variables = append(variables, variablesOfField(fields[depth-1], fields[depth], token.String())...)
		case slices.Contains(skipped, token.String()) && fields[depth-1] != "hooks": // The names of hooks are the user's.
			_ = decoder.SkipValue() // The next read meets the same error.
		default:
			fields[depth] = token.String()
		}
	}
	return variables
}

func variablesOfField(parent, name, text string) (variables []variable) {
	namesTemplate := name == "template" || parent == "templateRef"
	switch {
	case namesTemplate && strings.Contains(text, "{{"): // Argo stores such a template only once it calls it.
		return []variable{anyVariable}
	case name == "expression" || name == "fromExpression":
		return variablesOfExpression(text)
	case name == "parameter" || name == "from": // These need no braces.
		return variablesOfExpression(strings.TrimSuffix(strings.TrimPrefix(text, "{{"), "}}"))
	}
	for _, tag := range tagPattern.FindAllStringSubmatch(text, -1) {
		variables = append(variables, variablesOfExpression(tag[1])...)
	}
	// In any other text, a path counts if it names a step.
	for _, v := range variablesOfExpression(strings.ReplaceAll(tagPattern.ReplaceAllString(text, " "), "{{", " ")) {
		if v.isSteps() && len(v) > 1 {
			variables = append(variables, v)
		}
	}
	return variables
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
