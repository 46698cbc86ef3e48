// Package input reads Workflows, pods and task results from files, in the forms in which people have them.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// Limits. One YAML object has its own, since parsing it takes some twenty times its size in memory, and
// more if its values are short.
const (
	MaxFileBytes         = 1 << 30
	MaxObjectBytes       = nodestore.MaxBytes
	MaxYAMLDocumentBytes = 128 << 20
	MaxYAMLBytes         = 48 << 20
	MaxYAMLValues        = 1_200_000
)

const chunkBytes = 16 << 20

const stdinName = "standard input"

var extensions = []string{".json", ".jsonl", ".ndjson", ".yaml", ".yml"}

// Objects are those of interest in the input.
type Objects struct {
	Workflows   []Workflow
	Pods        []Pod
	TaskResults []TaskResult
	// Warnings name what may have been cut short, although it could be read.
	Warnings []string
}

// Workflow is a Workflow's JSON, and the place that it came from.
type Workflow struct {
	// Raw has every value as the file had it.
	Raw    []byte
	Origin string
}

// Readable is Raw with all times in the form that decodes. It is only for reading: a value of the user's
// own that looks like a time is rewritten too.
func (w Workflow) Readable() []byte { return strictTimes(w.Raw) }

// Pod is a pod's evidence.
type Pod struct {
	*argo.Pod
	Namespace string
}

// TaskResult is a WorkflowTaskResult's evidence.
type TaskResult struct {
	*argo.TaskResult
	Namespace string
}

// Read reads files, folders and, for "-", standard input. It fails if none has a Workflow.
func Read(paths []string, stdin io.Reader) (*Objects, error) {
	objects := &Objects{}
	var names []string
	for _, path := range splitAtCommas(paths) {
		before := objects.count()
		if err := objects.readPath(path, stdin); err != nil {
			return nil, err
		}
		if path == "-" {
			path = stdinName
		}
		names = append(names, path)
		if objects.count() == before {
			objects.Warnings = append(objects.Warnings, path+" holds no Workflow and no pod")
		}
	}
	if len(objects.Workflows) == 0 {
		return nil, fmt.Errorf("there is no Workflow in %s; save one with `kubectl get workflow NAME -o yaml`", strings.Join(names, ", "))
	}
	return objects, nil
}

func (o *Objects) count() int { return len(o.Workflows) + len(o.Pods) + len(o.TaskResults) }

// splitAtCommas takes a.json,b.json as kubectl does, unless a file has that very name.
func splitAtCommas(paths []string) (split []string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			split = append(split, path)
		} else {
			split = append(split, strings.Split(path, ",")...)
		}
	}
	return split
}

// IsFileName reports whether a name ends like that of a JSON or YAML file.
func IsFileName(name string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

func (o *Objects) readPath(path string, stdin io.Reader) error {
	if path == "-" {
		return o.read(stdinName, stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return o.readFile(path)
	}
	// The trailing separator makes the walk follow a link to a folder.
	root := path + string(filepath.Separator)
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		hidden := name != root && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir() || hidden || !IsFileName(name):
			return nil
		}
		return o.readFile(name)
	})
}

func (o *Objects) readFile(name string) error {
	file, err := os.Open(name) //nolint:gosec // The user names the file.
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		return tooLarge(name, "the file", MaxFileBytes)
	}
	return o.read(name, file)
}

func (o *Objects) read(name string, reader io.Reader) error {
	text, err := readWithinLimit(name, transform.NewReader(reader, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return err
	}
	if bytes.HasPrefix(text, []byte("\x1f\x8b")) || bytes.HasPrefix(text, []byte("PK\x03\x04")) {
		return fmt.Errorf("%s: this is compressed; unpack it first", name)
	}
	for _, doc := range documents(name, text) {
		if err := doc.collectInto(o); err != nil {
			return err
		}
	}
	return nil
}

// readWithinLimit reads in chunks and joins them last, so that refusing an endless stream takes no more
// memory than the limit.
func readWithinLimit(name string, reader io.Reader) ([]byte, error) {
	var chunks [][]byte
	for size := 0; size <= MaxFileBytes; size += chunkBytes {
		chunk, err := io.ReadAll(io.LimitReader(reader, chunkBytes))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		chunks = append(chunks, chunk)
		if len(chunk) < chunkBytes && size+len(chunk) <= MaxFileBytes {
			return slices.Concat(chunks...), nil
		}
	}
	return nil, tooLarge(name, "the input", MaxFileBytes)
}

func tooLarge(place, what string, limit int) error {
	return fmt.Errorf("%s: %s exceeds the limit of %d MiB", place, what, limit>>20)
}
