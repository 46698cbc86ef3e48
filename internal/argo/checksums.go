package argo

import (
	"fmt"
	"hash/crc32"

	"github.com/go-json-experiment/json/jsontext"
)

// Checksums returns one of the spec's parameters and one of its templates. Both are "" for a spec that cannot be read.
func (w *Workflow) Checksums() (parameters, templates string) {
	var spec struct {
		Arguments arguments      `json:"arguments"`
		Templates jsontext.Value `json:"templates"`
	}
	if unmarshal(w.Spec, &spec) != nil || len(spec.Templates) > 0 && spec.Templates.Canonicalize() != nil {
		return "", ""
	}
	values := fmt.Appendf(nil, "%q", spec.Arguments.values()) // This sorts the names.
	return checksum(values), checksum(spec.Templates)
}

func checksum(text []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)) }
