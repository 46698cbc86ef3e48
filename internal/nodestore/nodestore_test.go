package nodestore

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

func deflate(t testing.TB, c codec, nodes []byte) []byte {
	var blob bytes.Buffer
	writer, err := c.newWriter(&blob)
	if err == nil {
		_, err = writer.Write(nodes)
	}
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return blob.Bytes()
}

func load(blob []byte) (Nodes, error) { return loadCompressed(base64.StdEncoding.EncodeToString(blob)) }

// FuzzCompressed checks that whatever can be read and patched reads back, in the algorithm it came in.
func FuzzCompressed(f *testing.F) {
	for _, c := range codecs {
		blob := deflate(f, c, []byte(`{"a":{"phase":"Failed","unknown":12345678901234567890}}`))
		if _, err := load(blob); err != nil {
			f.Errorf("%s: %v", c.name, err)
		}
		for _, bad := range [][]byte{blob[:len(blob)-3], deflate(f, c, nil)} {
			if _, err := load(bad); err == nil {
				f.Errorf("%s: a cut or empty blob was read", c.name)
			}
			f.Add(bad)
		}
		f.Add(blob)
	}
	f.Fuzz(func(t *testing.T, blob []byte) {
		nodes, err := load(blob)
		var before, after map[string]map[string]json.RawMessage
		if err != nil || json.Unmarshal(nodes.JSON(), &before) != nil || before["a"] == nil {
			return
		}
		fields, err := nodes.Store(t.Context(), []byte(`{"a":{"phase":"Succeeded"}}`))
		if err != nil {
			t.Fatal(err)
		}
		stored, err := loadCompressed(fields.CompressedNodes)
		if err != nil || json.Unmarshal(stored.JSON(), &after) != nil || string(after["a"]["phase"]) != `"Succeeded"` ||
			!bytes.Equal(after["a"]["unknown"], before["a"]["unknown"]) || stored.codec.name != nodes.(compressed).codec.name {
			t.Errorf("%s became %v, error %v", nodes.JSON(), after, err)
		}
	})
}

func TestABlobThatInflatesPastTheLimit(t *testing.T) {
	for _, c := range codecs[:2] { // These two read concatenated streams as one, which makes the blob cheap.
		blob := bytes.Repeat(deflate(t, c, make([]byte, 1<<20)), MaxBytes>>20+1)
		if _, err := load(blob); err == nil || !strings.Contains(err.Error(), "past the limit") {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

type table map[string][]byte

func (t table) Size(_ context.Context, _, version string) (int64, error) {
	return int64(len(t[version])), nil
}

func (t table) Read(_ context.Context, _, version string) ([]byte, error) { return t[version], nil }

func (t table) Insert(_ context.Context, _, _, version, nodes string) error {
	if t[version] != nil {
		return ErrVersionTaken
	}
	t[version] = []byte(nodes)
	return nil
}

func offloadedAs(version string) *argo.Workflow {
	return &argo.Workflow{Status: argo.Status{OffloadVersion: version}}
}

func TestAnOffloadedRowIsNeverReused(t *testing.T) {
	const want = `{"a":{"n":2}}`
	taken := Version([]byte(want + "\n"))
	rows := table{"old": []byte(`{"a":{"n":1}}`), taken: []byte("a collision")}
	nodes, err := Load(t.Context(), offloadedAs("old"), rows)
	if err != nil {
		t.Fatal(err)
	}
	fields, err := nodes.Store(t.Context(), []byte(want))
	if row := rows[fields.OffloadVersion]; err != nil || string(row) != want+"\n " || Version(row) != fields.OffloadVersion {
		t.Errorf("%v points at %q, error %v", fields, row, err)
	}
}

func TestAPatchLeavesOtherNodesByteForByte(t *testing.T) {
	const other = `"b":{"z":"\u003c\ud800","a":12345678901234567890.0}`
	fields, err := Compressed(inline(`{"a":{"phase":"Failed","message":"x"},`+other+`}`)).
		Store(t.Context(), []byte(`{"a":{"phase":"Succeeded","message":null}}`))
	if err != nil {
		t.Fatal(err)
	}
	stored, err := loadCompressed(fields.CompressedNodes)
	if err != nil {
		t.Fatal(err)
	}
	if got := string(stored.JSON()); got != `{"a":{"phase":"Succeeded"},`+other+"}\n" || stored.codec.name != "gzip" {
		t.Errorf("stored %s as %s", got, stored.codec.name)
	}
}

func TestOneLargeNodeMapIsDecodedAtATimeAndSmallOnesBesideIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rows, budget := table{"large": make([]byte, largeBytes), "small": make([]byte, 1<<20)}, NewBudget(nil)
		loads := func(version string, reservation *Reservation) bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err := LoadWithin(ctx, offloadedAs(version), rows, reservation)
			return err == nil
		}
		first, second, small := budget.Reservation(), budget.Reservation(), budget.Reservation()
		got := []bool{loads("large", first), loads("large", first), loads("large", second), loads("small", small)}
		first.Release()
		got = append(got, loads("large", second))
		second.Release()
		if want := []bool{true, true, false, true, true}; !slices.Equal(got, want) {
			t.Errorf("a large map, it again, a second, a small one, and the second after the first: got %v, want %v", got, want)
		}
	})
}
