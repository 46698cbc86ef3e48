//go:build e2e

package e2e

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// endpoint reaches the operator's metrics through its Service.
type endpoint struct {
	url, token string
}

// openMetrics forwards a port, because the API server's proxy would drop the token.
func openMetrics(t *testing.T) endpoint {
	t.Helper()
	binding := account + "-" + namespace
	kubectl(t, "create", "clusterrolebinding", binding, "--clusterrole=wfmend-metrics-reader", "--serviceaccount="+namespace+":"+account)
	t.Cleanup(func() { kubectl(t, "delete", "clusterrolebinding", binding) })

	forward := exec.CommandContext(t.Context(), "kubectl", "port-forward", "--namespace", operatorNamespace, "service/wfmend-metrics", ":https")
	out, err := forward.StdoutPipe()
	if err == nil {
		err = forward.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = forward.Wait() }) // The context has killed it.
	var address string
	lines := bufio.NewReader(out)
	if _, err := fmt.Fscanf(lines, "Forwarding from %s", &address); err != nil {
		t.Fatalf("kubectl port-forward: %v", err)
	}
	go func() { _, _ = io.Copy(io.Discard, lines) }()
	return endpoint{url: "https://" + address + "/metrics", token: kubectl(t, "create", "token", account)}
}

// The operator signs its own certificate. One connection is kept, since a port forward can end with the first that closes.
var metricsClient = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

func (e endpoint) fetch(t *testing.T, token string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, e.url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := metricsClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

// sum adds up a metric's series in our namespace that have all these labels, each given as name="value".
func (e endpoint) sum(t *testing.T, metric string, labels ...string) int {
	t.Helper()
	status, body := e.fetch(t, e.token)
	if status != http.StatusOK {
		t.Fatalf("the metrics answered %d: %s", status, body)
	}
	labels = append(labels, `namespace="`+namespace+`"`)
	total := 0
	for line := range strings.Lines(body) {
		series, text, _ := strings.Cut(strings.TrimSpace(line), "} ")
		lacks := func(label string) bool { return !strings.Contains(series, label) }
		if !strings.HasPrefix(series, metric+"{") || slices.ContainsFunc(labels, lacks) {
			continue
		}
		value, err := strconv.Atoi(text)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		total += value
	}
	return total
}
