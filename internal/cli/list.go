package cli

import (
	"cmp"
	"strings"
)

// list prints a JSON or YAML document around one long list, an item at a time, so that memory does not
// grow with their number.
type list[Item any] struct {
	terminal *Terminal
	format   Format
	// key names the list in the document.
	key   string
	count int
}

func (l *list[Item]) add(item Item) error {
	l.count++
	if l.format == YAML {
		text, err := encodeYAML([]Item{item})
		if l.count == 1 {
			text = l.key + ":\n" + text
		}
		l.terminal.write(text)
		return cmp.Or(err, l.terminal.Failed())
	}
	const indent = "    "
	text, err := encodeJSON(item, indent)
	before := ",\n"
	if l.count == 1 {
		before = "{\n  \"" + l.key + "\": [\n"
	}
	l.terminal.write(before + indent + strings.TrimSuffix(text, "\n"))
	return cmp.Or(err, l.terminal.Failed())
}

// closeList ends the document with the fields of rest.
func closeList[Item, Rest any](l *list[Item], rest Rest) error {
	fields, err := encode(rest, l.format)
	if err != nil {
		return err
	}
	none := fields == "{}\n"
	if l.format == YAML {
		if l.count == 0 {
			l.terminal.write(l.key + ": []\n")
		}
		if !none {
			l.terminal.write(fields)
		}
		return l.terminal.Failed()
	}
	if l.count == 0 {
		l.terminal.write("{\n  \"" + l.key + "\": []")
	} else {
		l.terminal.write("\n  ]")
	}
	if none {
		l.terminal.write("\n}\n")
	} else {
		l.terminal.write("," + strings.TrimPrefix(fields, "{"))
	}
	return l.terminal.Failed()
}
