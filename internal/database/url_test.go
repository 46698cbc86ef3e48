package database

import (
	"net"
	"os"
	"strings"
	"testing"
)

func TestBadURLsAreRefusedWithoutThePassword(t *testing.T) {
	for url, want := range map[string]string{
		"sqlite://u:hunter2@db/argo":                     "must look like",
		"u:hunter2@tcp(db)/argo":                         "must look like",
		"host=db password=hunter2":                       "must look like",
		"postgres:u:hunter2@db/argo?sslmode=disable":     "must look like",
		"postgres://u:hunter2":                           "must look like",
		"postgres://u:hunter2%zz@db/argo":                "must look like",
		"postgres://u:1/hunter2@db/argo":                 "must look like",
		"postgres://u:1?hunter2@db/argo":                 "must look like",
		"mysql://u:1#hunter2@db/argo":                    "must look like",
		"mysql://u:hunter2@/argo":                        "must look like",
		"mysql://u:hunter2@db/argo?sslmode=require;x":    "must look like",
		"postgres://u:hunter2@db/argo?sslmode=verify":    "sslmode",
		"mysql://u:hunter2@db/argo?sslmode=verify":       "none of disable",
		"mysql://u:hunter2@db/argo?tls=true":             "none of sslmode",
		"mysql://u:hunter2@db/argo?sslrootcert=url.go":   "holds no certificate",
		"mysql://u:hunter2@db/argo?sslcert=absent.pem":   "absent.pem",
		"postgres://u:hunter2@db/argo?sslrootcert=a.pem": "a.pem",
	} {
		if _, err := Open(url, "default"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no password", url, err, want)
		}
	}
}

func TestLooseURLsReachTheirHostAndKeepThePasswordOutOfErrors(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close() // The refusal shows where each URL led.
	for _, start := range []string{"postgres://u:x@hunter2", "POSTGRESQL://u:hunter2", "mariadb://u:x@hunter2"} {
		db, err := Open(start+"@"+address+"/argo?sslmode=disable", "default")
		if err == nil {
			err = db.PingContext(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), "dial tcp "+address) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want a refusal from %s and no password", start, err, address)
		}
	}
}

func TestReadURL(t *testing.T) {
	t.Setenv(URLVariable, " mysql://env\n")
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"url": "\ufeffmysql://file\r\n", "empty": "\n"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for file, want := range map[string]string{"": "mysql://env", "url": "mysql://file", "empty": "", "absent": "", "mysql://u:hunter2@db": ""} {
		got, err := ReadURL(file)
		if got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %q, %v; want %q", file, got, err, want)
		}
	}
}
