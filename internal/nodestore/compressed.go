package nodestore

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	jsonpatch "github.com/evanphx/json-patch/v5"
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

type compressed struct {
	codec codec
	nodes []byte
}

func loadCompressed(text string) (Nodes, error) {
	blob, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("compressedNodes is not base64: %w", err)
	}
	var c compressed
	for _, c.codec = range codecs {
		if bytes.HasPrefix(blob, c.codec.magic) {
			break
		}
	}
	// Measuring first means that a blob which inflates to gigabytes costs no memory.
	size, err := c.codec.inflate(io.Discard, blob)
	if err != nil {
		return nil, fmt.Errorf("reading compressedNodes as %s: %w", c.codec.name, err)
	}
	nodes := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := c.codec.inflate(nodes, blob); err != nil {
		return nil, err
	}
	c.nodes = nodes.Bytes()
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

func (c compressed) JSON() []byte { return c.nodes }

// Store keeps the algorithm, since only Argo 4.1 reads all three. It reads its own output back: a bad
// blob can crash Argo's controller.
func (c compressed) Store(_ context.Context, patch []byte) (Fields, error) {
	nodes, err := jsonpatch.MergePatch(c.nodes, patch)
	if err != nil {
		return Fields{}, err
	}
	var blob bytes.Buffer
	writer, err := c.codec.newWriter(&blob)
	if err != nil {
		return Fields{}, err
	}
	_, err = writer.Write(nodes)
	if err := errors.Join(err, writer.Close()); err != nil {
		return Fields{}, err
	}
	text := base64.StdEncoding.EncodeToString(blob.Bytes())
	check, err := loadCompressed(text)
	if err != nil {
		return Fields{}, err
	}
	if !bytes.Equal(check.JSON(), nodes) {
		return Fields{}, errors.New("the compressed nodes do not read back as written")
	}
	return Fields{CompressedNodes: text}, nil
}
