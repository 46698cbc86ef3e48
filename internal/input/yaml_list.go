package input

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

var (
	itemsKey  = regexp.MustCompile(`(?m)^items:[ \t]*\n`)
	itemStart = regexp.MustCompile(`^ *-\s`)
)

// yamlListItems converts a List, or a bare sequence, to JSON an item at a time, since the parser needs
// some twenty times the size of what it is given. It reports false unless every part is valid by itself, as
// when items share an anchor. The document must then be parsed whole, which also places any error.
func yamlListItems(text []byte) ([]jsontext.Value, bool) {
	parts, after := splitSequence(text)
	if len(parts) == 0 {
		key := itemsKey.FindIndex(text)
		if key == nil {
			return nil, false
		}
		parts, after = splitSequence(text[key[1]:])
		if len(parts) == 0 || !isListAround(text[:key[0]], after) {
			return nil, false
		}
	} else if len(after) > 0 {
		return nil, false
	}
	var items []jsontext.Value
	for _, part := range parts {
		var sequence []jsontext.Value
		raw, err := yaml.YAMLToJSONStrict(part)
		if err != nil || json.Unmarshal(raw, &sequence) != nil {
			return nil, false
		}
		items = append(items, sequence...)
	}
	return items, true
}

// splitSequence cuts the block sequence that the text starts with before each of its dashes.
func splitSequence(text []byte) (parts [][]byte, after []byte) {
	indent, start, end := -1, 0, 0
	for line := range bytes.Lines(text) {
		content := bytes.TrimSpace(line)
		depth := len(line) - len(bytes.TrimLeft(line, " "))
		continues := len(content) == 0 || content[0] == '#' || indent >= 0 && depth > indent
		if !continues {
			if !itemStart.Match(line) || depth < indent {
				break
			}
			if indent >= 0 {
				parts, start = append(parts, text[start:end]), end
			}
			indent = depth
		}
		end += len(line)
	}
	if indent < 0 {
		return nil, text
	}
	return append(parts, text[start:end]), text[end:]
}

func isListAround(before, after []byte) bool {
	var h header
	raw, err := yaml.YAMLToJSONStrict(slices.Concat(before, []byte("items: []\n"), after))
	return err == nil && json.Unmarshal(raw, &h) == nil && h.isList() && string(h.Items) == "[]"
}
