package v1alpha1

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// LedgerVersion is the format that this release writes, while the ledger fits into MaxLedgerBytes.
	LedgerVersion = 1
	// PackedLedgerVersion is the format of a larger ledger: version 1, compressed.
	PackedLedgerVersion = 2

	// MaxLedgerBytes is half of what Kubernetes allows for all of an object's annotations.
	MaxLedgerBytes = 128 << 10
	// MaxPackedLedgerBytes leaves a quarter of that to other annotations, and to the growth from an undo.
	MaxPackedLedgerBytes = 192 << 10
	// MaxUnpackedLedgerBytes bounds the memory that a packed ledger can ask for.
	MaxUnpackedLedgerBytes = 8 << 20
	// MaxLedgerEntries bounds it too, since an empty entry takes three bytes as JSON and hundreds once decoded.
	// MaxPackedLedgerBytes cannot hold so many real ones.
	MaxLedgerEntries = 40_000
	// maxLedgerItems counts the items of the lists within the entries as well.
	maxLedgerItems = 5 * MaxLedgerEntries
)

// ErrLedgerTooLarge is returned for a ledger that cannot be stored.
var ErrLedgerTooLarge = fmt.Errorf("the ledger would exceed %d KiB packed, %d MiB unpacked or %d entries",
	MaxPackedLedgerBytes>>10, MaxUnpackedLedgerBytes>>20, MaxLedgerEntries)

// undoneAtBytes is what an undo adds to an entry.
const undoneAtBytes = len(`,"undoneAt":"2006-01-02T15:04:05Z"`)

// storedLedger is the annotation in either version.
// +kubebuilder:object:generate=false
type storedLedger struct {
	Ledger
	// NUL is the character that stands for U+0000 throughout the text.
	NUL string `json:"nul"`
	// Packed is a whole ledger of version 1, compressed with gzip.
	Packed []byte `json:"packed"`
}

// ParseLedger reads the value of LedgerAnnotation, in any version. The empty string is an empty ledger.
func ParseLedger(text string) (Ledger, error) {
	if text == "" {
		return Ledger{Version: LedgerVersion}, nil
	}
	stored, err := decodeLedger(text)
	if err == nil && stored.Version == PackedLedgerVersion {
		stored, err = unpackLedger(stored.Packed)
	}
	if err != nil {
		return Ledger{}, fmt.Errorf("the annotation %s is damaged; mend or remove it: %w", LedgerAnnotation, err)
	}
	if stored.Version != LedgerVersion {
		return Ledger{}, fmt.Errorf("the annotation %s has version %d, and this release reads versions %d and %d",
			LedgerAnnotation, stored.Version, LedgerVersion, PackedLedgerVersion)
	}
	return stored.Ledger, nil
}

func decodeLedger(text string) (storedLedger, error) {
	var stored storedLedger
	if err := checkEntries([]byte(text)); err != nil {
		return stored, err
	}
	if err := json.Unmarshal([]byte(text), &stored); err != nil || stored.NUL == "" {
		return stored, err
	}
	if standIn, size := utf8.DecodeRuneInString(stored.NUL); standIn < firstStandIn || size != len(stored.NUL) {
		return stored, fmt.Errorf("%q cannot stand for NUL", stored.NUL)
	}
	var restored storedLedger
	err := json.Unmarshal([]byte(strings.ReplaceAll(text, stored.NUL, escapedNUL)), &restored)
	return restored, err
}

func unpackLedger(packed []byte) (stored storedLedger, err error) {
	if len(packed) == 0 {
		return stored, fmt.Errorf("it has version %d, but nothing packed", PackedLedgerVersion)
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return stored, err
	}
	text, err := io.ReadAll(io.LimitReader(reader, MaxUnpackedLedgerBytes+1))
	if err != nil {
		return stored, err
	}
	if len(text) > MaxUnpackedLedgerBytes {
		return stored, fmt.Errorf("it unpacks past the limit of %d MiB", MaxUnpackedLedgerBytes>>20)
	}
	if err := checkEntries(text); err != nil {
		return stored, err
	}
	if err := json.Unmarshal(text, &stored.Ledger); err != nil {
		return stored, err
	}
	if stored.Version != LedgerVersion {
		return stored, fmt.Errorf("what it packs is not of version %d", LedgerVersion)
	}
	return stored, nil
}

// checkEntries counts the items of a ledger's lists without building them. It leaves syntax errors to the decoder.
func checkEntries(text []byte) error {
	const entryDepth = 2 // An entry is in a list, which is in the ledger.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for entries, items := 0, 0; entries <= MaxLedgerEntries && items <= maxLedgerItems; {
		depth := decoder.StackDepth()
		within, _ := decoder.StackIndex(depth)
		token, err := decoder.ReadToken()
		if err != nil {
			return nil //nolint:nilerr // It is the end of the text, or the decoder will report it.
		}
		if within == '[' && token.Kind() != ']' {
			items++
			if depth == entryDepth {
				entries++
			}
		}
	}
	return fmt.Errorf("it has more than %d entries, or %d items in all its lists", MaxLedgerEntries, maxLedgerItems)
}

// Encode gives the value for LedgerAnnotation: version 1 if that fits, so that every release can read it,
// and otherwise the packed version.
func (l Ledger) Encode() (string, error) {
	text, err := json.Marshal(l)
	if err != nil {
		return "", err
	}
	if len(text) <= MaxLedgerBytes {
		if plain := withoutEscapedNUL(string(text)); len(plain) <= MaxLedgerBytes {
			return plain, nil
		}
	}
	sizeOnceUndone := len(text)
	for _, entry := range l.Repairs {
		if !entry.Undone() {
			sizeOnceUndone += undoneAtBytes
		}
	}
	if sizeOnceUndone > MaxUnpackedLedgerBytes || checkEntries(text) != nil {
		return "", ErrLedgerTooLarge
	}
	return packLedger(text)
}

// Pack gives the packed version, however small the ledger is.
func (l Ledger) Pack() (string, error) {
	text, err := json.Marshal(l)
	if err != nil {
		return "", err
	}
	return packLedger(text)
}

func packLedger(text []byte) (string, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(text)
	if err := errors.Join(err, writer.Close()); err != nil {
		return "", err
	}
	encoded, err := json.Marshal(struct {
		Version int    `json:"version"`
		Packed  []byte `json:"packed"`
	}{PackedLedgerVersion, packed.Bytes()})
	return string(encoded), err
}

const (
	escapedNUL   = `\u0000`
	firstStandIn = '␀'
)

// withoutEscapedNUL keeps the six characters \u0000 out of the ledger. Argo's PostgreSQL archiver replaces
// them in the Workflow's JSON even behind a backslash, as they are in an annotation, and so breaks that JSON.
// JSON has no other spelling of NUL, so a character that the text lacks stands in, and the field nul names it.
func withoutEscapedNUL(text string) string {
	if !strings.Contains(text, escapedNUL) {
		return text
	}
	used := map[rune]bool{}
	for _, r := range text {
		used[r] = true
	}
	standIn := firstStandIn
	for used[standIn] {
		standIn++ // MaxLedgerBytes cannot hold all the characters up to the surrogates.
	}
	// Escaped backslashes are matched in pairs, so that the text \u0000 is not taken for a NUL.
	text = strings.NewReplacer(`\\u0000`, `\u005cu0000`, `\\`, `\\`, escapedNUL, string(standIn)).Replace(text)
	return strings.TrimSuffix(text, "}") + `,"nul":"` + string(standIn) + `"}`
}
