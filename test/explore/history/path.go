package history

import (
	"regexp"
	"strconv"
	"strings"
)

// Path is a node's name without the Workflow's, such as "[0].build(1).test". So it is the same in a twin.
type Path string

// The two nodes that nothing contains.
const (
	Root        Path = ""
	ExitHandler Path = ".onExit"
)

var (
	attempt     = regexp.MustCompile(`\(\d+\)`)
	item        = regexp.MustCompile(`\((\d+):`)
	hook        = regexp.MustCompile(`\.(hooks\.|onExit)`)
	leadingHook = regexp.MustCompile("^" + hook.String())
)

// Step is the path without the numbers of attempts.
func (p Path) Step() Path { return Path(attempt.ReplaceAllString(string(p), "")) }

// Attempt is the path of one attempt of a Retry node.
func (p Path) Attempt(index int) Path { return p + "(" + Path(strconv.Itoa(index)) + ")" }

// Item is the index in the innermost loop, or 0 outside any.
func (p Path) Item() int {
	index := 0
	for _, match := range item.FindAllStringSubmatch(string(p), -1) {
		index, _ = strconv.Atoi(match[1]) // The pattern allows only digits.
	}
	return index
}

// InHook reports whether the node belongs to a hook or an exit handler.
func (p Path) InHook() bool { return hook.MatchString(string(p)) }

// Inside reports whether the node is part of a group's work. The group's own hooks are named after it, and are not.
func (p Path) Inside(group Path) bool {
	rest, found := strings.CutPrefix(string(p), string(group))
	return found && rest != "" && strings.ContainsAny(rest[:1], ".[(") && !leadingHook.MatchString(rest)
}
