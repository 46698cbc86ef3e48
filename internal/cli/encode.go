package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

// encode gives a document in JSON or YAML that has no character which a terminal would act on.
func encode[T any](value T, format Format) (string, error) {
	if format == YAML {
		return encodeYAML(value)
	}
	return encodeJSON(value, "")
}

// encodeJSON puts each line after the first behind the prefix.
func encodeJSON[T any](value T, prefix string) (string, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return replaceUnsafe(buffer.String(), jsonEscape), nil
}

const jsonEscape = `\u%04x`

// The YAML library takes some characters for printable that are not, such as those which reverse a
// line, and cannot be told otherwise. Each is handed to it as a marker: a control character, which forces
// double quotes, then one such character, which no other text has any more, then the code.
const yamlMarker = `\u0001` + "\u202e%04x"

var printedYAMLMarker = regexp.MustCompile(`\\x01\x{202e}`)

func encodeYAML[T any](value T) (string, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	// This takes back needless escapes, among them surrogate pairs, which the YAML parser refuses.
	plain := jsontext.Value(encoded)
	if err := plain.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return "", err
	}
	converted, err := yaml.JSONToYAML([]byte(replaceUnsafe(string(plain), yamlMarker)))
	return printedYAMLMarker.ReplaceAllLiteralString(string(converted), `\u`), err
}

// replaceUnsafe takes JSON, in which such characters can only stand inside strings.
func replaceUnsafe(text, format string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if r != '\n' && (unsafe(r) || r == '\ufffe' || r == '\uffff') { // The YAML parser refuses the last two.
			fmt.Fprintf(&safe, format, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
