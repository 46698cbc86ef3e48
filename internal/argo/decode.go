package argo

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var (
	// trusting skips checks that the API server, or the reader of a file, has made already.
	trusting = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

	// requoting also takes a number or boolean for a string, as in YAML that lost its quotes. It is
	// slower, so it is the second try.
	requoting = json.JoinOptions(trusting, json.WithUnmarshalers(
		json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, text *string) error {
			if kind := decoder.PeekKind(); kind != '0' && kind != 't' && kind != 'f' {
				return errors.ErrUnsupported
			}
			token, err := decoder.ReadToken()
			*text = token.String()
			return err
		})))
)

func unmarshal[T any](raw []byte, value *T) error {
	err := json.Unmarshal(raw, value, trusting)
	if wrongType(err) {
		return json.Unmarshal(raw, value, requoting)
	}
	return err
}

func wrongType(err error) bool {
	var semantic *json.SemanticError
	return errors.As(err, &semantic)
}
