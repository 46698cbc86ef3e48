package nodestore

import (
	"errors"
	"fmt"
	"io"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// verbatim passes on whatever Argo stored.
var verbatim = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// applyPatch copies a node map and applies a merge patch to its nodes. It holds one node at a time,
// since the map may be tens of megabytes.
func applyPatch(out io.Writer, nodes io.Reader, patch []byte) error {
	var changes map[string]jsontext.Value
	if err := json.Unmarshal(patch, &changes); err != nil {
		return fmt.Errorf("decoding the patch of the nodes: %w", err)
	}
	decoder, encoder := jsontext.NewDecoder(nodes, verbatim), jsontext.NewEncoder(out, verbatim)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return errors.New("the nodes are not a JSON object")
	}
	if err := encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for decoder.PeekKind() != '}' {
		if err := copyNode(encoder, decoder, changes); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}

func copyNode(encoder *jsontext.Encoder, decoder *jsontext.Decoder, changes map[string]jsontext.Value) error {
	id, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	change := changes[id.String()]
	if change.Kind() == 'n' {
		return decoder.SkipValue()
	}
	if err := encoder.WriteToken(id); err != nil {
		return err
	}
	node, err := decoder.ReadValue()
	if err == nil && change != nil {
		node, err = jsonpatch.MergePatch(node, change)
	}
	if err != nil {
		return err
	}
	return encoder.WriteValue(node)
}
