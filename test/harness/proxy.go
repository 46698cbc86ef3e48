package harness

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// Interceptor may answer a request itself, or pass it on with next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Proxy stands between the operator and the API server, to count its requests and to inject faults.
type Proxy struct {
	// Kubeconfig reaches the API server through the proxy, as the bundle's ServiceAccount.
	Kubeconfig string
	Server     *httptest.Server

	mu        sync.Mutex
	intercept Interceptor
	requests  []string
}

// Proxy runs a proxy until the test ends.
func (c *Cluster) Proxy(t T) *Proxy {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	Must(t, err)
	next := httputil.NewSingleHostReverseProxy(target)
	next.FlushInterval, next.ErrorLog = -1, log.New(io.Discard, "", 0)
	next.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	Must(t, err)
	p := &Proxy{}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := p.record(r); intercept != nil {
			intercept(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	p.Server.EnableHTTP2, p.Server.Config.ErrorLog = true, next.ErrorLog
	p.Server.StartTLS()
	t.Cleanup(func() {
		p.Server.CloseClientConnections()
		p.Server.Close()
	})
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Server.Certificate().Raw})
	p.Kubeconfig = c.writeKubeconfig(t, p.Server.URL, authority, "wfmend-system", c.Token(t, "wfmend-system", "wfmend"))
	return p
}

func (p *Proxy) record(r *http.Request) Interceptor {
	p.mu.Lock()
	defer p.mu.Unlock()
	verb := r.Method
	if r.URL.Query().Get("watch") == "true" {
		verb = "WATCH"
	}
	if IsDryRun(r) {
		verb = "DRY-RUN"
	}
	p.requests = append(p.requests, verb+" "+r.URL.Path)
	return p.intercept
}

// IsDryRun reports a write that the API server checks and does not store.
func IsDryRun(r *http.Request) bool { return r.URL.Query().Has("dryRun") }

// Intercept replaces the interceptor; nil passes everything on.
func (p *Proxy) Intercept(intercept Interceptor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = intercept
}

// Count is the number of requests so far with this verb (GET, WATCH, PATCH, DRY-RUN...) and this text in their path.
func (p *Proxy) Count(verb, inPath string) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, request := range p.requests {
		if strings.HasPrefix(request, verb+" ") && strings.Contains(request, inPath) {
			count++
		}
	}
	return count
}
