package argo

import (
	"regexp"
	"strconv"
	"strings"
)

// scalar is a JSON string or number, as text.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if *s = scalar(strings.Trim(string(text), `"`)); *s == "null" {
		*s = ""
	}
	return nil
}

func (s scalar) int() (int, bool) {
	number, err := strconv.Atoi(string(s))
	return number, err == nil
}

// ExitCode is a string in Argo's API, and a number in YAML that lost its quotes.
type ExitCode struct{ scalar }

// Value returns the code, if there is one.
func (c ExitCode) Value() (int, bool) { return c.int() }

// Exit is how one container ended, as a node's message tells it.
type Exit struct {
	// Container is empty before Argo 3.7.
	Container string
	// Reason is the container runtime's word, such as Error or OOMKilled.
	Reason string
	Code   int
}

var exitMessage = regexp.MustCompile(`^(?:([a-z0-9][-a-z0-9]*): )?([A-Za-z]+) \(exit code (\d{1,9})\)(?::|$)`)

// ParseExit reads a message such as "main: Error (exit code 143)". Any other is about the whole pod.
func ParseExit(message string) (Exit, bool) {
	match := exitMessage.FindStringSubmatch(message)
	if match == nil {
		return Exit{}, false
	}
	code, err := strconv.Atoi(match[3])
	return Exit{Container: match[1], Reason: match[2], Code: code}, err == nil
}

// PlainExit lists the harmless reasons, so that a runtime's new word for a failure is not taken for a stop.
func PlainExit(reason string) bool { return reason == "Error" || reason == "Completed" || reason == "" }
