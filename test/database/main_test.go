//go:build database

// Package database_test runs the real binary on real PostgreSQL and MariaDB servers and a real API server.
package database_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/internal/database"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

const (
	operatorUser, archiveUser = "wfmend", "wfmend_archive"
	// secret is the part of the password that looks the same in every encoding.
	secret   = "hunter2"
	password = secret + "/@?#% :" + secret
)

var (
	cluster *harness.Cluster
	servers = []*server{{name: "postgres"}, {name: "mariadb"}}
	serial  atomic.Int64
)

func TestMain(m *testing.M) {
	errs, code := make([]error, len(servers)), 1
	var starting sync.WaitGroup
	starting.Go(func() {
		for i, s := range servers {
			errs[i] = s.start()
		}
	})
	var err error
	cluster, err = harness.Start(harness.Options{})
	starting.Wait()
	if err = errors.Join(err, errors.Join(errs...)); err == nil {
		code = m.Run()
	}
	if cluster != nil {
		err = errors.Join(err, cluster.Stop())
	}
	for _, s := range servers {
		err = errors.Join(err, s.stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// rig is a database of its own with Argo's tables, and with the grants that the manual gives.
type rig struct {
	*server
	t        testing.TB
	db       *database.DB
	database string
}

// Argo 3.7 has the tables of 4.1.
const oldSchema, newSchema = "3.5", "4.1"

func newRig(t testing.TB, s *server, schema string) *rig {
	r := &rig{server: s, t: t, database: fmt.Sprintf("argo%d", serial.Add(1))}
	_, err := s.admin.ExecContext(t.Context(), "CREATE DATABASE "+r.database)
	harness.Must(t, err)
	r.db, err = s.connect(r.database)
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, r.db.Close()) })
	const now = " timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, "
	shared, document := "clustername varchar(64) NOT NULL, uid varchar(128) NOT NULL, namespace varchar(256) NOT NULL, ", "json"
	if schema == newSchema {
		if shared += "creationtimestamp" + now; s.postgres() {
			document = "jsonb"
		}
	}
	r.exec("CREATE TABLE argo_workflows (" + shared + "version varchar(64) NOT NULL, nodes json NOT NULL, updatedat" + now +
		"PRIMARY KEY (clustername, uid, version))")
	r.exec("CREATE TABLE argo_archived_workflows (" + shared + "instanceid varchar(64) NOT NULL, name varchar(256) NOT NULL, " +
		"phase varchar(25) NOT NULL, workflow " + document + " NOT NULL, startedat" + now + "finishedat" + now + "PRIMARY KEY (clustername, uid))")
	manual, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "database.md"))
	harness.Must(t, err)
	for _, grant := range regexp.MustCompile(`(?m)^GRANT [^;]*`).FindAllString(string(manual), -1) {
		r.exec(grant)
	}
	return r
}

// onEach runs a test on both servers, with each of these schemas.
func onEach(t *testing.T, test func(*testing.T, *rig), schemas ...string) {
	t.Parallel()
	for _, s := range servers {
		for _, schema := range schemas {
			t.Run(s.name+"-"+schema, func(t *testing.T) {
				t.Parallel()
				test(t, newRig(t, s, schema))
			})
		}
	}
}

func (r *rig) exec(statement string, args ...any) {
	r.t.Helper()
	_, err := r.db.ExecContext(r.t.Context(), r.db.Bind(statement), args...)
	harness.Must(r.t, err)
}

func (r *rig) value(query string, args ...any) (value string) {
	r.t.Helper()
	harness.Must(r.t, r.db.QueryRowContext(r.t.Context(), r.db.Bind(query), args...).Scan(&value))
	return value
}

func (r *rig) url(user string) string {
	return fmt.Sprintf("%s://%s@%s/%s", r.name, url.UserPassword(user, password), r.port.Address, r.database)
}

func (r *rig) wfmend(url string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), harness.Binary(r.t), args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig, database.URLVariable+"="+url)
	return command
}

// expect runs wfmend, which must exit with this code, say this, and keep the password to itself.
func (r *rig) expect(url string, code int, text string, args ...string) {
	r.t.Helper()
	command := r.wfmend(url, args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code || !strings.Contains(string(output), text) || strings.Contains(string(output), secret) {
		r.t.Fatalf("wfmend %q: want exit code %d, %q and no password; got %v and:\n%s", args, code, text, err, output[max(0, len(output)-2000):])
	}
}

var recorded = recordings.WithProof(recordings.LoadAged("v4.1.2/daemon-sigterm", time.Minute).Workflow())

// faulty is a Workflow with one wrong node: a daemon that Argo stopped, and then marked Failed.
func faulty(name string) *unstructured.Unstructured {
	workflow := recorded.DeepCopy()
	workflow.SetName(name)
	return workflow
}

func daemonPhase(workflow *unstructured.Unstructured) string {
	return fmt.Sprint(harness.Node(workflow, ".db")["phase"])
}

// encode sorts keys, so equal documents give equal text.
func encode(t testing.TB, value any) string {
	text, err := json.Marshal(value)
	harness.Must(t, err)
	return string(text)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
