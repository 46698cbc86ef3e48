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

// variablesIn finds the variables in some JSON, outside the fields with these names.
func variablesIn(raw string, skipped ...string) (variables []variable) {
	decoder := jsontext.NewDecoder(strings.NewReader(raw), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	field := ""
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() != '"' {
			continue
		}
		text := token.String()
		if field == "expression" || field == "fromExpression" {
			variables = append(variables, variablesOfExpression(text)...)
		}
		for _, tag := range tagPattern.FindAllStringSubmatch(text, -1) {
			variables = append(variables, variablesOfExpression(tag[1])...)
		}
		field = ""
		if kind, read := decoder.StackIndex(decoder.StackDepth()); kind == '{' && read%2 == 1 {
			field = text
		}
		if slices.Contains(skipped, field) {
			_ = decoder.SkipValue() // The next read meets the same error.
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
