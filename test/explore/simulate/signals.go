package simulate

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Argo signals a container by an exec. That fails, since no Node exists, but the audit log shows the attempt.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
- level: Metadata
  resources: [{group: "", resources: [pods/exec]}]
`

// signals passes Argo's SIGTERM on to the simulated pods. Its later SIGKILL does nothing, as on a real cluster,
// where a container's first process ignores it.
type signals struct {
	mu       sync.Mutex
	handlers map[types.NamespacedName]*pod
}

func followSignals(ctx context.Context, path string) (*signals, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	s := &signals{handlers: map[types.NamespacedName]*pod{}}
	go func() {
		defer file.Close() //nolint:errcheck // It is only read.
		lines := bufio.NewScanner(&follower{ctx, file})
		for lines.Scan() {
			s.deliver(lines.Bytes())
		}
	}()
	return s, nil
}

func (s *signals) deliver(line []byte) {
	var request struct {
		RequestURI string
		ObjectRef  types.NamespacedName
	}
	if json.Unmarshal(line, &request) != nil {
		return
	}
	if !strings.Contains(request.RequestURI, "command=15&") && !strings.Contains(request.RequestURI, "kill+-15") {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if target := s.handlers[request.ObjectRef]; target != nil {
		target.terminate()
	}
}

// subscribe gives a pod the signals for its name, until it calls the result or another pod takes that name.
func (s *signals) subscribe(p *pod) (unsubscribe func()) {
	name := types.NamespacedName{Namespace: p.object.Namespace, Name: p.object.Name}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[name] = p
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.handlers[name] == p {
			delete(s.handlers, name)
		}
	}
}

// follower reads a file that grows, until its context ends.
type follower struct {
	ctx  context.Context
	file *os.File
}

func (f *follower) Read(buffer []byte) (int, error) {
	for {
		if n, _ := f.file.Read(buffer); n > 0 {
			return n, nil
		}
		if err := sleep(f.ctx, 50*time.Millisecond); err != nil {
			return 0, err
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
