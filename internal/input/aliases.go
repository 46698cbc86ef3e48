package input

import (
	"regexp"

	"go.yaml.in/yaml/v2"
)

// anchor may also match inside a script, which costs only a second parse.
var anchor = regexp.MustCompile(`&[\w-]`)

// expandedSize is the size of a YAML document with its aliases spelled out. The parser limits how many
// values aliases may add, but not how long those are; it shares strings, so this takes little memory.
func expandedSize(text []byte) int {
	var value any
	if len(text) > MaxYAMLBytes || !anchor.Match(text) || yaml.Unmarshal(text, &value) != nil {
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
