package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// Format is the value of --output. The empty one was not chosen, and prints a table unless a command says otherwise.
type Format string

// The formats.
const (
	Table Format = "table"
	Wide  Format = "wide"
	JSON  Format = "json"
	YAML  Format = "yaml"
)

// Formats lists the values of --output.
var Formats = []string{string(Table), string(Wide), string(JSON), string(YAML)}

// Set implements pflag.Value.
func (f *Format) Set(text string) error {
	if !slices.Contains(Formats, text) {
		return errors.New("must be one of " + strings.Join(Formats, ", "))
	}
	*f = Format(text)
	return nil
}

func (f *Format) String() string { return string(cmp.Or(*f, Table)) }

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// structured reports whether the format is for programs.
func (f Format) structured() bool { return f == JSON || f == YAML }
