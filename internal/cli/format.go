package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

// Format is the value of --output.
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

func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// Structured reports whether the format is for programs.
func (f Format) Structured() bool { return f == JSON || f == YAML }

// encode gives JSON, each line after the first behind the indent, or YAML.
func encode[T any](value T, format Format, indent string) (string, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, "  ")
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	encoded := jsontext.Value(buffer.Bytes())
	if format == YAML {
		// This spells out surrogate pairs, which the YAML parser refuses.
		if err := encoded.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
			return "", err
		}
	}
	// JSON lets some characters stand that a terminal acts on. They can only be inside strings.
	var text strings.Builder
	for _, r := range string(encoded) {
		if r != '\n' && unsafe(r) {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	if format == JSON {
		return text.String(), nil
	}
	converted, err := yaml.JSONToYAML([]byte(text.String()))
	return string(converted), err
}
