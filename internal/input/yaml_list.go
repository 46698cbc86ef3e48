package input

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var itemStart = regexp.MustCompile(`^ *-\s`)

var errNoList = errors.New("the document is no List")

// yamlListItems converts a List, or a bare sequence, to JSON an item at a time, since the parser needs
// many times the size of what it is given. It fails unless every item is valid by itself.
func yamlListItems(text []byte) ([]jsontext.Value, error) {
	parts, after := splitSequence(text)
	if len(parts) == 0 {
		before, items := cutAtItems(text)
		parts, after = splitSequence(items)
		if len(parts) == 0 || !isListAround(before, after) {
			return nil, errNoList
		}
	} else if len(after) > 0 {
		return nil, errNoList
	}
	var items []jsontext.Value
	for i, part := range parts {
		var sequence []jsontext.Value
		raw, err := yamlToJSON(part)
		if err == nil {
			err = json.Unmarshal(raw, &sequence)
		}
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		items = append(items, sequence...)
	}
	return items, nil
}

// cutAtItems returns the text before and after the line `items:`. Without one, there is nothing after it.
func cutAtItems(text []byte) (before, after []byte) {
	start := 0
	for line := range bytes.Lines(text) {
		if string(bytes.TrimRight(line, " \t\n")) == "items:" {
			return text[:start], text[start+len(line):]
		}
		start += len(line)
	}
	return text, nil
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
	raw, err := yamlToJSON(slices.Concat(before, []byte("items: []\n"), after))
	return err == nil && json.Unmarshal(raw, &h) == nil && h.isList() && string(h.Items) == "[]"
}
