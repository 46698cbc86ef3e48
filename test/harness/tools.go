// Package harness runs the real wfmend binary against a real kube-apiserver and etcd, for the tests, the
// demo and the benchmark.
package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

// T is the part of testing.TB that the harness needs, so that programs can use it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Cleanup(func())
	Failed() bool
}

// Must ends the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// patience only bounds a failing wait. It is no claim about speed.
const patience = 2 * time.Minute

// Eventually waits until a condition holds.
func Eventually(t T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Root is the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Tool fetches one of hack/tools.sh's tools, and returns its path.
func Tool(name string) (string, error) {
	command := exec.CommandContext(context.Background(), filepath.Join(Root(), "hack", "tools.sh"), name)
	command.Stderr = os.Stderr
	path, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("fetching %s: %w", name, err)
	}
	return strings.TrimSpace(string(path)), nil
}

var (
	plainBuild = sync.OnceValues(func() (string, error) { return build("test", "-race=false", "CGO_ENABLED=0") })
	raceBuild  = sync.OnceValues(func() (string, error) { return build("test-race", "-race", "CGO_ENABLED=1") })
)

func build(folder, race, cgo string) (string, error) {
	path := filepath.Join(Root(), "bin", folder, "wfmend")
	command := exec.CommandContext(context.Background(), "go", "build", race, "-ldflags=-s -w", "-o", path, "./cmd/wfmend")
	command.Dir, command.Env = Root(), append(os.Environ(), cgo)
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building wfmend: %w\n%s", err, output)
	}
	return path, nil
}

// Binary builds wfmend once, with the race detector if the caller has it.
func Binary(t T) string {
	t.Helper()
	return binary(t, raceEnabled)
}

// BinaryWithoutRace is for measuring memory, which the race detector multiplies.
func BinaryWithoutRace(t T) string {
	t.Helper()
	return binary(t, false)
}

func binary(t T, race bool) string {
	t.Helper()
	build := plainBuild
	if race {
		build = raceBuild
	}
	path, err := build()
	Must(t, err)
	return path
}

// Await waits for a channel to be closed.
func Await(t T, what string, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
	}
}
