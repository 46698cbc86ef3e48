package harness

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
)

// program is a T outside a test.
type program struct {
	mu       sync.Mutex
	cleanups []func()
	failed   bool
}

// Run calls body with a cluster, and cleans up after it, also on an interrupt. It returns the exit code.
func Run(options Options, body func(T, *Cluster)) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A closed output, as under `head`, must not skip the cleanup. Any broken socket raises this too, so it ends nothing.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	p := &program{}
	cluster, err := Start(options)
	if err != nil {
		p.Logf("%v", err)
		return 1
	}
	p.Cleanup(func() { Must(p, cluster.Stop()) })
	select {
	case <-ctx.Done():
		p.fail("interrupted")
	case <-spawn(func() { body(p, cluster) }):
	}
	p.mu.Lock()
	cleanups := slices.Clone(p.cleanups)
	p.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		<-spawn(cleanup)
	}
	if p.Failed() {
		return 1
	}
	return 0
}

// spawn gives a step a goroutine of its own, for Fatalf to end.
func spawn(step func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		step()
	}()
	return done
}

func (*program) Helper() {}

func (*program) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (p *program) Fatalf(format string, args ...any) {
	p.fail(fmt.Sprintf(format, args...))
	runtime.Goexit()
}

func (p *program) fail(why string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failed = true
	p.Logf("%s", why)
}

func (p *program) Failed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failed
}

func (p *program) Cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}
