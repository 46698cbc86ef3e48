package witness

import (
	"bytes"
	"encoding/json"

	"github.com/klauspost/compress/zstd"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// maxRunBytes bounds the packed runs of all Workflows. A run of ten groups takes about 300 bytes.
const maxRunBytes = 32 << 20

// packedRuns is a list of runs as compressed JSON, since every completed Workflow has one and few are
// ever needed.
type packedRuns []byte

// packer is safe for concurrent use.
type packer struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

// newPacker keeps the buffers small. Its constructors fail only for options that are not valid.
func newPacker() packer {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	return packer{encoder, decoder}
}

func (p packer) pack(runs []v1alpha1.EarlierRun) packedRuns {
	if len(runs) == 0 {
		return nil
	}
	text, err := json.Marshal(runs)
	if err != nil {
		return nil // Only a time outside RFC 3339 does not encode, and no ledger could hold that either.
	}
	return bytes.Clone(p.encoder.EncodeAll(text, nil)) // The clone has no spare capacity.
}

func (p packer) unpack(packed packedRuns) (runs []v1alpha1.EarlierRun) {
	if len(packed) == 0 {
		return nil
	}
	// These are the bytes that pack made.
	text, _ := p.decoder.DecodeAll(packed, nil)
	_ = json.Unmarshal(text, &runs)
	return runs
}
