package input

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

var errYAMLTooLarge = errors.New("the YAML object exceeds the limit")

// yamlToJSON refuses what would take the parser too much memory.
func yamlToJSON(text []byte) ([]byte, error) {
	tooLong := fmt.Errorf("%w of %d MiB; save it as JSON", errYAMLTooLarge, MaxYAMLBytes>>20)
	switch {
	case len(text) > MaxYAMLBytes:
		return nil, tooLong
	case bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte(",")) > MaxYAMLValues:
		return nil, fmt.Errorf("%w of %d lines and commas; save it as JSON", errYAMLTooLarge, MaxYAMLValues)
	case expandedSize(text) > MaxYAMLBytes:
		return nil, tooLong
	}
	// Strict, since repeated keys mean documents that were joined without "---", and one would be lost.
	return yaml.YAMLToJSONStrict(text)
}

// anchor may also match inside a script, which costs only a second parse.
var anchor = regexp.MustCompile(`&[\w-]`)

// expandedSize is the size of a YAML document with its aliases spelled out. The parser limits how many
// values aliases may add, but not how long those are; it shares strings, so this takes little memory.
func expandedSize(text []byte) int {
	var value any
	if !anchor.Match(text) || yamlv2.Unmarshal(text, &value) != nil {
		return len(text)
	}
	return stringBytes(value)
}

func stringBytes(value any) (size int) {
	switch value := value.(type) {
	case string:
		return len(value)
	case []any:
		for _, item := range value {
			size += stringBytes(item)
		}
	case map[any]any:
		for key, item := range value {
			size += stringBytes(key) + stringBytes(item)
		}
	}
	return size
}
