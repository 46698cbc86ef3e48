package nodestore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

type codec struct {
	name      string
	magic     []byte
	newReader func(io.Reader) (io.ReadCloser, error)
	newWriter func(io.Writer) (io.WriteCloser, error)
}

// codecs are tried in order. Brotli has no magic number, so like Argo we take it for all the rest.
var codecs = []codec{
	{
		name: "gzip", magic: []byte{0x1f, 0x8b},
		newReader: func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		// The best level, so that a Workflow near etcd's limit does not outgrow it by our choice.
		newWriter: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriterLevel(w, gzip.BestCompression) },
	},
	{
		name: "zstd", magic: []byte{0x28, 0xb5, 0x2f, 0xfd},
		newReader: func(r io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxBytes))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		},
		newWriter: func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) },
	},
	{
		name:      "brotli",
		newReader: func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(brotli.NewReader(r)), nil },
		newWriter: func(w io.Writer) (io.WriteCloser, error) { return brotli.NewWriter(w), nil },
	},
}

// compressed is a blob that is known to inflate without error, to size bytes.
type compressed struct {
	codec codec
	blob  []byte
	size  int64
}

func loadCompressed(text string) (compressed, error) {
	blob, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return compressed{}, fmt.Errorf("compressedNodes is not base64: %w", err)
	}
	c := compressed{blob: blob}
	for _, c.codec = range codecs {
		if bytes.HasPrefix(blob, c.codec.magic) {
			break
		}
	}
	// Measuring first means that a blob which inflates to gigabytes costs no memory.
	if c.size, err = c.codec.inflate(io.Discard, blob); err != nil {
		return compressed{}, fmt.Errorf("reading compressedNodes as %s: %w", c.codec.name, err)
	}
	return c, nil
}

func (c codec) inflate(to io.Writer, blob []byte) (int64, error) {
	reader, err := c.newReader(bytes.NewReader(blob))
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(to, io.LimitReader(reader, MaxBytes+1))
	switch {
	case size > MaxBytes:
		err = fmt.Errorf("it inflates past the limit of %d MiB", MaxBytes>>20)
	case size == 0 && err == nil:
		err = errors.New("it is empty")
	}
	_ = reader.Close() // It only repeats the error of the read.
	return size, err
}

func (c compressed) JSON() []byte {
	nodes := bytes.NewBuffer(make([]byte, 0, c.size+bytes.MinRead))
	_, _ = c.codec.inflate(nodes, c.blob) // It has been inflated before.
	return nodes.Bytes()
}

// Store keeps the algorithm, since only Argo 4.1 reads all three.
func (c compressed) Store(_ context.Context, patch []byte) (Fields, error) {
	nodes, err := c.codec.newReader(bytes.NewReader(c.blob))
	if err != nil {
		return Fields{}, err
	}
	defer nodes.Close() //nolint:errcheck // It only repeats the error of the read.
	return c.codec.store(nodes, patch)
}

// store patches and compresses the nodes. It reads its own output back, since a bad blob can crash
// Argo's controller.
func (c codec) store(nodes io.Reader, patch []byte) (Fields, error) {
	var blob bytes.Buffer
	writer, err := c.newWriter(&blob)
	if err != nil {
		return Fields{}, err
	}
	written, readBack := sha256.New(), sha256.New()
	err = applyPatch(io.MultiWriter(writer, written), nodes, patch)
	if err := errors.Join(err, writer.Close()); err != nil {
		return Fields{}, err
	}
	if _, err := c.inflate(readBack, blob.Bytes()); err != nil {
		return Fields{}, fmt.Errorf("reading the compressed nodes back: %w", err)
	}
	if !bytes.Equal(written.Sum(nil), readBack.Sum(nil)) {
		return Fields{}, errors.New("the compressed nodes do not read back as written")
	}
	return Fields{CompressedNodes: base64.StdEncoding.EncodeToString(blob.Bytes())}, nil
}

// Compressed returns the same nodes, but Store compresses them with gzip, which every Argo reads.
func Compressed(nodes Nodes) Nodes { return toCompress{nodes} }

type toCompress struct{ Nodes }

func (n toCompress) Store(_ context.Context, patch []byte) (Fields, error) {
	return codecs[0].store(bytes.NewReader(n.JSON()), patch)
}
